/* The Postgres destination: a final table, and a raw table that logs what was delivered. */
#include "agent/destination/postgres.h"

#include <inttypes.h>

#include "agent/destination/table.h"
#include "storage/store.h"

#define AT(member) offsetof(struct postgres_options, member)

static const struct option postgres_options[] = {
    {"dsn", option_database, AT(database), .flags = OPTION_REQUIRED, .detail = &db_postgres},
    {"schema", option_identifier, AT(schema), "public"},
    {"rawSchema", option_identifier, AT(raw_schema), "_siphon_raw"},
    {"raw", option_flag, AT(raw), "true"},
    {"rawRetention", option_duration, AT(raw_retention), "30d"},
    {"data", option_flag, AT(data), "true", OPTION_REWRITE},
    {0},
};

static void check(struct loader *loader, const struct node *node, const void *given)
{
    const struct postgres_options *options = given;
    if (options->raw && text_equal(options->schema, options->raw_schema))
        node_problem(loader, node,
                     "`rawSchema` must differ from `schema`, as their tables have the same names");
}

static const struct postgres_options *options_of(const struct table *table)
{
    return table->resource->destination.options;
}

static const char *qualify(struct arena *arena, const char *schema, const char *name)
{
    return arena_printf(arena, "%s.%s", db_quote(arena, schema), db_quote(arena, name));
}

static bool lock(struct table *table, const char *what, struct err *err)
{
    return table_run(table, err, "SELECT pg_advisory_xact_lock(%" PRId64 ")",
                     (int64_t)(hash_bytes(str_of(what), 0) >> 1));
}

/* Rows are confirmed to the outbox only once they are on the server's disk. */
static bool start(struct table *table, struct err *err)
{
    int64_t timeout = table->resource->timeout < INT32_MAX ? table->resource->timeout : INT32_MAX;
    return table_run(table, err, "BEGIN ISOLATION LEVEL READ COMMITTED") &&
           table_run(
               table, err,
               "SELECT set_config(name, value, true) FROM (VALUES ('timezone', 'UTC'), "
               "('datestyle', 'ISO'), ('extra_float_digits', '3'), "
               "('lock_timeout', '%" PRId64 "'), ('statement_timeout', '%" PRId64 "'), "
               "('idle_in_transaction_session_timeout', '%" PRId64 "'), "
               "('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'))"
               ") AS settings (name, value)",
               db_lock_patience(timeout), timeout, timeout);
}

/* CREATE ... IF NOT EXISTS needs the right to create even when there is nothing to do. */
static bool find(struct table *table, const char *kind, const char *name, bool *found,
                 struct err *err)
{
    const char *oid;
    table->params[PARAM_EXTRA] = name;
    bool ok = table_ask(table, &oid, 1, err, "SELECT to_reg%s($7)", kind);
    *found = oid;
    return ok;
}

static bool ensure_schema(struct table *table, const char *schema, struct err *err)
{
    bool found;
    schema = db_quote(table->arena, schema);
    return find(table, "namespace", schema, &found, err) &&
           (found || (lock(table, schema, err) &&
                      table_run(table, err, "CREATE SCHEMA IF NOT EXISTS %s", schema)));
}

/* What all resources share is made apart from any load, which would keep it locked. */
static bool prepare(struct table *table, struct err *err)
{
    const struct postgres_options *options = options_of(table);
    bool found;
    return start(table, err) && ensure_schema(table, options->schema, err) &&
           (!options->raw || ensure_schema(table, options->raw_schema, err)) &&
           find(table, "class", table->ledger, &found, err) &&
           (found || (lock(table, table->ledger, err) && table_create_ledger(table, err))) &&
           table_run(table, err, "COMMIT");
}

static bool begin(struct table *table, struct err *err)
{
    const struct config_resource *resource = table->resource;
    return start(table, err) && lock(table,
                                     arena_printf(table->arena, "%s %s/%s", table->name,
                                                  resource->connection_id, resource->resource_key),
                                     err);
}

static bool lock_definition(struct table *table, struct err *err)
{
    return lock(table, table->name, err) &&
           (!table->identity || table_run(table, err, "LOCK TABLE %s", table->name));
}

static bool add_key(struct table *table, const char *columns, const char *old, struct err *err)
{
    return (!old || table_run(table, err, "ALTER TABLE %s DROP CONSTRAINT %s", table->name,
                              db_quote(table->arena, old))) &&
           table_run(table, err, "ALTER TABLE %s ADD PRIMARY KEY (%s)", table->name, columns);
}

static const char *text_of(struct arena *arena, const char *column, const char *type)
{
    return arena_printf(arena, text_equal(type, "jsonb") ? "%s #>> '{}'" : "%s::text", column);
}

