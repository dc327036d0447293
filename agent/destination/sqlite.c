/* The SQLite destination, which needs no server. */
#include <unistd.h>

#include "agent/destination/table.h"
#include "platform/file.h"
#include "storage/store.h"

struct sqlite_options {
    const char *path;
    bool data;
};

static const struct option sqlite_options[] = {
    {"path", option_path, offsetof(struct sqlite_options, path), "siphon.db"},
    {"data", option_flag, offsetof(struct sqlite_options, data), "true", OPTION_REWRITE},
    {0},
};

static bool begin(struct table *table, struct err *err)
{
    return table_run(table, err, "BEGIN IMMEDIATE") && table_create_ledger(table, err);
}

/* An index, because a primary key could be neither built after the load nor widened. */
static bool add_key(struct table *table, const char *columns, const char *old, struct err *err)
{
    struct arena *arena = table->arena;
    return (!old || table_run(table, err, "DROP INDEX %s", db_quote(arena, old))) &&
           table_run(table, err, "CREATE UNIQUE INDEX %s ON %s (%s)",
                     db_quote(arena,
                              arena_printf(arena, "_siphon_key_%s", table->resource->output.table)),
                     table->name, columns);
}

static const char *text_of(struct arena *arena, const char *column, const char *type)
{
    if (text_equal(type, "JSON TEXT"))
        return arena_printf(arena, "iif(json_type(%s) = 'text', %s ->> '$', %s)", column, column,
                            column);
    if (text_equal(type, "BOOLEAN"))
        return arena_printf(arena, "CASE %s WHEN 1 THEN 'true' WHEN 0 THEN 'false' END", column);
    return arena_printf(arena, "exact_text(%s)", column);
}

static bool retype(struct table *table, const char *column, const char *text, const char *type,
                   struct err *err)
{
    const char *name = table->name;
    return table_run(table, err, "ALTER TABLE %s ADD COLUMN _siphon_new %s", name, type) &&
           table_run(table, err,
                     "CREATE INDEX _siphon_map_stored ON _siphon_map (_siphon_stored)") &&
           table_run(table, err,
                     "UPDATE %s SET _siphon_new = (SELECT _siphon_converted FROM _siphon_map "
                     "WHERE _siphon_stored = %s)",
                     name, text) &&
           table_run(table, err, "ALTER TABLE %s DROP COLUMN %s", name, column) &&
           table_run(table, err, "ALTER TABLE %s RENAME COLUMN _siphon_new TO %s", name, column);
}

/* A number's column has no declared type: any numeric one would round what is stored in it. */
static const struct dialect dialect = {
    .types = {"TEXT", "INTEGER", "", "REAL", "BOOLEAN", "DATE", "TIMESTAMP", "JSON TEXT"},
    .key_type = "TEXT",
    .as_time = "",
    .add_column = "ADD COLUMN",
    .analyze_stage = "ANALYZE temp._siphon_stage",
    .any_case = true,
    .clock_query = "SELECT CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)",
    .ledger_query = "SELECT 1",
    .identity_query = "SELECT '' FROM pragma_table_info($5) LIMIT 1",
    .columns_query = "SELECT name, type FROM pragma_table_info($5)",
    .key_query =
        "SELECT count(*), '_siphon_key_' || $5 FROM pragma_index_info('_siphon_key_' || $5) "
        "HAVING count(*) > 0",
    .views_query =
        "SELECT 1 FROM sqlite_schema WHERE type = 'view' AND instr(lower(sql), lower($5))",
    .begin = begin,
    .add_key = add_key,
    .text_of = text_of,
    .text_in_data = "(SELECT atom FROM json_each(t.data) WHERE key = $7 AND type = 'text')",
    .retype = retype,
};

static struct destination *open_sqlite(struct arena *arena, const struct config_resource *resource,
                                       struct store *store, bool read_only, struct err *err)
{
    const struct sqlite_options *options = resource->destination.options;
    const char *path = read_only && !file_exists(options->path) ? ":memory:" : options->path;
    struct table *table = arena_alloc(arena, sizeof *table);
    *table = (struct table){
        .destination.limits.holds = HOLDS_FLOAT_INFINITY | HOLDS_NUMBER_INFINITY,
        .arena = arena,
        .dialect = &dialect,
        .resource = resource,
        .db = db_open_sqlite(arena, path, true, resource->timeout, err),
        .name = db_quote(arena, resource->output.table),
        .ledger = "_siphon_ledger",
        .scratch = store_folder(store),
        .data = options->data,
    };
    return table_open(table);
}

static struct db *connect_sqlite(struct arena *arena, const struct config_resource *resource,
                                 struct store *store, struct err *err)
{
    (void)store;
    const struct sqlite_options *options = resource->destination.options;
    return db_open_sqlite(arena, file_exists(options->path) ? options->path : ":memory:", false,
                          resource->timeout, err);
}

/* The folder must take the journal as well as the file. */
static void test(struct probe *probe, const struct config_resource *resource, struct store *store)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *path = ((const struct sqlite_options *)resource->destination.options)->path;
    const char *folder = file_folder(&arena, path);
    struct db *db = connect_sqlite(&arena, resource, store, &probe->err);
    if (!probe_note(probe, "open the file",
                    db && db->query(db, &(struct db_query){db->catalog_query}, &probe->err)))
        return;
    const char *barred = access(folder, W_OK | X_OK)               ? folder
                         : file_exists(path) && access(path, W_OK) ? path
                                                                   : NULL;
    (void)probe_note(probe, "write to it and its folder",
                     !barred || err_system(&probe->err, "sqlite.permission", "write to", barred));
}

const struct destination_driver sqlite_destination = {
    {"sqlite", sqlite_options, sizeof(struct sqlite_options)},
    open_sqlite,
    table_begin,
    table_list,
    table_write,
    table_commit,
    table_find_unfit,

    test,
    connect_sqlite,
};
