/* Locks, the catalog and changes of definition, in T-SQL that SQL Server 2016 accepts. */
#include <inttypes.h>

#include "agent/destination/merge.h"
#include "agent/destination/sqlserver.h"
#include "platform/base/text.h"

/* Until the transaction ends. It waits as long as for any other lock. */
static bool lock(struct table *table, const char *what, struct err *err)
{
    const char *status;
    if (!table_ask(
            table, NULL, &status, 1, err,
            "DECLARE @status int; EXEC @status = sp_getapplock @Resource = N'siphon %016" PRIx64
            "', @LockMode = 'Exclusive', @LockTimeout = %" PRId64 "; SELECT @status",
            hash_bytes(str_of(text_fold(table->arena, str_of(what))), 0),
            db_lock_patience(table->resource->timeout)))
        return false;
    if (status && status[0] != '-')
        return true;
    err_set(err, ERR_RETRY, "sqlserver.locked", "another Siphon holds the lock on %s", what);
    return err_hint(err, "Try again once its run has ended.");
}

static bool begin(struct table *table, struct err *err)
{
    return table_run(table, err,
                     "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN TRANSACTION");
}

#define CREATE_BY_RESOURCE                                                                         \
    "CREATE TABLE %s (connection_id nvarchar(200)" SQLSERVER_EXACT " NOT NULL, "                   \
    "resource_key nvarchar(128)" SQLSERVER_EXACT " NOT NULL, table_name nvarchar(64) NOT NULL, "

static const char create_ledger[] = CREATE_BY_RESOURCE
    "format int NOT NULL, site nvarchar(max) NOT NULL, state_id nvarchar(100) NOT NULL, "
    "run_id nvarchar(100) NOT NULL, serial bigint NOT NULL, table_identity nvarchar(100) NOT NULL, "
    "witness_id nvarchar(%d), witness_run_id nvarchar(100), written_ms bigint NOT NULL, "
    "PRIMARY KEY (connection_id, resource_key, table_name))";

static const char create_claims[] = CREATE_BY_RESOURCE
    "column_name nvarchar(128)" SQLSERVER_EXACT " NOT NULL, column_type nvarchar(200) NOT NULL, "
    "place nvarchar(20) NOT NULL, filled nvarchar(3) NOT NULL, repair nvarchar(40) NOT NULL, "
    "PRIMARY KEY NONCLUSTERED (connection_id, resource_key, table_name, column_name))";

/* What all resources share is made apart from any load, which would keep it locked. */
bool sqlserver_prepare(struct table *table, struct err *err)
{
    enum { LEDGER, SCHEMA, NO_CLAIMS_DUE, FACTS };
    static const char query[] =
        "SELECT OBJECT_ID($7), SCHEMA_ID($8), "
        "CASE WHEN OBJECT_ID($9) IS NOT NULL OR (OBJECT_ID($7) IS NOT NULL "
        "AND (HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'CREATE TABLE') = 0 "
        "OR HAS_PERMS_BY_NAME(QUOTENAME($8), 'SCHEMA', 'ALTER') = 0)) THEN 1 END";
    const char *found[FACTS],
        *schema = table_schema(table->resource, sqlserver_options_of(table)->schema);
    table_params params = PARAMS(table->ledger, schema, table->claims_table);
    if (!table_ask(table, params, found, FACTS, err, query))
        return false;
    return (found[LEDGER] && found[NO_CLAIMS_DUE]) ||
           (begin(table, err) && lock(table, table->ledger, err) &&
            table_ask(table, params, found, FACTS, err, query) &&
            (found[SCHEMA] ||
             table_run(table, err, "CREATE SCHEMA %s", db_quote(table->arena, schema))) &&
            (found[LEDGER] ||
             table_run(table, err, create_ledger, table->ledger, SQLSERVER_ID_UNITS)) &&
            (found[NO_CLAIMS_DUE] || table_run(table, err, create_claims, table->claims_table)) &&
            table_run(table, err, "COMMIT"));
}

/* Everyone who comes later queues behind a request for this lock. A reader of a snapshot does not
 * hold it back, but does hold back ALTER TABLE, so the wait stays brief until `define` ends. */
