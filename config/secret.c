#include "config/secret.h"

#include "platform/db/db.h"

bool config_is_name(const char *name)
{
    size_t len = 0;
    while ((uint8_t)name[len] > ' ' && name[len] != '/' && name[len] != 0x7f)
        len++;
    return len > 0 && len <= 128 && !name[len] && name[0] != '-' && name[0] != '.';
}

void option_secret(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    struct config_secret *secret = to;
    if (node->kind == NODE_SCALAR) {
        if (option_is_text(loader, option->key, node))
            *secret = (struct config_secret){SECRET_PLAIN, node->text};
        return;
    }
    if (node->kind != NODE_MAP || node->items.len != 1) {
        node_problem(loader, node, "`%s` must be { secret: NAME }, { env: NAME } or { file: PATH }",
                     option->key);
        return;
    }
    const struct node_item *item = node->items.at;
    option_choice(loader, &(struct option){.key = "key", CHOICES("", "", "secret", "env", "file")},
                  item->key, &secret->place);
    if (!secret->place || secret->place == SECRET_PLAIN)
        return;
    (secret->place == SECRET_FILE ? option_path : option_text)(
        loader, &(struct option){.key = item->key->text}, item->value, &secret->text);
    if (secret->place == SECRET_STORED && secret->text && !config_is_name(secret->text))
        node_problem(loader, node, "a secret's name is " CONFIG_NAME_RULE);
    if (secret->place == SECRET_STORED && loader->storeless)
        node_problem(loader, node, "home stores no secrets. Write { file: PATH } or { env: NAME }");
    if (secret->place == SECRET_ENV && secret->text)
        texts_add(loader->arena, &loader->secret_variables, secret->text);
}

void option_password(struct loader *loader, const struct option *option, const struct node *node,
                     void *to)
{
    option_secret(loader, option, node, to);
    if (((struct config_secret *)to)->place == SECRET_PLAIN)
        secret_refuse_plain(loader, option, node);
}

void option_dsn(struct loader *loader, const struct option *option, const struct node *node,
                void *to)
{
    const struct db_server *server = option->detail;
    const struct config_secret *dsn = to;
    struct db_address address = {0};
    option_secret(loader, option, node, to);
    if (dsn->place != SECRET_PLAIN)
        return;
    bool valid = server->address(loader->arena, dsn->text, &address);
    if (address.problem)
        node_problem(loader, node, "%s", address.problem);
    else if (!valid)
        node_problem(loader, node,
                     "`dsn` is not a %s connection string, such as \"%s\". One with a password "
                     "must not stand in this file",
                     server->name, server->example);
    else if (address.has_password)
        secret_refuse_plain(loader, option, node);
}

void option_secrets(struct loader *loader, const struct option *option, const struct node *node,
                    void *to)
{
    if (!option_is_map(loader, option->key, node))
        return;
    list_each (item, &node->items) {
        struct named_secret *named = list_add(loader->arena, (named_secret_list *)to);
        const char *end = named->name = item->key->text;
        while (char_is_word(*end, "_-."))
            end++;
        if (*end || end == named->name)
            node_problem(loader, item->key,
                         "a name under `%s` has only letters, digits, _, - and .", option->key);
        option_secret(loader, &(struct option){.key = named->name}, item->value, &named->value);
    }
}

void secret_refuse_plain(struct loader *loader, const struct option *option,
                         const struct node *node)
{
    const char *name = loader->endpoint;
    node_problem(loader, node,
                 "`%s` holds a secret, which must not stand in this file. Write `%s: %s",
                 option->key, option->key,
                 loader->storeless
                     ? "{ file: PATH }` or { env: NAME }"
                     : arena_printf(loader->arena,
                                    "{ secret: %s }` and give the value to `siphon secret set %s`",
                                    name, name));
}
