#include "agent/destination/table.h"

#include "platform/base/clock.h"

struct destination *table_open(struct table *table)
{
    static const char *const usual[] = {"connection_id", "resource_key", "external_id"};
    const char **keys = table->keys, *type = table->dialect->key_type;
    for (size_t i = 0; i < KEY_COLUMNS; i++) {
        if (!table->key_names[i])
            table->key_names[i] = usual[i];
        keys[i] = db_quote(table->arena, table->key_names[i]);
    }
    if (!table->key_definition)
        table->key_definition = table_each(table->arena, &(text_list){keys, KEY_COLUMNS},
                                           arena_printf(table->arena, "@ %s NOT NULL", type), ", ");
    table->mine = arena_printf(table->arena, "t.%s = $1 AND t.%s = $2", keys[KEY_CONNECTION],
                               keys[KEY_RESOURCE]);
    table->destination.wants_data = table->data || table->raw;
    table->params[PARAM_CONNECTION] = table->resource->connection_id;
    table->params[PARAM_RESOURCE] = table->resource->resource_key;
    table->params[PARAM_TABLE] = table->resource->output.table;
    table->params[PARAM_QUOTED] = table->name;
    return table->db ? &table->destination : NULL;
}

bool table_stream(struct table *table, const char *sql, db_row_fn *row, void *context,
                  struct err *err)
{
    return table->db->query(table->db,
                            &(struct db_query){.sql = sql,
                                               .params = table->params,
                                               .param_count = PARAM_COUNT,
                                               .row = row,
                                               .context = context},
                            err);
}

bool table_run(struct table *table, struct err *err, const char *format, ...)
{
    SCOPED(buf_free) struct buf sql = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&sql, format, args);
    va_end(args);
    return table_stream(table, buf_text(&sql), NULL, NULL, err);
}

bool table_ask(struct table *table, const char **cells, size_t count, struct err *err,
               const char *format, ...)
{
    SCOPED(buf_free) struct buf sql = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&sql, format, args);
    va_end(args);
    return db_ask(table->db, table->arena,
                  (struct db_query){
                      .sql = buf_text(&sql), .params = table->params, .param_count = PARAM_COUNT},
                  cells, count, err);
}

const char *table_select_top(const struct table *table, unsigned rows, const char *rest)
{
    return table->dialect->says_top ? arena_printf(table->arena, "SELECT TOP (%u) %s", rows, rest)
                                    : arena_printf(table->arena, "SELECT %s LIMIT %u", rest, rows);
}

bool table_first(struct table *table, const char **cells, size_t count, struct err *err,
                 const char *format, ...)
{
    SCOPED(buf_free) struct buf sql = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&sql, format, args);
    va_end(args);
    return table_ask(table, cells, count, err, "%s", table_select_top(table, 1, buf_text(&sql)));
}

const char *table_type(const struct table *table, struct column_type type)
{
    const struct dialect *dialect = table->dialect;
    type = limits_narrow(&table->destination.limits, type);
    if (type.kind == COLUMN_STRING && type.size && type.size <= dialect->longest_string)
        return arena_printf(table->arena, "%s(%u)", dialect->sized_string, type.size);
    if (type.kind == COLUMN_NUMBER && type.size && dialect->sized_number)
        return arena_printf(table->arena, "%s(%u,%u)", dialect->sized_number, type.size,
                            type.scale);
    return dialect->types[type.kind];
}

enum db_storage table_storage(struct column_type type)
{
    if (type.kind == COLUMN_FLOAT)
        return DB_FLOAT;
    return type.kind >= COLUMN_INTEGER && type.kind <= COLUMN_BOOLEAN ? DB_NUMBER : DB_TEXT;
}

const char *table_each(struct arena *arena, const text_list *columns, const char *pattern,
                       const char *separator)
{
    SCOPED(buf_free) struct buf sql = {0};
    list_each (column, columns) {
        buf_add(&sql, str_of(column == columns->at ? "" : separator));
        for (const char *c = pattern; *c; c++)
            buf_add(&sql, *c == '@' ? str_of(*column) : (struct str){c, 1});
    }
    return arena_text(arena, buf_str(&sql));
}

const char *table_has_id(struct table *table, const char *id)
{
    const char *own = table->keys[KEY_ID], *length = table->dialect->exact_length;
    return length ? arena_printf(table->arena, "t.%s = %s AND %s(t.%s) = %s(%s)", own, id, length,
                                 own, length, id)
                  : arena_printf(table->arena, "t.%s = %s", own, id);
}

text_list table_content(struct table *table, const column_list *columns)
{
    text_list content = {0};
    if (table->has_data_column)
        texts_add(table->arena, &content, "data");
    list_each (column, columns)
        texts_add(table->arena, &content, db_quote(table->arena, column->name));
    texts_add(table->arena, &content, "_siphon_errors");
    return content;
}

bool table_is_unfilled(const struct table *table, const struct load *load, const char *column)
{
    list_each (name, &load->unfilled)
        if (text_equal(column, *name) || text_equal(column, db_quote(table->arena, *name)))
            return true;
    return false;
}

size_t table_compared(const struct table *table, const struct load *load, const text_list *content)
{
    return table->data && !texts_have(&load->unfilled, "data") ? 1 : content->len;
}

void table_take_later_time(struct table *table)
{
    table->params[PARAM_EXTRA] = clock_iso(table->arena, ++table->now);
}

bool table_refuse_history(struct table *table, struct err *err)
{
    err_set(err, ERR_OPERATOR, "table.has_history",
            "%s holds older versions of records, from `syncMode: append`", table->name);
    return err_hint(err, "Name another table in `output.table` to keep them, or sync once with "
                         "`syncMode: overwrite` to delete them.");
}
