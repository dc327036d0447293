#include "agent/source/format_options.h"

#include <stdlib.h>

#include "platform/base/encoding.h"

enum { MOST_ROWS_LEFT_OUT = 1000 };

void option_format(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    text_list names = {0};
    for (const struct format *format = formats; format->name; format++)
        texts_add(loader->arena, &names, format->name);
    *(const struct format **)to = format_named(node->text);
    if (option_is_text(loader, option->key, node) && !texts_have(&names, node->text))
        option_unknown(loader, option->key, node, &names);
}

void option_delimiter(struct loader *loader, const struct option *option, const struct node *node,
                      void *to)
{
    const char *text =
        text_equal(node->text, "\\t") || text_equal(node->text, "tab") ? "\t" : node->text;
    *(char *)to = text[0];
    if (strlen(text) != 1 || strchr("\"\r\n", text[0]))
        node_problem(loader, node, "`%s` must be one character in quotes, such as \";\" or \"\\t\"",
                     option->key);
}

static bool is_mark(const char *text)
{
    return strlen(text) == 1 && !char_is_word(text[0], " \t\r\n");
}

void option_quote(struct loader *loader, const struct option *option, const struct node *node,
                  void *to)
{
    bool none = !strcasecmp(node->text, "false");
    *(struct quote_setting *)to = (struct quote_setting){true, (char)(none ? '\0' : node->text[0])};
    if (!none && !is_mark(node->text))
        node_problem(loader, node, "`%s` must be false, or one character in quotes, such as '\"'",
                     option->key);
}

void option_escape(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    *(char *)to = node->text[0];
    if (!is_mark(node->text))
        node_problem(loader, node, "`%s` must be one character in single quotes, such as '\\'",
                     option->key);
}

void option_rows(struct loader *loader, const struct option *option, const struct node *node,
                 void *to)
{
    uint64_t count = 0;
    option_count(loader, option, node, &count);
    *(struct rows_setting *)to = (struct rows_setting){true, (uint16_t)count};
    if (count > MOST_ROWS_LEFT_OUT)
        node_problem(loader, node, "`%s` may be at most 1,000", option->key);
}

void option_encoding(struct loader *loader, const struct option *option, const struct node *node,
                     void *to)
{
    option_text(loader, option, node, to);
    if (!encoding_decoder(loader->arena, node->text))
        node_problem(loader, node,
                     "unknown encoding `%s`. Use a name such as windows-1252, utf-16 "
                     "or shift_jis; `iconv -l` lists them",
                     node->text);
}

static int by_position(const void *a, const void *b)
{
    const struct fixed_column *x = a, *y = b;
    return (x->first > y->first) - (x->first < y->first);
}

void option_positions(struct loader *loader, const struct option *option, const struct node *node,
                      void *to)
{
    fixed_list *columns = to;
    if (!option_is_map(loader, option->key, node))
        return;
    list_each (item, &node->items) {
        char *end;
        struct fixed_column column = {item->key->text, strtoul(item->value->text, &end, 10)};
        column.last = *end == '-' ? strtoul(end + 1, &end, 10) : column.first;
        if (*end || !column.first || column.last < column.first || column.last > FIXED_WIDEST)
            node_problem(loader, item->value, "`%s` must be positions from 1, such as 9-40",
                         column.name);
        else
            *list_add(loader->arena, columns) = column;
    }
    if (columns->len)
        qsort(columns->at, columns->len, sizeof *columns->at, by_position);
    for (size_t i = 1; i < columns->len; i++)
        if (columns->at[i].first <= columns->at[i - 1].last)
            node_problem(loader, node, "the columns `%s` and `%s` overlap", columns->at[i - 1].name,
                         columns->at[i].name);
}

static void check_key(struct loader *loader, const struct node_item *item,
                      const struct format *format)
{
    const char *key = item->key->text, *owners = NULL;
    for (const struct format *other = formats; other->name; other++)
        if (format_has_key(other, key))
            owners = owners ? arena_printf(loader->arena, "%s or %s", owners, other->name)
                            : arena_printf(loader->arena, "`format: %s`", other->name);
    if (owners && !format_has_key(format, key))
        node_problem(loader, item->value, "`%s` is only for %s. Remove it", key, owners);
}

void format_options_check(struct loader *loader, const struct node *node,
                          const struct reading *reading, const struct format *implied)
{
    const struct format *format = reading->format ? reading->format : implied;
    for (size_t i = 0; format && i < node->items.len; i++)
        check_key(loader, &node->items.at[i], format);
    if (format && format_has_key(format, "columns") && !reading->columns.len)
        node_problem(loader, node,
                     "`format: fixed` needs `columns`, such as { id: 1-8, name: 9-40 }. `siphon "
                     "init` proposes them");
    if (node_get(node, "headerRow") && text_equal(node_get(node, "headerRow")->text, "0"))
        node_problem(loader, node_get(node, "headerRow"), "`headerRow` counts lines from 1");
    if (reading->delimiter &&
        (reading->delimiter == reading->quote.mark || reading->delimiter == reading->escape))
        node_problem(loader, node_get(node, "delimiter"),
                     "`delimiter` must differ from `quote` and `escape`");
}
