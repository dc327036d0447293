/* The SQLite destination, which needs no server. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "agent/destination/merge.h"
#include "agent/destination/sqlite_retype.h"
#include "agent/destination/table_claims.h"
#include "platform/base/hash.h"
#include "platform/os/file.h"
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

static void adapt_resource(struct loader *loader, const struct node *node,
                           struct config_resource *resource)
{
    if (resource->output.schema)
        node_problem(loader, node_get(node, "output"),
                     "SQLite has no schemas. Remove `output.schema`");
}

/* A writer that waits for readers keeps new ones out, so it waits briefly, and before it starts. */
static bool lock_out_readers(struct table *table, struct err *err)
{
    table->destination.gave_way =
        table_run(table, err, "PRAGMA busy_timeout = %d", DIALECT_BRIEF_WAIT) &&
        !table_run(table, err, "BEGIN EXCLUSIVE");
    return err_none(err);
}

static bool begin(struct table *table, struct err *err)
{
    return (table->expected.writes ? lock_out_readers(table, err)
                                   : table_run(table, err, "BEGIN IMMEDIATE")) &&
           table_create_ledger(table, err) && claims_create_table(table, err);
}

/* An index, because a primary key could be neither built after the load nor widened. */
static bool add_key(struct table *table, const char *columns, const char *old, struct err *err)
{
    struct arena *arena = table->arena;
    const char *name = arena_printf(arena, "_siphon_key_%s", table->resource->output.table);
    bool taken;
    if ((old && !table_run(table, err, "DROP INDEX %s", db_quote(arena, old))) ||
        !table_any(table, PARAMS(name), &taken, err,
                   "sqlite_schema WHERE name = $7 COLLATE NOCASE"))
        return false;
    if (taken) /* by a table that has been renamed */
        name = arena_printf(arena, "%s %s", name, table->params[PARAM_NOW]);
    return table_run(table, err, "CREATE UNIQUE INDEX %s ON %s (%s)", db_quote(arena, name),
                     table->name, columns);
}

static const char *text_of(struct arena *arena, const char *column, const char *type)
{
    if (text_equal(type, "JSON TEXT"))
        return arena_printf(arena, "iif(json_type(%s) = 'text', %s ->> '$', %s)", column, column,
                            column);
    if (text_equal(type, "BLOB"))
        return arena_printf(arena, "iif(typeof(%s) = 'blob', '\\x' || lower(hex(%s)), %s)", column,
                            column, column);
    if (text_equal(type, "BOOLEAN"))
        return arena_printf(arena, "CASE %s WHEN 1 THEN 'true' WHEN 0 THEN 'false' END", column);
    return arena_printf(arena, "exact_text(%s)", column);
}

#define INDEXED "pragma_index_list($5) i, pragma_index_info(i.name) k WHERE i.\"unique\""

/* A column has no number of its own. Siphon's come first, or else have a default. */
static const char columns_query[] =
    "SELECT name, type, "
    "cid < (SELECT cid FROM pragma_table_xinfo($5) WHERE name = '_siphon_synced_at') "
    "OR dflt_value IS 'NULL', "
    "\"notnull\", \"notnull\" AND dflt_value IS NULL AND NOT pk AND NOT hidden, "
    "name IN (SELECT max(k.name) FROM " INDEXED " "
    "AND k.name NOT IN ('connection_id', 'resource_key') GROUP BY i.name HAVING count(*) = 1), "
    "(SELECT i.name FROM " INDEXED " AND i.name GLOB '_siphon_key_*' AND k.name = c.name) "
    "FROM pragma_table_xinfo($5) c";

/* A number's column has no declared type: any numeric one would round what is stored in it. */
static const struct dialect dialect = {
    .types = {"TEXT", "INTEGER", "", "REAL", "BOOLEAN", "DATE", "TIMESTAMP", "JSON TEXT", "UUID",
              "BLOB", "TIME", "DATETIME"},
    .key_type = "TEXT",
    .as_time = "@",
    .add_column = "ADD COLUMN",
    .added = " DEFAULT NULL",
    .row_name = "t._siphon_run_id || ' ' || t.@",
    .analyze_stage = "ANALYZE temp._siphon_stage",
    .any_case = true,
    .clock_query = "SELECT CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)",
    .identity_query =
        "SELECT (SELECT '' FROM pragma_table_info($5)), "
        "(SELECT 1 FROM pragma_table_info($7)), (SELECT 1 FROM pragma_table_info($8))",
    .columns_query = columns_query,
    .dependents_query = "SELECT k.name, 'index ' || i.name, iif(i.partial, 's', 'u') FROM " INDEXED
                        " AND k.name IS NOT NULL",
    .indexes_query = "SELECT name FROM pragma_index_list($5)",
    .merge = &merge_standard,
    .begin = begin,
    .define = table_define,
    .add_key = add_key,
    .text_of = text_of,
    .index_map = "CREATE INDEX _siphon_map_stored ON _siphon_map (_siphon_stored)",
    .retype = sqlite_retype,
};

/* The file takes one writer at a time, and a resource waits for another as long as `timeout`. */
static bool wait_for_turn(struct arena *arena, const struct config_resource *resource,
                          struct store *store, const char *path, struct err *err)
{
    const char *lock = arena_printf(arena, "%s/%016" PRIx64 ".sqlite.lock", store_folder(store),
                                    hash_bytes(str_of(path), 0));
    if (file_lock(arena, lock, resource->timeout) || errno != EWOULDBLOCK)
        return true;
    err_set(err, ERR_RETRY, "sqlite.locked", "another resource is still writing to %s", path);
    return err_hint(err, "Wait for it, or raise `timeout`.");
}

static struct destination *open_sqlite(struct arena *arena, const struct config_resource *resource,
                                       struct store *store, bool read_only, struct err *err)
{
    const struct sqlite_options *options = resource->destination.options;
    const char *path = read_only && !file_exists(options->path) ? ":memory:" : options->path;
    if (!read_only && !wait_for_turn(arena, resource, store, path, err))
        return NULL;
    const struct table table = {
        .destination.limits.holds =
            HOLDS_FLOAT_INFINITY | HOLDS_NUMBER_INFINITY | HOLDS_TICKS | HOLDS_ANY_TEXT,
        .arena = arena,
        .dialect = &dialect,
        .resource = resource,
        .db = db_open_sqlite(arena, path, true, resource->timeout, err),
        .name = db_quote(arena, resource->output.table),
        .ledger = "_siphon_ledger",
        .claims_table = "_siphon_columns",
        .data = options->data,
    };
    return (struct destination *)table_open(table, store);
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
    if (!probe_note(probe, "open the file", db && db_run(db, db->catalog_query, &probe->err)))
        return;
    const char *barred = access(folder, W_OK | X_OK)               ? folder
                         : file_exists(path) && access(path, W_OK) ? path
                                                                   : NULL;
    (void)probe_note(probe, "write to it and its folder",
                     !barred || err_system(&probe->err, "sqlite.permission", "write to", barred));
}

const struct destination_driver sqlite_destination = {
    .config = {.type = "sqlite",
               .options = sqlite_options,
               .size = sizeof(struct sqlite_options),
               .adapt_resource = adapt_resource},
    .open = open_sqlite,
    TABLE_DRIVER,
    .foresee = table_foresee,
    .test = test,
    .connect = connect_sqlite,
};