static bool retype(struct table *table, const char *column, const char *text, const char *type,
                   struct err *err)
{
    const char *alter =
        arena_printf(table->arena, "ALTER TABLE %s ALTER COLUMN %s TYPE", table->name, column);
    return table_run(table, err, "%s text USING %s", alter, text) &&
           table_run(table, err,
                     "UPDATE %s t SET %s = m._siphon_converted::text FROM _siphon_map m WHERE t.%s "
                     "= m._siphon_stored "
                     "AND m._siphon_stored IS DISTINCT FROM m._siphon_converted::text",
                     table->name, column, column) &&
           table_run(table, err, "%s %s USING %s::%s", alter, type, column, type);
}

static bool keep_raw(struct table *table, const char *rows, struct err *err)
{
    const struct postgres_options *options = options_of(table);
    const char *raw = qualify(table->arena, options->raw_schema, table->resource->output.table);
    bool found;
    if (!find(table, "class", raw, &found, err) ||
        (!found && !(lock(table, raw, err) && find(table, "class", raw, &found, err))))
        return false;
    return (found ? table_run(table, err,
                              "DELETE FROM %s t WHERE " TABLE_MINE " AND _siphon_synced_at < "
                              "$4::timestamptz - interval '%" PRId64 " seconds'",
                              raw, options->raw_retention / CLOCK_SECOND)
                  : table_run(
                        table, err,
                        "CREATE TABLE %s (connection_id text NOT NULL, resource_key text NOT "
                        "NULL, external_id text NOT NULL, data jsonb NOT NULL, _siphon_run_id text "
                        "NOT NULL, _siphon_synced_at timestamptz NOT NULL)",
                        raw)) &&
           table_run(
               table, err,
               "INSERT INTO %s (connection_id, resource_key, external_id, data, _siphon_run_id, "
               "_siphon_synced_at) SELECT $1, $2, external_id, data, $3, $4::timestamptz FROM %s",
               raw, rows) &&
           (found || table_run(table, err, "CREATE INDEX ON %s (_siphon_synced_at)", raw));
}

static const struct dialect dialect = {
    .types = {"text", "bigint", "numeric", "double precision", "boolean", "date",
              "timestamp with time zone", "jsonb"},
    .sized_number = "numeric",
    .key_type = "text COLLATE \"C\"", /* fast, and its index survives a change of the C library */
    .as_time = "::timestamptz",
    .add_column = "ADD COLUMN IF NOT EXISTS",
    .analyze_stage =
        "ANALYZE _siphon_stage (connection_id, resource_key, external_id, _siphon_action)",
    .clock_query = "SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint",
    .ledger_query = "SELECT to_regclass($7)",
    .identity_query = "SELECT to_regclass($6)::oid",
    .columns_query = "SELECT attname AS name, format_type(atttypid, atttypmod) FROM pg_attribute "
                     "WHERE attrelid = to_regclass($6) AND attnum > 0 AND NOT attisdropped",
    .key_query = "SELECT cardinality(conkey), conname FROM pg_constraint "
                 "WHERE conrelid = to_regclass($6) AND contype = 'p'",
    .views_query = "SELECT 1 FROM pg_depend WHERE refobjid = to_regclass($6) AND classid = "
                   "'pg_rewrite'::regclass",
    .begin = begin,
    .lock_definition = lock_definition,
    .add_key = add_key,
    .text_of = text_of,
    .text_in_data = "CASE jsonb_typeof(t.data -> $7) WHEN 'string' THEN t.data ->> $7 END",
    .retype = retype,
    .keep_raw = keep_raw,
};

struct db *postgres_destination_connect(struct arena *arena, const struct config_resource *resource,
                                        struct store *store, struct err *err)
{
    return database_open(arena, resource->destination.options, store, resource->timeout, err);
}

static struct destination *open_postgres(struct arena *arena,
                                         const struct config_resource *resource,
                                         struct store *store, bool read_only, struct err *err)
{
    const struct postgres_options *options = resource->destination.options;
    struct table *table = arena_alloc(arena, sizeof *table);
    *table = (struct table){
        .arena = arena,
        .dialect = &dialect,
        .resource = resource,
        .db = postgres_destination_connect(arena, resource, store, err),
        .name = qualify(arena, options->schema, resource->output.table),
        .ledger = qualify(arena, options->schema, "_siphon_ledger"),
        .scratch = store_folder(store),
        .data = options->data,
        .raw = options->raw,
    };
    table->destination.limits.holds =
        HOLDS_FLOAT_INFINITY | HOLDS_NAN | HOLDS_FAR_TIMES |
        (table->db && table->db->version >= 140000 ? HOLDS_NUMBER_INFINITY : 0);
    return table_open(table) && (read_only || prepare(table, err)) ? &table->destination : NULL;
}

const struct destination_driver postgres_destination = {
    {"postgres", postgres_options, sizeof(struct postgres_options), check},
    open_postgres,
    table_begin,
    table_list,
    table_write,
    table_commit,
    table_find_unfit,

    postgres_destination_test,
    postgres_destination_connect,
};
