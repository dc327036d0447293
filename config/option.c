#include "config/option.h"

#include <stdlib.h>

#include "platform/base/clock.h"
#include "platform/base/hash.h"
#include "platform/base/text.h"
#include "platform/os/file.h"

struct unit {
    const char *name;
    int64_t size;
};

void options_preset(struct loader *loader, const struct option *option, void *to)
{
    for (; option->key; option++) {
        void *value = (char *)to + option->offset;
        if (option->preset)
            option->read(loader, option, &(struct node){.text = option->preset}, value);
        else if (option->read == option_section)
            options_preset(loader, option->detail, value);
    }
}

void option_unknown(struct loader *loader, const char *what, const struct node *node,
                    const text_list *valid)
{
    const char *nearest = text_nearest(node->text, valid);
    const char *all =
        arena_printf(loader->arena, " (one of: %s)", texts_join(loader->arena, valid, ", "));
    const char *shown = strpbrk(node->text, "@=") ? "…" : node->text; /* a DSN in the wrong place */
    if (nearest)
        node_problem(loader, node, "unknown %s `%s`. Did you mean `%s`?%s", what, shown, nearest,
                     valid->len > 1 && valid->len <= 8 ? all : "");
    else if (valid->len)
        node_problem(loader, node, "unknown %s `%s`%s", what, shown, all);
    else
        node_problem(loader, node, "unknown %s `%s`: none is defined", what, shown);
}

static void read_item(struct loader *loader, const struct node_item *item,
                      const struct option_group *groups, size_t count)
{
    SCOPED(arena_free) struct arena briefly = {0};
    text_list others = {0};
    for (size_t i = 0; i < count; i++)
        for (const struct option *option = groups[i].options; option->key; option++) {
            if (text_equal(option->key, item->key->text)) {
                if (option->read)
                    option->read(loader, option, item->value,
                                 (char *)groups[i].to + option->offset);
                return;
            }
            texts_add(&briefly, &others, option->key);
        }
    option_unknown(loader, "key", item->key, &others);
}

void options_read(struct loader *loader, const char *what, const struct node *node,
                  const struct option_group *groups, size_t count)
{
    if (!option_is_map(loader, what, node))
        return;
    list_each (item, &node->items)
        read_item(loader, item, groups, count);
    for (size_t i = 0; i < count; i++)
        for (const struct option *option = groups[i].options; option->key; option++)
            if (option->flags & OPTION_REQUIRED && !node_get(node, option->key))
                node_problem(loader, node, "`%s` needs the key `%s`", what, option->key);
}

uint64_t options_digest(const struct option *option, const struct node *node, unsigned flags)
{
    uint64_t digest = 0;
    for (; option->key; option++) {
        const struct node *value = node_get(node, option->key);
        if (value && option->flags & flags)
            digest += hash_bytes(str_of(option->key), value->digest);
    }
    return digest;
}

bool option_is_map(struct loader *loader, const char *what, const struct node *node)
{
    bool ok = node->kind == NODE_MAP || node_is_null(node);
    if (!ok)
        node_problem(loader, node, "`%s` must be a map, such as { key: value }", what);
    return ok;
}

bool option_is_text(struct loader *loader, const char *what, const struct node *node)
{
    if (node->kind != NODE_SCALAR)
        node_problem(loader, node, "`%s` must be a single value, not a list or a map", what);
    else if (!node->text[0] || node_is_null(node))
        node_problem(loader, node, "`%s` has no value. Give one or remove it", what);
    else
        return true;
    return false;
}

void option_expect(struct loader *loader, const struct option *option, const struct node *node,
                   const char *form)
{
    node_problem(loader, node, "`%s` must be %s, not `%s`", option->key, form, node->text);
}

void option_text(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    if (option_is_text(loader, option->key, node))
        *(const char **)to = node->text;
}

