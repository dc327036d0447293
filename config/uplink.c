#include "config/tables.h"
#include "platform/base/clock.h"

static void read_section(struct loader *loader, const struct option *option,
                         const struct node *node, const struct option *options, void *to)
{
    loader->endpoint = option->key;
    options_preset(loader, options, to);
    options_read(loader, option->key, node, &(struct option_group){options, to}, 1);
}

const struct option hook_options[] = {WEBHOOK_OPTIONS(OPTION_REQUIRED), {0}};

void option_webhook(struct loader *loader, const struct option *option, const struct node *node,
                    void *to)
{
    read_section(loader, option, node, hook_options, to);
    if (!((struct config_webhook *)to)->timeout)
        node_problem(loader, node, "`timeout` must be more than 0");
}

const char *const order_action_names[] = {"accept", "reject", "sync", "cancel"};

static const struct option orders_options[] = {
    {"allow", option_choices, offsetof(struct config_orders, allowed), .flags = OPTION_REQUIRED,
     CHOICES("accept", "reject", "sync")},
    {"operators", option_paths, offsetof(struct config_orders, operators),
     .flags = OPTION_REQUIRED},
    {0},
};

const struct option uplink_options[] = {
    WEB_OPTIONS(0),
    {"heartbeat", option_duration, offsetof(struct config_home, heartbeat), "60s"},
    {"offline", option_flag, offsetof(struct config_home, offline)},
    {"orders", option_section, offsetof(struct config_home, orders), .detail = orders_options},
    {0},
};

void option_home(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    const struct config_home *home = to;
    read_section(loader, option, node, uplink_options, to);
    if (!node_get(node, "url") != home->offline)
        node_problem(loader, node, "`home` needs either `url` or `offline: true`");
    if (home->web.url.place == SECRET_PLAIN && strncasecmp(home->web.url.text, "http:", 5) == 0)
        node_problem(loader, node_get(node, "url"), "home's `url` must start with https://");
    if (home->heartbeat < CLOCK_SECOND || home->heartbeat > CLOCK_DAY)
        node_problem(loader, node, "`heartbeat` must be from 1s to 1d");
}

void option_listen(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    if (option_is_text(loader, option->key, node) && !net_parse(loader->arena, node->text, to))
        option_expect(loader, option, node, "an IP address and a port, such as \"127.0.0.1:7470\"");
}

const struct option console_options[] = {{"listen", option_listen, .flags = OPTION_REQUIRED}, {0}};

void option_console(struct loader *loader, const struct option *option, const struct node *node,
                    void *to)
{
    const struct net_address *address = to;
    size_t problems = loader->problems.len;
    read_section(loader, option, node, console_options, to);
    if (loader->problems.len == problems && !address->loopback)
        node_problem(loader, node,
                     "the console listens only on loopback, such as \"127.0.0.1:7470\". Reach it "
                     "through an SSH tunnel");
}
