#include "config/tables.h"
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
     CHOICES("", "bearer", "basic")},
    {"token", option_password, offsetof(struct config_auth, token)},
    {"user", option_secret, offsetof(struct config_auth, user)},
    {"password", option_password, offsetof(struct config_auth, password)},
    {0},
};

void option_auth(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    const struct config_auth *auth = to;
    options_read(loader, option->key, node, &(struct option_group){auth_options, to}, 1);
    bool bearer = auth->type == AUTH_BEARER;
    if (auth->type && (!node_get(node, "token") == bearer || !node_get(node, "user") != bearer ||
                       !node_get(node, "password") != bearer))
        node_problem(loader, node, "`auth` of type %s",
                     bearer ? "bearer has just a `token`" : "basic has a `user` and a `password`");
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
