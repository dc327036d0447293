#include "config/tables.h"

#include <stdlib.h>

#include "platform/base/clock.h"
#include "platform/net/url.h"

void option_url(struct loader *loader, const struct option *option, const struct node *node,
                void *to)
{
    const struct config_secret *given = to;
    struct url url;
    option_secret(loader, option, node, to);
    if (given->place != SECRET_PLAIN)
        return;
    if (!url_parse(loader->arena, NULL, given->text, &url))
        node_problem(loader, node, "`%s` must be a URL that starts with http:// or https://",
                     option->key);
    else if (url.has_password)
        secret_refuse_plain(loader, option, node);
}

const struct option auth_options[] = {
    {"type", option_choice, offsetof(struct config_auth, type), .flags = OPTION_REQUIRED,
     CHOICES("", "bearer", "basic", "oauth2")},
    {"token", option_password, offsetof(struct config_auth, token)},
    {"user", option_secret, offsetof(struct config_auth, user)},
    {"password", option_password, offsetof(struct config_auth, password)},
    {"tokenUrl", option_url, offsetof(struct config_auth, token_url)},
    {"clientId", option_secret, offsetof(struct config_auth, client_id)},
    {"clientSecret", option_password, offsetof(struct config_auth, client_secret)},
    {"refreshToken", option_password, offsetof(struct config_auth, refresh_token)},
    {"scope", option_texts, offsetof(struct config_auth, scope)},
    {"params", option_secrets, offsetof(struct config_auth, params)},
    {0},
};

void option_auth(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    const struct config_auth *auth = to;
    options_read(loader, option->key, node, &(struct option_group){auth_options, to}, 1);
    const bool oauth2 = auth->type == AUTH_OAUTH2, bearer = auth->type == AUTH_BEARER;
    const bool of_others =
        node_get(node, "token") || node_get(node, "user") || node_get(node, "password");
    loader->reads_need_state |= oauth2;
    if (oauth2 && (of_others || !node_get(node, "tokenUrl") || !node_get(node, "clientId")))
        node_problem(loader, node,
                     "`auth` of type oauth2 has a `tokenUrl` and a `clientId`, and no `token`, "
                     "`user` or `password`");
    else if (!oauth2 && auth->type &&
             (bearer
                  ? !node_get(node, "token") || node->items.len > 2
                  : !node_get(node, "user") || !node_get(node, "password") || node->items.len > 3))
        node_problem(loader, node, "`auth` of type %s",
                     bearer ? "bearer has just a `token`" : "basic has a `user` and a `password`");
}

void option_rate(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    char *unit;
    const int64_t count = strtoll(node->text, &unit, 10);
    const int64_t span = text_equal(unit, "/s")   ? CLOCK_SECOND
                         : text_equal(unit, "/m") ? CLOCK_MINUTE
                         : text_equal(unit, "/h") ? CLOCK_HOUR
                                                  : 0;
    loader->reads_need_state = true;
    if (span && count > 0)
        *(int64_t *)to = (1000 * span - 1) / count + 1;
    else
        option_expect(loader, option, node, "a rate such as 10/s, 120/m or 5000/h");
}

const struct option tls_options[] = {
    {"ca", option_path, offsetof(struct config_tls, ca)},
    {"cert", option_path, offsetof(struct config_tls, cert)},
    {"key", option_path, offsetof(struct config_tls, key)},
    {0},
};

void option_tls(struct loader *loader, const struct option *option, const struct node *node,
                void *to)
{
    options_read(loader, option->key, node, &(struct option_group){tls_options, to}, 1);
    if (!node_get(node, "cert") != !node_get(node, "key"))
        node_problem(loader, node, "`%s` needs `cert` and `key` together", option->key);
}
