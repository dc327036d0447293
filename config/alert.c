#include "config/alert.h"

const char *const alert_type_names[] = {"email", "slack", "teams", NULL};

#define AT(member) offsetof(struct config_alert, member)

const struct option alert_options[] = {
    {"type", option_choice, AT(type), .flags = OPTION_REQUIRED | OPTION_REWRITE,
     .detail = alert_type_names},
    {"when", option_choices, AT(when),
     CHOICES("held", "failing", "stale", "warning", "certificate", "silent")},
    {"after", option_duration, AT(after), "2m"},
    {"remind", option_duration, AT(remind), "24h"},
    {0},
};

const struct option email_options[] = {
    {"smtp", option_text, AT(smtp), .flags = OPTION_REQUIRED},
    {"from", option_text, AT(from), .flags = OPTION_REQUIRED},
    {"to", option_texts, AT(to), .flags = OPTION_REQUIRED | OPTION_REWRITE},
    {"user", option_secret, AT(user)},
    {"password", option_password, AT(password)},
    {"tls", option_tls, AT(web.tls)},
    {"starttls", option_flag, AT(starttls), "true"},
    {0},
};

const struct option chat_options[] = {WEB_OPTIONS(OPTION_REQUIRED | OPTION_REWRITE), {0}};

/* It stands in a header and in an SMTP command as it is. */
static void check_address(struct loader *loader, const struct node *node, const char *address)
{
    const char *end = address, *at = strchr(address, '@');
    while (char_is_word(*end, "@.-_+'=%#&"))
        end++;
    if (*end || !at || at == address || !at[1] || strchr(at + 1, '@'))
        node_problem(loader, node, "`%s` is not a plain address such as ops@acme.example", address);
}

static void check_email(struct loader *loader, const struct node *node,
                        const struct config_alert *alert)
{
    struct str server = str_of(alert->smtp);
    if (alert->smtp &&
        (!(str_skip(&server, STR("smtp://")) || str_skip(&server, STR("smtps://"))) ||
         !server.len || strchr(server.at, '@')))
        node_problem(
            loader, node_get(node, "smtp"),
            "`smtp` must be like smtp://HOST:587 or smtps://HOST, without a user or a password");
    if (alert->from)
        check_address(loader, node_get(node, "from"), alert->from);
    list_each (address, &alert->to)
        check_address(loader, node_get(node, "to"), *address);
    if (node_get(node, "to") && !alert->to.len)
        node_problem(loader, node_get(node, "to"), "`to` names nobody");
    if (!node_get(node, "user") != !node_get(node, "password"))
        node_problem(loader, node, "an e-mail alert needs `user` and `password` together");
}

static void read_alert(struct loader *loader, const struct node *node, struct config_alert *alert)
{
    const struct node *type = node_get(node, "type");
    bool email = type ? text_equal(type->text, "email") : node_get(node, "smtp") != NULL;
    const struct option_group groups[] = {{alert_options, alert},
                                          {email ? email_options : chat_options, alert}};
    alert->when = ~0U;
    for (size_t i = 0; i < COUNT(groups); i++) {
        options_preset(loader, groups[i].options, alert);
        alert->digest += options_digest(groups[i].options, node, OPTION_REWRITE);
    }
    options_read(loader, "an alert", node, groups, COUNT(groups));
    if (email)
        check_email(loader, node, alert);
    if (node_get(node, "when") && alert->when & 1U << TROUBLE_SILENT && !loader->storeless)
        node_problem(loader, node_get(node, "when"), "only home can tell that a site is `silent`");
}

void option_alerts(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    alert_list *alerts = to;
    loader->endpoint = option->key;
    if (node->kind != NODE_LIST && !node_is_null(node)) {
        node_problem(loader, node, "`alerts` must be a list, such as [{ type: slack, url: … }]");
        return;
    }
    list_each (item, &node->items) {
        struct config_alert *alert = list_add(loader->arena, alerts);
        read_alert(loader, item->value, alert);
        list_each (other, alerts)
            alert->digest += other != alert && other->digest == alert->digest;
    }
}
