/* Makes the table fit the mapping. The catalog is read first, because ALTER TABLE locks out every
 * reader even when it changes nothing. */
#include <strings.h>

#include "agent/destination/table.h"

struct catalog {
    struct arena *arena;
    text_list names, types;
    const char *key[2]; /* its width and name */
};

static bool note_column(void *context, const struct str *cells, struct err *err)
{
    (void)err;
    struct catalog *catalog = context;
    texts_add(catalog->arena, &catalog->names, arena_text(catalog->arena, cells[0]));
    texts_add(catalog->arena, &catalog->types, arena_text(catalog->arena, cells[1]));
    return true;
}

static const char *stored_type(const struct table *table, const struct catalog *catalog,
                               const char *name)
{
    for (size_t i = 0; i < catalog->names.len; i++)
        if ((table->dialect->any_case ? strcasecmp : strcmp)(catalog->names.at[i], name) == 0)
            return catalog->types.at[i];
    return NULL;
}

static bool read_catalog(struct table *table, struct catalog *catalog, struct err *err)
{
    *catalog = (struct catalog){table->arena};
    if (!table_stream(table, table->dialect->columns_query, note_column, catalog, err) ||
        !table_ask(table, catalog->key, 2, err, "%s", table->dialect->key_query))
        return false;
    table->has_data_column = stored_type(table, catalog, "data");
    table->wide_key = text_equal(catalog->key[0], "4");
    return true;
}

bool table_existing_columns(struct table *table, const column_list *columns, text_list *names,
                            struct err *err)
{
    struct catalog catalog;
    if (!read_catalog(table, &catalog, err))
        return false;
    list_each (column, columns)
        if (stored_type(table, &catalog, column->name))
            texts_add(table->arena, names, column->name);
    return true;
}

static bool needs_key(const struct table *table, const struct catalog *catalog)
{
    return !catalog->key[1] || (table->resource->mode == SYNC_APPEND && !table->wide_key);
}

static bool fits(const struct table *table, const struct catalog *catalog,
                 const column_list *columns)
{
    list_each (column, columns)
        if (!text_equal(stored_type(table, catalog, column->name), table_type(table, column->type)))
            return false;
    return !needs_key(table, catalog) && (table->has_data_column || !table->data);
}

bool table_add_key(struct table *table, const char *old, struct err *err)
{
    table->wide_key = table->resource->mode == SYNC_APPEND;
    return table->dialect->add_key(table,
                                   arena_printf(table->arena, "%s, %s, %s%s",
                                                table->keys[KEY_CONNECTION],
                                                table->keys[KEY_RESOURCE], table->keys[KEY_ID],
                                                table->wide_key ? ", _siphon_run_id" : ""),
                                   old, err);
}

static bool create(struct table *table, const column_list *columns, struct err *err)
{
    const struct dialect *dialect = table->dialect;
    const char *key = dialect->key_type, *json = dialect->types[COLUMN_JSON];
    const char *time = dialect->types[COLUMN_TIMESTAMP];
    SCOPED(buf_free) struct buf middle = {0};
    if ((table->has_data_column = table->data))
        buf_printf(&middle, "data %s, ", json);
    list_each (column, columns)
        buf_printf(&middle, "%s %s, ", db_quote(table->arena, column->name),
                   table_type(table, column->type));
    return table_run(
        table, err,
        "CREATE TABLE %s (%s, %s_siphon_run_id %s NOT NULL, _siphon_synced_at %s NOT NULL, "
        "_siphon_deleted_at %s, _siphon_errors %s)",
        table->name, table->key_definition, buf_text(&middle), key, time, time, json);
}

static bool add_column(struct table *table, const char *name, const char *type, struct err *err)
{
    return table_run(table, err, "ALTER TABLE %s %s %s %s", table->name, table->dialect->add_column,
                     db_quote(table->arena, name), type);
}

static bool alter(struct table *table, const struct catalog *catalog, const column_list *columns,
                  struct err *err)
{
    if (table->data && !table->has_data_column &&
        !add_column(table, "data", table->dialect->types[COLUMN_JSON], err))
        return false;
    table->has_data_column |= table->data;
    list_each (column, columns) {
        const char *stored = stored_type(table, catalog, column->name);
        const char *type = table_type(table, column->type);
        if (!stored ? !add_column(table, column->name, type, err)
                    : !text_equal(stored, type) && !table_convert(table, column, stored, err))
            return false;
    }
    return !needs_key(table, catalog) || table_add_key(table, catalog->key[1], err);
}

/* An inferred type must not cost a value that another resource or an earlier state has stored. */
static bool defer_to_stored(struct table *table, const struct catalog *catalog,
                            struct column *column, struct err *err)
{
    const char *stored = stored_type(table, catalog, column->name), *filled, *viewed;
    enum column_kind kind = COLUMN_STRING;
    while (kind <= COLUMN_JSON && !text_equal(stored, table->dialect->types[kind]))
        kind++;
    if (column->origin != ORIGIN_AUTOMATIC || kind > COLUMN_JSON ||
        text_equal(stored, table->dialect->types[column->type.kind]))
        return true;
    if (!table_first(table, &filled, 1, err, "1 FROM %s WHERE %s IS NOT NULL", table->name,
                     db_quote(table->arena, column->name)) ||
        !table_ask(table, &viewed, 1, err, "%s", table->dialect->views_query))
        return false;
    if (viewed || column->untyped)
        column->type.kind = kind;
    else if (filled && !(column->narrows && kind == COLUMN_STRING))
        column->type.kind = automatic_widen(kind, column->type.kind);
    return true;
}

bool table_define(struct table *table, column_list *columns, bool *created, struct err *err)
{
    struct catalog catalog;
    *created = false;
    if (!read_catalog(table, &catalog, err))
        return false;
    list_each (column, columns)
        if (!defer_to_stored(table, &catalog, column, err))
            return false;
    if (fits(table, &catalog, columns))
        return true;
    if (table->dialect->lock_definition &&
        !(table->dialect->lock_definition(table, err) && read_catalog(table, &catalog, err)))
        return false;
    *created = catalog.names.len == 0;
    return *created ? create(table, columns, err) : alter(table, &catalog, columns, err);
}