static bool lock_definition(struct table *table, struct err *err)
{
    table->destination.gave_way = lock(table, table->name, err) &&
                                  table_run(table, err, "SET LOCK_TIMEOUT %d", DIALECT_BRIEF_WAIT);
    return err_none(err) &&
           (!table->identity ||
            table_run(table, err, "SELECT TOP (1) 1 FROM %s WITH (TABLOCKX, HOLDLOCK)",
                      table->name));
}

/* Views outlive a table that is dropped, and its successor may order its columns otherwise. */
static bool define(struct table *table, const struct load *load, bool *created, struct err *err)
{
    bool ok = table_define(table, load, created, err) &&
              (!*created || sqlserver_refresh_views(table, err));
    bool brief = table->destination.gave_way;
    table->destination.gave_way = brief && !ok && text_equal(err->code, "sqlserver.locked");
    return ok && (!brief || table_run(table, err, "SET LOCK_TIMEOUT %" PRId64,
                                      db_lock_patience(table->resource->timeout)));
}

/* A float stays one, because the server writes either too few of its digits or too many. */
static const char *text_of(struct arena *arena, const char *column, const char *type)
{
    if (text_equal(type, "float"))
        return column;
    if (text_equal(type, "bit"))
        return arena_printf(
            arena, "CASE %s WHEN 1 THEN N'true' WHEN 0 THEN N'false' END" SQLSERVER_EXACT, column);
    if (strstr(type, "varbinary"))
        return arena_printf(
            arena, "(N'\\x' + LOWER(CONVERT(nvarchar(max), %s, 2)))" SQLSERVER_EXACT, column);
    if (text_equal(type, "uniqueidentifier"))
        return arena_printf(arena, "LOWER(CONVERT(nvarchar(max), %s))" SQLSERVER_EXACT, column);
    return arena_printf(arena, "CONVERT(nvarchar(max), %s%s)" SQLSERVER_EXACT, column,
                        strstr(type, "date") ? ", 126" : "");
}

static const char identity_query[] =
    "SELECT (SELECT CONCAT(object_id, ' ', CONVERT(nvarchar(30), create_date, 126)) "
    "FROM sys.objects WHERE object_id = OBJECT_ID($6)), OBJECT_ID($7), "
    "CASE WHEN HAS_PERMS_BY_NAME($8, 'OBJECT', 'SELECT') = 1 "
    "AND HAS_PERMS_BY_NAME($8, 'OBJECT', 'INSERT') = 1 "
    "AND HAS_PERMS_BY_NAME($8, 'OBJECT', 'UPDATE') = 1 "
    "AND HAS_PERMS_BY_NAME($8, 'OBJECT', 'DELETE') = 1 THEN 1 END";

const struct dialect sqlserver_dialect = {
    .types = {"nvarchar(max)", "bigint", "decimal(38,10)", "float", "bit", "date", "datetimeoffset",
              "nvarchar(max)", "uniqueidentifier", "varbinary(max)", "time", "datetime2"},
    .sized_number = "decimal",
    .sized_string = "nvarchar",
    .longest_string = 4000,
    .key_type = "nvarchar(40)" SQLSERVER_EXACT,
    .as_time = "CONVERT(datetimeoffset, @)",
    .add_column = "ADD",
    .row_name = "t._siphon_run_id + N' ' + t.@",
    .any_case = true,
    .tsql = true,
    .clock_query =
        "SELECT DATEDIFF_BIG(millisecond, CONVERT(datetime2, '1970-01-01'), SYSUTCDATETIME())",
    .identity_query = identity_query,
    .columns_query = sqlserver_columns_query,
    .dependents_query = sqlserver_dependents_query,
    .indexes_query =
        "SELECT name FROM sys.indexes WHERE object_id = OBJECT_ID($6) AND index_id > 0",
    .longest_index = 800, /* of 1,700 bytes */
    .merge = &merge_sqlserver,
    .begin = begin,
    .lock = lock,
    .define = define,
    .lock_definition = lock_definition,
    .altered = sqlserver_refresh_views,
    /* A clustered key holds only 900 bytes. */
    .primary_key = "PRIMARY KEY NONCLUSTERED (@, _siphon_id_length)",
    .text_of = text_of,
    .exact_length = "DATALENGTH",
    .map = "#siphon_map",
    .begin_map = sqlserver_begin_map,
    .retype = sqlserver_retype,
    .refill = sqlserver_refill,
};
