/* The Postgres destination: a final table, and a raw table that logs what was delivered. */
#include "agent/destination/postgres.h"

#include <inttypes.h>

#include "agent/destination/merge.h"
#include "agent/destination/table_claims.h"
#include "platform/base/hash.h"

#define AT(member) offsetof(struct postgres_options, member)

static const struct option postgres_options[] = {
    {"dsn", option_database, AT(database), .flags = OPTION_REQUIRED, .detail = &db_postgres},
    KEYTAB_OPTION,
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

static void adapt_resource(struct loader *loader, const struct node *node,
                           struct config_resource *resource)
{
    const struct postgres_options *options = resource->destination.options;
    if (options->raw && text_equal(resource->output.schema, options->raw_schema))
        node_problem(loader, node_get(node, "output"),
                     "`output.schema` must differ from `rawSchema`");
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
static bool begin(struct table *table, struct err *err)
{
    int64_t timeout = table->resource->timeout < INT32_MAX ? table->resource->timeout : INT32_MAX;
    return table_run(table, err, "BEGIN ISOLATION LEVEL READ COMMITTED") &&
           table_run(
               table, err,
               "SELECT set_config(name, value, true) FROM (VALUES ('timezone', 'UTC'), "
               "('datestyle', 'ISO'), ('extra_float_digits', '3'), ('bytea_output', 'hex'), "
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
    return table_any(table, PARAMS(name), found, err, "to_reg%s($7) AS o WHERE o IS NOT NULL",
                     kind);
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
    const char *due[2], *schema = table_schema(table->resource, options->schema);
    if (!begin(table, err) || !ensure_schema(table, schema, err) ||
        (options->raw && !ensure_schema(table, options->raw_schema, err)))
        return false;
    return table_ask(
               table, PARAMS(table->ledger, table->claims_table, schema), due, 2, err,
               "SELECT nullif(to_regclass($7) IS NULL, false), "
               "nullif(to_regclass($8) IS NULL AND has_schema_privilege($9, 'CREATE'), false)") &&
           ((!due[0] && !due[1]) || lock(table, table->ledger, err)) &&
           (!due[0] || table_create_ledger(table, err)) &&
           (!due[1] || claims_create_table(table, err)) && table_run(table, err, "COMMIT");
}

/* Everyone who comes later queues behind a request for this lock. Nobody does behind the weaker
 * one, for which autovacuum gives way after a second. */
static bool lock_out_readers(struct table *table, const char *name, struct err *err)
{
    if (!table_run(table, err, "LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE", name))
        return false;
    table->destination.gave_way =
        table_run(table, err, "SET LOCAL lock_timeout = %d", DIALECT_BRIEF_WAIT) &&
        !table_run(table, err, "LOCK TABLE %s", name);
    return err_none(err) && table_run(table, err, "SET LOCAL lock_timeout = %" PRId64,
                                      db_lock_patience(table->resource->timeout));
}

static bool lock_definition(struct table *table, struct err *err)
{
    return lock(table, table->name, err) &&
           (!table->identity || lock_out_readers(table, table->name, err));
}

static const char *text_of(struct arena *arena, const char *column, const char *type)
{
    return arena_printf(arena, text_equal(type, "jsonb") ? "%s #>> '{}'" : "%s::text", column);
}

/* In one step, so that no trigger fires and constraints meet only the new type. USING takes a
 * function, but no subquery. */
static bool retype(struct table *table, const char *name, const char *text, const char *type,
                   struct err *err)
{
    return table_run(table, err,
                     "CREATE FUNCTION pg_temp._siphon_convert(text) RETURNS %s "
                     "LANGUAGE sql STABLE STRICT AS 'SELECT _siphon_converted FROM _siphon_map "
                     "WHERE _siphon_stored = $1 COLLATE \"default\"'",
                     type) &&
           table_run(table, err,
                     "ALTER TABLE %s ALTER COLUMN %s TYPE %s USING pg_temp._siphon_convert(%s)",
                     table->name, db_quote(table->arena, name), type, text) &&
           table_run(table, err, "DROP FUNCTION pg_temp._siphon_convert");
}

/* A published table takes no DELETE unless it says how a row is known, and this one has no key. */
#define IDENTIFY_RAW_ROWS "ALTER TABLE %s REPLICA IDENTITY FULL"

static bool create_raw(struct table *table, const char *raw, struct err *err)
{
    return table_run(table, err,
                     "CREATE TABLE %s (connection_id text NOT NULL, resource_key text NOT NULL, "
                     "external_id text NOT NULL, data jsonb NOT NULL, "
                     "_siphon_run_id text NOT NULL, _siphon_synced_at timestamptz NOT NULL)",
                     raw) &&
           table_run(table, err, IDENTIFY_RAW_ROWS, raw);
}

static bool prune_raw(struct table *table, const char *raw, struct err *err)
{
    bool unidentified;
    return table_any(
               table, PARAMS(raw), &unidentified, err,
               "pg_class c WHERE oid = to_regclass($7) AND relreplident = 'd' "
               "AND pg_has_role(relowner, 'USAGE') AND EXISTS (SELECT FROM pg_publication) "
               "AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)") &&
           (!unidentified ||
            (lock_out_readers(table, raw, err) && table_run(table, err, IDENTIFY_RAW_ROWS, raw))) &&
           table_run(table, err,
                     "DELETE FROM %s t WHERE " TABLE_MINE " AND _siphon_synced_at < "
                     "$4::timestamptz - interval '%" PRId64 " seconds'",
                     raw, options_of(table)->raw_retention / CLOCK_SECOND);
}

static bool keep_raw(struct table *table, const char *rows, struct err *err)
{
    const char *raw =
        qualify(table->arena, options_of(table)->raw_schema, table->resource->output.table);
    bool found;
    if (!find(table, "class", raw, &found, err) ||
        (!found && !(lock(table, raw, err) && find(table, "class", raw, &found, err))))
        return false;
    return (found ? prune_raw : create_raw)(table, raw, err) &&
           table_run(table, err,
                     "INSERT INTO %s (connection_id, resource_key, external_id, data, "
                     "_siphon_run_id, _siphon_synced_at) "
                     "SELECT $1, $2, external_id, data, coalesce(_siphon_run_id, $3), "
                     "$4::timestamptz FROM %s",
                     raw, rows) &&
           (found || table_run(table, err, "CREATE INDEX ON %s (_siphon_synced_at)", raw));
}

static const char identity_query[] = "SELECT to_regclass($6)::oid, to_regclass($7), "
                                     "bool_and(has_table_privilege(to_regclass($8), r)) "
                                     "FROM unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) r";

/* A partitioned table may be unable to take Siphon's key, so it passes for one that has another. */
static const char columns_query[] =
    "SELECT attname, format_type(atttypid, atttypmod), attnum, attnotnull::int, "
    "(attnotnull AND NOT atthasdef AND attidentity = '')::int, "
    "EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisunique "
    "AND attnum = ANY (indkey) AND NOT EXISTS (SELECT FROM pg_attribute o "
    "WHERE o.attrelid = indrelid AND o.attnum = ANY (indkey) "
    "AND o.attname NOT IN (a.attname, 'connection_id', 'resource_key')) "
    "AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype = 'f'))"
    "::int, coalesce((SELECT conname FROM pg_constraint "
    "WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY (conkey)), "
    "(SELECT ''::name FROM pg_partitioned_table WHERE partrelid = attrelid)) "
    "FROM pg_attribute a WHERE attrelid = to_regclass($6) AND attnum > 0 AND NOT attisdropped";

/* A view depends on a column through its rule, and a generated column through its default. */
static const char dependents_query[] =
    "SELECT attname, CASE WHEN r.rulename = '_RETURN' THEN "
    "pg_describe_object('pg_class'::regclass, ev_class, 0) "
    "ELSE pg_describe_object(classid, objid, objsubid) END, "
    "CASE WHEN contype IN ('c', 'f') THEN 'k' "
    "WHEN contype IS NOT NULL OR (classid = 'pg_attrdef'::regclass AND deptype <> 'n') "
    "OR (objsubid = 0 AND classid IN ('pg_class'::regclass, 'pg_statistic_ext'::regclass)) "
    "THEN 'l' ELSE 'f' END "
    "FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid "
    "LEFT JOIN pg_rewrite r ON classid = 'pg_rewrite'::regclass AND r.oid = objid "
    "LEFT JOIN pg_constraint c ON classid = 'pg_constraint'::regclass AND c.oid = objid "
    "WHERE refclassid = 'pg_class'::regclass AND refobjid IN (SELECT to_regclass($6) "
    "UNION SELECT inhrelid FROM pg_inherits WHERE inhparent = to_regclass($6)) "
    "UNION SELECT attname, pg_describe_object('pg_class'::regclass, indexrelid, 0), "
    "CASE WHEN indpred IS NULL THEN 'u' ELSE 's' END "
    "FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey) "
    "WHERE indrelid = to_regclass($6) AND indisunique ORDER BY 2";

static const struct dialect dialect = {
    .types = {"text", "bigint", "numeric", "double precision", "boolean", "date",
              "timestamp with time zone", "jsonb", "uuid", "bytea", "time without time zone",
              "timestamp without time zone"},
    .sized_number = "numeric",
    .key_type = "text COLLATE \"C\"", /* fast, and its index survives a change of the C library */
    .as_time = "@::timestamptz",
    .add_column = "ADD COLUMN IF NOT EXISTS",
    .row_name = "t._siphon_run_id || ' ' || t.@",
    .row_security = "row_security_active($6)",
    .parses_json = true,
    .analyze_keys = "ANALYZE @ (connection_id, resource_key, external_id)",
    .join_wholly =
        "SELECT set_config(name, 'off', true) FROM unnest(ARRAY['enable_nestloop', 'jit']) name",
    .analyze_stage =
        "ANALYZE _siphon_stage (connection_id, resource_key, external_id, _siphon_action)",
    .clock_query = "SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint",
    .identity_query = identity_query,
    .columns_query = columns_query,
    .dependents_query = dependents_query,
    .indexes_query = "SELECT relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE "
                     "indrelid = to_regclass($6)",
    .merge = &merge_standard,
    .begin = begin,
    .lock = lock,
    .define = table_define,
    .lock_definition = lock_definition,
    .primary_key = "PRIMARY KEY (@)",
    .text_of = text_of,
    .index_map = "CREATE INDEX ON _siphon_map USING hash (_siphon_stored)",
    .retype = retype,
    .keep_raw = keep_raw,
};

static struct destination *open_postgres(struct arena *arena,
                                         const struct config_resource *resource,
                                         struct store *store, bool read_only, struct err *err)
{
    const struct postgres_options *options = resource->destination.options;
    const char *schema = table_schema(resource, options->schema);
    struct table given = {
        .arena = arena,
        .dialect = &dialect,
        .resource = resource,
        .db = table_connect(arena, resource, store, err),
        .name = qualify(arena, schema, resource->output.table),
        .ledger = qualify(arena, schema, "_siphon_ledger"),
        .claims_table = qualify(arena, schema, "_siphon_columns"),
        .data = options->data,
        .raw = options->raw,
    };
    given.destination.limits.holds =
        HOLDS_FLOAT_INFINITY | HOLDS_NAN | HOLDS_FAR_TIMES |
        (given.db && given.db->version >= 140000 ? HOLDS_NUMBER_INFINITY : 0);
    struct table *table = table_open(given, store);
    return table && (read_only || prepare(table, err)) ? &table->destination : NULL;
}

const struct destination_driver postgres_destination = {
    .config = {.type = "postgres",
               .options = postgres_options,
               .size = sizeof(struct postgres_options),
               .check = check,
               .adapt_resource = adapt_resource},
    .open = open_postgres,
    TABLE_DRIVER,
    .foresee = table_foresee,
    .test = postgres_destination_test,
    .connect = table_connect,
};
