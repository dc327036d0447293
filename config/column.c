#include "config/column.h"

#include "config/tables.h"
#include "platform/base/text.h"

static const char *kinds[] = {"string",  "integer", "number",    "float",
                              "boolean", "date",    "timestamp", "json",
                              "uuid",    "binary",  "time",      "localtimestamp"};

const char *const epoch_names[] = {"", "seconds", "milliseconds", "excel", NULL};

static unsigned take_number(struct str *text)
{
    unsigned number = 0;
    *text = str_trim(*text);
    for (; text->len && char_is_digit(text->at[0]) && number < 100000000;
         *text = str_from(*text, 1))
        number = number * 10 + (unsigned)(text->at[0] - '0');
    *text = str_trim(*text);
    return number;
}

const char *column_type_parse(struct arena *arena, const char *text, struct column_type *type)
{
    struct str rest = str_of(text), word = str_trim(str_take(&rest, strcspn(text, "(")));
    *type = (struct column_type){0};
    while (type->kind < COUNT(kinds) && !str_equal(word, str_of(kinds[type->kind])))
        type->kind++;
    if (type->kind == COUNT(kinds)) {
        text_list all = {kinds, COUNT(kinds)};
        return arena_printf(arena, "unknown type `%s`. %s", text,
                            text_suggest(arena, arena_text(arena, word), &all));
    }
    if (!str_skip(&rest, STR("(")))
        return NULL;
    type->size = take_number(&rest);
    bool number = type->kind == COLUMN_NUMBER;
    if (number && str_skip(&rest, STR(",")))
        type->scale = take_number(&rest);
    if (str_equal(rest, STR(")")) && type->size &&
        (number ? type->size <= 1000 && type->scale <= type->size : type->kind == COLUMN_STRING))
        return NULL;
    return arena_printf(arena,
                        "`%s` is not a type. Write string(n), or \"number(p,s)\" in quotes with s "
                        "at most p and p at most 1000",
                        text);
}

const char *column_type_text(struct arena *arena, struct column_type type)
{
    if (!type.size)
        return kinds[type.kind];
    return type.kind == COLUMN_STRING ? arena_printf(arena, "string(%u)", type.size)
                                      : arena_printf(arena, "number(%u,%u)", type.size, type.scale);
}

void option_identifier(struct loader *loader, const struct option *option, const struct node *node,
                       void *to)
{
    option_text(loader, option, node, to);
    if (strlen(node->text) > COLUMN_NAME_MOST)
        node_problem(loader, node, "`%s` can be at most %d bytes long", option->key,
                     COLUMN_NAME_MOST);
}

const char *column_name_problem(struct arena *arena, const char *name)
{
    /* Siphon's own columns, then Postgres's. */
    static const char *const reserved[] = {"connection_id", "resource_key", "external_id", "data",
                                           "tableoid",      "xmin",         "cmin",        "xmax",
                                           "cmax",          "ctid"};
    bool taken = strncasecmp(name, "_siphon", strlen("_siphon")) == 0;
    for (size_t i = 0; i < COUNT(reserved); i++)
        taken |= strcasecmp(name, reserved[i]) == 0;
    if (taken)
        return arena_printf(arena,
                            "the column name `%s` is reserved. Choose another, and name the "
                            "field with `from`",
                            name);
    if (!name[0] || strlen(name) > COLUMN_NAME_MOST || text_valid_len(str_of(name)) < strlen(name))
        return arena_printf(arena,
                            "a column's name must be 1 to %d bytes of UTF-8. Choose another "
                            "than `%s`, and name the field with `from`",
                            COLUMN_NAME_MOST, name);
    return NULL;
}

const char *column_from_problem(struct arena *arena, const char *from)
{
    if (!strstr(from, "[]."))
        return NULL;
    return arena_printf(arena,
                        "`%s` has many values in one record. Map the whole array to a json "
                        "column instead",
                        from);
}

static void report(struct loader *loader, const struct node *node, const char *problem)
{
    if (problem)
        node_problem(loader, node, "%s", problem);
}

void option_column_type(struct loader *loader, const struct option *option, const struct node *node,
                        void *to)
{
    if (option_is_text(loader, option->key, node))
        report(loader, node, column_type_parse(loader->arena, node->text, to));
}

const struct option column_options[] = {
    {"type", option_column_type, offsetof(struct config_column, type), .flags = OPTION_REQUIRED},
    {"from", option_text, offsetof(struct config_column, from)},
    {"epoch", option_choice, offsetof(struct config_column, epoch), .detail = epoch_names},
    {"scale", option_factor, offsetof(struct config_column, factor)},
    {0},
};

static void read_column(struct loader *loader, const struct node_item *item,
                        struct config_output *output)
{
    const char *name = item->key->text;
    list_each (other, &output->columns)
        if (strcasecmp(other->name, name) == 0)
            node_problem(loader, item->key, "columns `%s` and `%s` differ only in case. Rename one",
                         other->name, name);
    struct config_column *column = list_add(loader->arena, &output->columns);
    column->name = column->from = name;
    if (item->value->kind == NODE_SCALAR)
        option_column_type(loader, &(struct option){.key = name}, item->value, &column->type);
    else
        options_read(loader, name, item->value, &(struct option_group){column_options, column}, 1);
    if (column->epoch && !column_is_time(column->type.kind))
        report(loader, item->value, "`epoch` is only for a column of type date or timestamp");
    if (column->factor.digits && !column_is_numeric(column->type.kind))
        report(loader, item->value,
               "`scale` is only for a column of type integer, number or float");
    report(loader, item->key, column_name_problem(loader->arena, name));
    report(loader, item->value, column_from_problem(loader->arena, column->from));
}

void option_fields(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    struct config_output *output = to;
    output->native = text_equal(node->text, "native");
    if (output->native || text_equal(node->text, "auto"))
        output->automatic = true;
    else if (node->kind != NODE_MAP)
        node_problem(loader, node, "`%s` must be auto, native, or a map of columns to types",
                     option->key);
    else if (node->items.len > COLUMNS_MOST)
        node_problem(loader, node, "a table can have at most %d typed columns", COLUMNS_MOST);
    else
        list_each (item, &node->items)
            read_column(loader, item, output);
}

void option_indexes(struct loader *loader, const struct option *option, const struct node *node,
                    void *to)
{
    struct config_output *output = to;
    if (node->kind != NODE_LIST)
        option_expect(loader, option, node,
                      "a list of indexes, such as [[customer_id, placed_on]]");
    else
        list_each (item, &node->items) {
            text_list *columns = list_add(loader->arena, &output->indexes);
            option_texts(loader, option, item->value, columns);
            if (!columns->len)
                node_problem(loader, item->value, "an index needs a column");
        }
}

const struct option output_options[] = {
    {"table", option_text, offsetof(struct config_output, table)},
    {"schema", option_identifier, offsetof(struct config_output, schema)},
    {"fields", option_fields, 0},
    {"indexes", option_indexes, 0},
    {"lineage", option_flag, offsetof(struct config_output, lineage)},
    {"after", option_text, offsetof(struct config_output, after)},
    {0},
};
