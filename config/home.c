#include "config/home.h"

#include "config/config.h"
#include "platform/db/db.h"

enum { HOSTNAMES_MOST = 20, HOSTNAME_MOST = 253 };

static void read_hostnames(struct loader *loader, const struct option *option,
                           const struct node *node, void *to)
{
    text_list *names = to;
    option_texts(loader, option, node, to);
    if (!names->len || names->len > HOSTNAMES_MOST)
        node_problem(loader, node, "`hostnames` must list 1 to %d names", HOSTNAMES_MOST);
    list_each (name, names) {
        const char *end = *name, *colon = strchr(end, ':');
        while (char_is_word(*end, ".-_*:"))
            end++;
        if (*end || end == *name || end - *name > HOSTNAME_MOST ||
            (colon && !strchr(colon + 1, ':')))
            node_problem(loader, node, "`%s` is not a host's name or address, without a port",
                         *name);
    }
}

#define AT(member) offsetof(struct home_config, member)

static const struct option home_options[] = {
    {"listen", option_listen, AT(listen), ":8470"},
    {"hostnames", read_hostnames, AT(hostnames)},
    {"dsn", option_dsn, AT(dsn), .flags = OPTION_REQUIRED, .detail = &db_postgres},
    {"dir", option_path, AT(dir), "ca"},
    {"tls", option_tls, AT(tls)},
    {"webhook", option_webhook, AT(webhook)},
    {"alerts", option_alerts, AT(alerts)},
    {"history", option_duration, AT(history)},
    {"console", option_console, AT(console)},
    {0},
};

bool home_config_load(struct arena *arena, const char *path, bool is_home,
                      struct home_config *config, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0};
    struct loader loader = {.arena = arena, .storeless = true};
    if (!config_read(&loader, path, &text, err))
        return err_hint(err, "Name it with -c FILE. It needs `hostnames`, by which sites reach "
                             "home, and `dsn`, its Postgres database.");
    options_preset(&loader, home_options, config);
    const struct node *root = node_parse(&loader, buf_str(&text));
    if (root)
        options_read(&loader, "home's configuration", root,
                     &(struct option_group){home_options, config}, 1);
    if (root && is_home && !node_get(root, "hostnames"))
        node_problem(&loader, root, "home's configuration needs the key `hostnames`");
    return config_refuse_problems(&loader, path, err) || err_hint(err, "Correct the lines above.");
}
