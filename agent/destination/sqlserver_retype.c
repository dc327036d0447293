/* Gives a column a new type or new values, from the map that table_convert.c fills. */
#include "agent/destination/sqlserver.h"

bool sqlserver_begin_map(struct table *table, const char *stored_type, struct column_type type,
                         struct err *err)
{
    enum db_kind *kinds = arena_alloc(table->arena, 2 * sizeof *kinds);
    kinds[0] = text_equal(stored_type, "float") ? KIND_FLOAT : KIND_TEXT;
    kinds[1] = type.kind == COLUMN_JSON ? KIND_TEXT : table_load_kind(type);
    const struct db_load load = {.into = "#siphon_map",
                                 .kinds = kinds,
                                 .width = 2,
                                 .bulk = sqlserver_options_of(table)->bulk};
    return table_run(table, err,
                     "CREATE TABLE #siphon_map (_siphon_stored %s, _siphon_converted %s)",
                     kinds[0] == KIND_FLOAT ? "float" : "nvarchar(max)" SQLSERVER_EXACT,
                     sqlserver_load_type(table, type)) &&
           table->db->load_begin(table->db, load, err);
}

static const char *converted(const char *type)
{
    return strstr(type, "nvarchar")    ? SQLSERVER_UNMARKED("m._siphon_converted")
           : strstr(type, "varbinary") ? SQLSERVER_FROM_HEX("m._siphon_converted")
                                       : "m._siphon_converted";
}

static bool switch_triggers(struct table *table, const text_list *triggers, const char *verb,
                            struct err *err)
{
    return !triggers->len || table_run(table, err, "ALTER TABLE %s %s TRIGGER %s", table->name,
                                       verb, texts_join(table->arena, triggers, ", "));
}

/* ALTER COLUMN would round numbers and guess at dates, so it meets only NULLs. It goes by way of
 * text, since it refuses types without an implicit conversion, such as date to bigint. */
static bool fill_in_place(struct table *table, const char *column, const char *type,
                          struct err *err)
{
    const char *alter = table_sql(table, "ALTER TABLE %s ALTER COLUMN %s", table->name, column);
    return table_run(table, err, "%s nvarchar(max) NULL", alter) &&
           table_run(table, err, "UPDATE %s SET %s = NULL", table->name, column) &&
           table_run(table, err, "%s %s NULL", alter, type) &&
           table_run(table, err, "UPDATE %s SET %s = _siphon_new", table->name, column) &&
           table_run(table, err, "ALTER TABLE %s DROP COLUMN _siphon_new", table->name);
}

/* These have no implicit conversion to text, nor text to binary, so such a column cannot keep its
 * place. */
static bool is_unalterable(const struct stored_column *stored, const char *type)
{
    const char *types[] = {"xml", "sql_variant", "hierarchyid", "geometry", "geography"};
    return strstr(type, "varbinary") ||
           texts_have(&(text_list){.at = types, .len = COUNT(types)}, stored->type);
}

static bool replace_column(struct table *table, const char *name, struct err *err)
{
    const char *spare = table_sql(table, "%s._siphon_new", table->name);
    return table_run(table, err, "ALTER TABLE %s DROP COLUMN %s", table->name,
                     db_quote(table->arena, name)) &&
           table_run_with(table, PARAMS(spare, name), err, "EXEC sp_rename $7, $8, 'COLUMN'");
}

/* They are made again at the end of the delivery. */
static bool drop_own_indexes(struct table *table, const char *column, struct err *err)
{
    text_list dropped = {0};
    list_each (each, &table->stored.dependents) {
        const char *name = table_own_index(each->name);
        if (!name || !text_equal(each->column, column) || texts_have(&dropped, name))
            continue;
        texts_add(table->arena, &dropped, name);
        if (!table_run(table, err, "DROP INDEX IF EXISTS %s ON %s", db_quote(table->arena, name),
                       table->name))
            return false;
    }
    return true;
}

/* The new values wait in a spare column. Triggers are off meanwhile, or they would take those NULLs
 * for data; a rollback turns them on again. */
bool sqlserver_retype(struct table *table, const char *name, const char *text, const char *type,
                      struct err *err)
{
    const char *column = db_quote(table->arena, name);
    const bool marked = !text_equal(text, column);
    const struct stored_column *stored = table_column(table, name);
    text_list triggers = {0};
    return table_texts(table, NULL,
                       "SELECT QUOTENAME(name) FROM sys.triggers "
                       "WHERE parent_id = OBJECT_ID($6) AND is_disabled = 0 AND is_ms_shipped = 0",
                       &triggers, err) &&
           switch_triggers(table, &triggers, "DISABLE", err) &&
           drop_own_indexes(table, stored->name, err) &&
           table_run(table, err, "ALTER TABLE %s ADD _siphon_new %s", table->name, type) &&
           table_run(table, err,
                     "UPDATE t SET _siphon_new = %s FROM %s AS t JOIN #siphon_map AS m ON "
                     "m._siphon_stored = %s%s",
                     converted(type), table->name, text,
                     marked ? " + N'" SQLSERVER_END_MARK "'" : "") &&
           (is_unalterable(stored, type) ? replace_column(table, name, err)
                                         : fill_in_place(table, column, type, err)) &&
           (!stored->not_null || table_run(table, err, "ALTER TABLE %s ALTER COLUMN %s %s NOT NULL",
                                           table->name, column, type)) &&
           switch_triggers(table, &triggers, "ENABLE", err);
}

bool sqlserver_refill(struct table *table, const char *column, const char *name, const char *type,
                      struct err *err)
{
    return table_run(table, err,
                     "UPDATE t SET %s = %s FROM %s AS t JOIN #siphon_map AS m ON m._siphon_stored "
                     "= %s + N'" SQLSERVER_END_MARK "' WHERE %s",
                     column, converted(type), table->name, name, table->mine);
}