void option_texts(struct loader *loader, const struct option *option, const struct node *node,
                  void *to)
{
    text_list texts = {0};
    if (node->kind != NODE_LIST && option_is_text(loader, option->key, node))
        texts_add(loader->arena, &texts, node->text);
    else if (node->kind == NODE_LIST)
        list_each (item, &node->items)
            if (item->value->kind == NODE_SCALAR ||
                option_is_text(loader, option->key, item->value))
                texts_add(loader->arena, &texts, item->value->text);
    *(text_list *)to = texts;
}

void option_path(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    if (option_is_text(loader, option->key, node))
        *(const char **)to = file_join(loader->arena, loader->folder, node->text);
}

void option_flag(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    *(bool *)to = strcasecmp(node->text, "true") == 0;
    if (!*(bool *)to && strcasecmp(node->text, "false") != 0)
        option_expect(loader, option, node, "true or false");
}

/* A number and one of `units`. */
static bool parse_amount(const char *text, const struct unit *units, int64_t *amount)
{
    size_t digits = strspn(text, "0123456789.");
    char *end = NULL;
    double number = strtod(text, &end);
    if (!char_is_digit(text[0]) || end != text + digits)
        return false;
    for (end += *end == ' '; units->name; units++) {
        double scaled = number * (double)units->size;
        if (text_equal(end, units->name) && scaled < 0x1p53) {
            *amount = (int64_t)scaled;
            return units->size > 1 || !memchr(text, '.', digits);
        }
    }
    return false;
}

void option_count(struct loader *loader, const struct option *option, const struct node *node,
                  void *to)
{
    if (!parse_amount(node->text, (const struct unit[]){{"", 1}, {0}}, to))
        option_expect(loader, option, node, "a whole number, 0 or more");
}

void option_size(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    static const struct unit units[] = {
        {"", 1},          {"B", 1},           {"KiB", 1 << 10},          {"MiB", 1 << 20},
        {"GiB", 1 << 30}, {"kB", 1000},       {"TiB", INT64_C(1) << 40}, {"KB", 1000},
        {"MB", 1000000},  {"GB", 1000000000}, {"TB", 1000000000000},     {0}};
    if (!parse_amount(node->text, units, to) || *(int64_t *)to == 0)
        option_expect(loader, option, node, "a size such as 500MiB or 10GiB");
}

bool option_parse_duration(const char *text, int64_t *duration)
{
    static const struct unit units[] = {{"ms", 1},         {"s", CLOCK_SECOND}, {"m", CLOCK_MINUTE},
                                        {"h", CLOCK_HOUR}, {"d", CLOCK_DAY},    {0}};
    return parse_amount(text_equal(text, "0") ? "0s" : text, units, duration);
}

void option_duration(struct loader *loader, const struct option *option, const struct node *node,
                     void *to)
{
    if (!option_parse_duration(node->text, to))
        option_expect(loader, option, node, "a duration such as 30s, 5m, 26h or 90d");
}

void option_choice(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    if (!option_is_text(loader, option->key, node))
        return;
    const char *const *names = option->detail;
    text_list valid = {0};
    for (unsigned i = 0; names[i]; i++) {
        if (text_equal(names[i], node->text)) {
            *(unsigned *)to = i;
            return;
        }
        if (names[i][0])
            texts_add(loader->arena, &valid, names[i]);
    }
    option_unknown(loader, option->key, node, &valid);
}

void option_choices(struct loader *loader, const struct option *option, const struct node *node,
                    void *to)
{
    size_t count = node->kind == NODE_LIST ? node->items.len : 1;
    *(unsigned *)to = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned chosen = 0;
        option_choice(loader, option, node->kind == NODE_LIST ? node->items.at[i].value : node,
                      &chosen);
        *(unsigned *)to |= 1U << chosen;
    }
}

void option_paths(struct loader *loader, const struct option *option, const struct node *node,
                  void *to)
{
    option_texts(loader, option, node, to);
    list_each (path, (text_list *)to)
        *path = file_join(loader->arena, loader->folder, *path);
}

void option_section(struct loader *loader, const struct option *option, const struct node *node,
                    void *to)
{
    options_read(loader, option->key, node, &(struct option_group){option->detail, to}, 1);
}
