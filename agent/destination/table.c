#include "agent/destination/table.h"

#include "agent/connect/database.h"

struct db *table_connect(struct arena *arena, const struct config_resource *resource,
                         struct store *store, struct err *err)
{
    return database_open(arena, resource->destination.options, store, resource->timeout, err);
}

struct table *table_open(struct table given, struct store *store)
{
    struct table *table = arena_copy(given.arena, &given, sizeof given);
    table->store = store;
    static const char *const usual[] = {"connection_id", "resource_key", "external_id"};
    const char **keys = table->keys, *type = table->dialect->key_type;
    for (size_t i = 0; i < KEY_COLUMNS; i++) {
        if (!table->key_names[i])
            table->key_names[i] = usual[i];
        keys[i] = db_quote(table->arena, table->key_names[i]);
    }
    table->key_list = texts_join(table->arena, &(text_list){.at = keys, .len = KEY_COLUMNS}, ", ");
    if (!table->key_definition)
        table->key_definition =
            table_sql(table, "%s %s NOT NULL, %s %s NOT NULL, %s %s NOT NULL", keys[KEY_CONNECTION],
                      type, keys[KEY_RESOURCE], type, keys[KEY_ID], type);
    table->mine =
        table_sql(table, "t.%s = $1 AND t.%s = $2", keys[KEY_CONNECTION], keys[KEY_RESOURCE]);
    table->destination.wants_data = table->data || table->raw;
    table->destination.keeps_data = table->data;
    table->params[PARAM_CONNECTION] = table->resource->connection_id;
    table->params[PARAM_RESOURCE] = table->resource->resource_key;
    table->params[PARAM_TABLE] = table->resource->output.table;
    table->params[PARAM_QUOTED] = table->name;
    return table->db ? table : NULL;
}

static struct db_query query_of(const struct table *table, table_params own, const char *sql)
{
    const char **params = arena_alloc(table->arena, (PARAM_COUNT + OWN_PARAMS) * sizeof *params);
    memcpy(params, table->params, sizeof table->params);
    if (own)
        memcpy(params + PARAM_COUNT, own, OWN_PARAMS * sizeof *own);
    return (struct db_query){.sql = sql, .params = params, .param_count = PARAM_COUNT + OWN_PARAMS};
}

bool table_stream(struct table *table, table_params params, const char *sql, db_row_fn *row,
                  void *context, struct err *err)
{
    return db_each(table->db, query_of(table, params, sql), row, context, err);
}

bool table_texts(struct table *table, table_params params, const char *sql, text_list *texts,
                 struct err *err)
{
    return db_texts(table->db, table->arena, query_of(table, params, sql), texts, err);
}

bool table_run_with(struct table *table, table_params params, struct err *err, const char *format,
                    ...)
{
    SCOPED(buf_free) struct buf sql = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&sql, format, args);
    va_end(args);
    return table_stream(table, params, buf_text(&sql), NULL, NULL, err);
}

bool table_ask(struct table *table, table_params params, const char **cells, size_t count,
               struct err *err, const char *format, ...)
{
    SCOPED(buf_free) struct buf sql = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&sql, format, args);
    va_end(args);
    return db_ask(table->db, table->arena, query_of(table, params, buf_text(&sql)), cells, count,
                  err);
}

bool table_after(struct destination *destination, struct err *err)
{
    const struct table *table = (struct table *)destination;
    return table->db->script(table->db, table->resource->output.after, err);
}

const char *table_select_top(const struct table *table, unsigned rows, const char *rest)
{
    return table->dialect->tsql ? table_sql(table, "SELECT TOP (%u) %s", rows, rest)
                                : table_sql(table, "SELECT %s LIMIT %u", rest, rows);
}

bool table_any(struct table *table, table_params params, bool *found, struct err *err,
               const char *format, ...)
{
    SCOPED(buf_free) struct buf sql = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&sql, format, args);
    va_end(args);
    const char *one, *rest = table_sql(table, "1 FROM %s", buf_text(&sql));
    bool ok = table_ask(table, params, &one, 1, err, "%s", table_select_top(table, 1, rest));
    *found = one;
    return ok;
}

const char *table_type(const struct table *table, struct column_type type)
{
    const struct dialect *dialect = table->dialect;
    type = limits_narrow(&table->destination.limits, type);
    if (type.kind == COLUMN_STRING && type.size && type.size <= dialect->longest_string)
        return table_sql(table, "%s(%u)", dialect->sized_string, type.size);
    if (type.kind == COLUMN_NUMBER && type.size && dialect->sized_number)
        return table_sql(table, "%s(%u,%u)", dialect->sized_number, type.size, type.scale);
    return dialect->types[type.kind];
}

enum db_kind table_load_kind(struct column_type type)
{
    static const enum db_kind kinds[] = {
        [COLUMN_STRING] = KIND_TEXT,     [COLUMN_INTEGER] = KIND_INTEGER,
        [COLUMN_NUMBER] = KIND_DECIMAL,  [COLUMN_FLOAT] = KIND_FLOAT,
        [COLUMN_BOOLEAN] = KIND_BOOLEAN, [COLUMN_DATE] = KIND_DATE,
        [COLUMN_TIMESTAMP] = KIND_TIME,  [COLUMN_JSON] = KIND_JSON,
        [COLUMN_UUID] = KIND_UUID,       [COLUMN_BINARY] = KIND_BINARY,
        [COLUMN_TIME] = KIND_CLOCK,      [COLUMN_LOCALTIMESTAMP] = KIND_LOCAL_TIME};
    return kinds[type.kind];
}

const char *table_declare(const struct table *table, const column_list *columns,
                          const char *(*type_of)(const struct table *, struct column_type))
{
    SCOPED(buf_free) struct buf sql = {0};
    list_each (column, columns)
        buf_printf(&sql, "%s %s, ", db_quote(table->arena, column->name),
                   type_of(table, column->type));
    return arena_text(table->arena, buf_str(&sql));
}

const char *table_time(const struct table *table, const char *param)
{
    return sql_fill(table->arena, table->dialect->as_time, param);
}

const char *table_has_id(struct table *table, const char *id)
{
    const char *own = table->keys[KEY_ID], *length = table->dialect->exact_length;
    return length ? table_sql(table, "t.%s = %s AND %s(t.%s) = %s(%s)", own, id, length, own,
                              length, id)
                  : table_sql(table, "t.%s = %s", own, id);
}

const char *table_has_newer(struct table *table)
{
    struct arena *arena = table->arena;
    return arena_printf(arena,
                        "EXISTS (SELECT 1 FROM %s AS v WHERE %s AND %s AND %s "
                        "AND v._siphon_synced_at > t._siphon_synced_at)",
                        table->name, sql_fill(arena, "v.@ = t.@", table->keys[KEY_CONNECTION]),
                        sql_fill(arena, "v.@ = t.@", table->keys[KEY_RESOURCE]),
                        table_has_id(table, sql_fill(arena, "v.@", table->keys[KEY_ID])));
}
