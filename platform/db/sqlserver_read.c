/* What reading a table needs: one moment of the database, and a description of the columns. */
#include <stdlib.h>

#include "platform/db/sqlserver_private.h"

enum { ROWVERSION_USER_TYPE = 80 };

const char sqlserver_catalog_query[] =
    "SELECT s.name, o.name, c.name, CONCAT(TYPE_NAME(c.user_type_id), CASE "
    "WHEN TYPE_NAME(c.user_type_id) IN ('decimal', 'numeric') "
    "THEN CONCAT('(', c.precision, ',', c.scale, ')') "
    "WHEN TYPE_NAME(c.user_type_id) NOT IN "
    "('char', 'varchar', 'nchar', 'nvarchar', 'binary', 'varbinary') THEN '' "
    "WHEN c.max_length < 0 THEN '(max)' "
    "WHEN TYPE_NAME(c.user_type_id) IN ('nchar', 'nvarchar') "
    "THEN CONCAT('(', c.max_length / 2, ')') ELSE CONCAT('(', c.max_length, ')') END), "
    "c.is_nullable, (SELECT COUNT(*) FROM sys.indexes AS i JOIN sys.index_columns AS k "
    "ON k.object_id = i.object_id AND k.index_id = i.index_id WHERE i.object_id = o.object_id "
    "AND i.is_primary_key = 1 AND k.column_id = c.column_id AND k.key_ordinal > 0) "
    "FROM sys.objects AS o JOIN sys.schemas AS s ON s.schema_id = o.schema_id "
    "JOIN sys.columns AS c ON c.object_id = o.object_id "
    "WHERE o.type IN ('U', 'V') AND o.is_ms_shipped = 0 ORDER BY s.name, o.name, c.column_id";

const char sqlserver_tables_query[] =
    "SELECT s.name, o.name, CASE s.name WHEN 'dbo' THEN 1 ELSE 0 END, "
    "CASE WHEN o.type = 'U' AND NOT EXISTS (SELECT 1 FROM sys.columns AS c "
    "WHERE c.object_id = o.object_id AND c.name = '_siphon_run_id') THEN 1 ELSE 0 END, "
    "(SELECT COUNT(*) FROM sys.indexes AS i WHERE i.object_id = o.object_id "
    "AND i.is_primary_key = 1) "
    "FROM sys.objects AS o JOIN sys.schemas AS s ON s.schema_id = o.schema_id "
    "WHERE o.type IN ('U', 'V') AND o.is_ms_shipped = 0 ORDER BY s.name, o.name";

/* An error may have ended the last transaction already, and then ROLLBACK alone would fail. */
static bool start_afresh(struct sqlserver *server, struct err *err)
{
    const char *sql = arena_printf(
        server->arena,
        "BEGIN TRANSACTION; ROLLBACK; SET TRANSACTION ISOLATION LEVEL %s; BEGIN TRANSACTION",
        server->snapshot ? "SNAPSHOT" : "READ COMMITTED");
    return sqlserver_send(server, sql, NULL, 0, err) && sqlserver_collect(server, NULL, err);
}

/* On Azure, DB_ID() need not be the id in sys.databases. Babelfish's text bytes are UTF-8. */
bool sqlserver_begin_reading(struct db *db, struct err *err)
{
    enum { SNAPSHOT, VERSIONED, BYTES };
    struct sqlserver *server = (struct sqlserver *)db;
    const struct db_query query = {
        "SELECT snapshot_isolation_state, is_read_committed_snapshot_on, "
        "CONVERT(varbinary(4), CONVERT(nvarchar(1), N'a')) "
        "FROM sys.databases WHERE name = DB_NAME()"};
    const char *cells[3];
    if (!db_ask(db, server->arena, query, cells, COUNT(cells), err))
        return false;
    server->snapshot = text_equal(cells[SNAPSHOT], "1");
    server->versioned = text_equal(cells[VERSIONED], "1");
    db->keeps_halves = server->raw_text = text_equal(cells[BYTES], "\\x6100");
    return start_afresh(server, err);
}

/* Another database may not allow it, and a memory-optimized table never does. */
bool sqlserver_leave_snapshot(struct sqlserver *server, struct err *err)
{
    enum { NOT_ALLOWED = 3952, MEMORY_OPTIMIZED = 41332 };
    int number = server->trouble.server;
    if (!server->snapshot || server->answered ||
        (number != NOT_ALLOWED && number != MEMORY_OPTIMIZED) || !dbcancel(server->process))
        return false;
    *err = (struct err){0};
    server->snapshot = false;
    server->db.may_miss_rows = true;
    return start_afresh(server, err);
}

/* A datetime goes by way of datetime2, which reads more digits and in any language. It must end as
 * a datetime, because its 1/300 seconds equal no decimal fraction. */
static const struct native {
    int type;
    enum db_kind kind;
    const char *bind;
    unsigned precision, scale;
    const char *native;
} natives[] = {
    {SYBINT1, KIND_INTEGER, "CONVERT(bigint, $1)"},
    {SYBINT2, KIND_INTEGER, "CONVERT(bigint, $1)"},
    {SYBINT4, KIND_INTEGER, "CONVERT(bigint, $1)"},
    {SYBINT8, KIND_INTEGER, "CONVERT(bigint, $1)"},
    {SYBBIT, KIND_BOOLEAN},
    {SYBMONEY, KIND_DECIMAL, "CONVERT(money, $1)", 19, 4},
    {SYBMONEY4, KIND_DECIMAL, "CONVERT(money, $1)", 10, 4},
    {SYBREAL, KIND_FLOAT, "CONVERT(real, $1)"},
    {SYBFLT8, KIND_FLOAT, "CONVERT(float, $1)"},
    {SYBMSDATE, KIND_DATE, "CONVERT(date, $1)"},
    {SYBMSTIME, KIND_TEXT, "CONVERT(time, $1)", .native = "time"},
    {SYBDATETIME4, KIND_TIME, "CONVERT(datetime, CONVERT(datetime2, $1))",
     .native = "localtimestamp"},
    {SYBDATETIME, KIND_TIME, "CONVERT(datetime, CONVERT(datetime2, $1))",
     .native = "localtimestamp"},
    {SYBMSDATETIME2, KIND_TIME, "CONVERT(datetime2, $1)", .native = "localtimestamp"},
    {SYBMSDATETIMEOFFSET, KIND_TIME, "CONVERT(datetimeoffset, $1)"},
    {SQLSERVER_GUID, KIND_TEXT, .native = "uuid"}, /* sorts by its last bytes first */
    {SYBBINARY, KIND_TEXT, "CONVERT(varbinary(4000), SUBSTRING($1, 3, 8000), 2)",
     .native = "binary"},
    {SYBIMAGE, KIND_TEXT, "CONVERT(varbinary(4000), SUBSTRING($1, 3, 8000), 2)",
     .native = "binary"},
};

static bool is_brief(const DBCOL *info)
{
    return info->Type == SYBCHAR && info->MaxLength > 0 && info->MaxLength <= SHORT_TEXT;
}

/* The server turns text into Unicode itself, as only it knows every code page. That also gives the
 * text of xml, hierarchyid and the spatial types. Style 126 keeps a variant's seconds. */
static const char *as_text(struct arena *arena, const char *quoted, const DBCOL *info)
{
    if (info->Type == SQLSERVER_VARIANT)
        return arena_printf(arena,
                            "CASE WHEN SQL_VARIANT_PROPERTY(%s, 'BaseType') IN ('binary', "
                            "'varbinary') THEN CONVERT(nvarchar(max), CONVERT(varbinary(8000), "
                            "%s), 1) ELSE CONVERT(nvarchar(max), %s, 126) END",
                            quoted, quoted, quoted);
    return arena_printf(arena, "CONVERT(nvarchar(%s), %s)", is_brief(info) ? "4000" : "max",
                        quoted);
}

/* FreeTDS cannot decode half a surrogate pair, which LEFT() makes of an emoji. So text comes as
 * long binary values, and those that really are such come as text. */
static const char *as_raw(struct arena *arena, const char *select, const DBCOL *info, bool is_text)
{
    if (is_text)
        return arena_printf(arena, "CONVERT(varbinary(%s), %s)", is_brief(info) ? "8000" : "max",
                            select);
    if (!sqlserver_is_raw_text(info->Type, info->MaxLength))
        return select;
    return arena_printf(
        arena, "'\\x' + LOWER(CONVERT(varchar(max), CONVERT(varbinary(max), %s), 2))", select);
}

static struct db_column column_of(struct arena *arena, const char *name, const DBCOL *info,
                                  bool raw_text)
{
    struct db_column column = {.name = arena_text(arena, str_of(name)),
                               .select = db_quote(arena, name)};
    bool is_native = false;
    for (const struct native *native = natives; native < natives + COUNT(natives); native++) {
        if (native->type == info->Type) {
            is_native = true;
            column.kind = native->kind;
            column.bind = native->bind;
            column.precision = native->precision;
            column.scale = native->scale;
            column.native = native->native;
        }
    }
    if (info->Type == SYBBINARY && info->UserType == ROWVERSION_USER_TYPE) {
        column.kind = KIND_VERSION;
        column.bind = "CONVERT(binary(8), SUBSTRING($1, 3, 16), 2)";
    } else if (info->Type == SYBDECIMAL || info->Type == SYBNUMERIC) {
        is_native = true;
        column.kind = KIND_DECIMAL;
        column.precision = info->Precision;
        column.scale = info->Scale;
        column.bind = arena_printf(arena, "CONVERT(decimal(38,%u), $1)", column.scale);
    } else if (!is_native) {
        column.select = as_text(arena, column.select, info);
        column.bind = info->Type == SQLSERVER_VARIANT ? NULL : "$1";
        /* A parameter is Unicode, which a SQL_ collation sorts by other rules than a varchar. */
        if (info->Type == SYBCHAR || info->Type == SYBTEXT)
            column.order = column.select;
    }
    if (raw_text)
        column.select = as_raw(arena, column.select, info, !is_native);
    return column;
}

static bool note_key(void *context, const struct str *cells, struct err *err)
{
    (void)err;
    list_each (column, (db_column_list *)context)
        if (text_equal(column->name, cells[0].at))
            column->key_place = (unsigned)strtoul(cells[1].at, NULL, 10);
    return true;
}

/* The client knows only how many bytes it would need for a text. */
static bool note_length(void *context, const struct str *cells, struct err *err)
{
    list_each (column, (db_column_list *)context)
        if (text_equal(column->name, cells[0].at))
            column->length = (unsigned)strtoul(cells[1].at, NULL, 10);
    return err_none(err);
}

static bool list_columns(struct sqlserver *server, struct arena *arena, const char *from,
                         db_column_list *columns, struct err *err)
{
    columns->len = 0;
    if (!sqlserver_send(server, arena_printf(arena, "SELECT TOP (0) * FROM %s", from), NULL, 0,
                        err))
        return false;
    if (dbresults(server->process) != SUCCEED)
        return sqlserver_fail(server, err);
    for (int i = 1; i <= dbnumcols(server->process); i++) {
        DBCOL info = {.SizeOfStruct = sizeof info};
        if (!dbcolinfo(server->process, CI_REGULAR, i, 0, &info))
            return sqlserver_fail(server, err);
        struct db_column *column = list_add(arena, columns);
        *column = column_of(arena, dbcolname(server->process, i), &info, server->raw_text);
        column->nullable = from[0] != '(' && info.Null;
    }
    return (dbcanquery(server->process) || sqlserver_fail(server, err)) &&
           sqlserver_collect(server, NULL, err);
}

/* Whether the server can trace a column of `from` to a table of this database. */
static bool trace(struct sqlserver *server, const char *from, const char *column, bool *local,
                  struct err *err)
{
    enum { NO_SUCH_OBJECT = 208 };
    const char *params[] = {arena_printf(server->arena, "SELECT * FROM %s", from), column};
    const struct db_query query = {
        .sql = "SELECT name FROM sys.dm_exec_describe_first_result_set($1, NULL, 1) "
               "WHERE name = $2 AND is_hidden = 0 AND source_server IS NULL "
               "AND source_database = DB_NAME()",
        .params = params,
        .param_count = COUNT(params)};
    const char *found = NULL;
    if (!db_ask(&server->db, server->arena, query, &found, 1, err) &&
        server->trouble.server != NO_SUCH_OBJECT)
        return false;
    *err = (struct err){0};
    *local = found != NULL;
    return true;
}

/* MIN_ACTIVE_ROWVERSION() speaks only for the writers of this database, on this replica. Any other
 * rowversion is left without an order to go by, so that every read is complete. */
static bool check_versions(struct sqlserver *server, const char *from, bool own_table,
                           db_column_list *columns, struct err *err)
{
    list_each (column, columns) {
        bool local = own_table;
        if (column->kind != KIND_VERSION)
            continue;
        if (!local && !trace(server, from, column->name, &local, err))
            return false;
        if (!local || server->read_only) {
            column->kind = KIND_TEXT;
            column->bind = NULL;
        }
    }
    return true;
}

static const char table_query[] =
    "SELECT name FROM sys.objects WHERE object_id = OBJECT_ID($1) AND type = 'U'";
static const char length_query[] =
    "SELECT name, CASE WHEN TYPE_NAME(user_type_id) IN ('char', 'varchar') THEN max_length "
    "ELSE max_length / 2 END FROM sys.columns WHERE object_id = OBJECT_ID($1) AND max_length > 0 "
    "AND TYPE_NAME(user_type_id) IN ('char', 'varchar', 'nchar', 'nvarchar')";
static const char key_query[] =
    "SELECT c.name, k.key_ordinal FROM sys.indexes AS i "
    "JOIN sys.index_columns AS k ON k.object_id = i.object_id AND k.index_id = i.index_id "
    "JOIN sys.columns AS c ON c.object_id = k.object_id AND c.column_id = k.column_id "
    "WHERE i.object_id = OBJECT_ID($1) AND i.is_primary_key = 1";

bool sqlserver_describe(struct db *db, struct arena *arena, const char *from,
                        db_column_list *columns, struct err *err)
{
    struct sqlserver *server = (struct sqlserver *)db;
    server->from = str_of(from);
    while (!list_columns(server, arena, from, columns, err))
        if (!sqlserver_leave_snapshot(server, err))
            return false;
    const struct db_query table = {.sql = table_query, .params = &from, .param_count = 1};
    const struct db_query key = {.sql = key_query, .params = &from, .param_count = 1};
    const char *own_table = NULL; /* and not a view or a synonym, which may lead anywhere */
    if (from[0] != '(' &&
        !(db_ask(db, arena, table, &own_table, 1, err) &&
          db_each(db, key, note_key, columns, err) &&
          db_each(db, (struct db_query){length_query, &from, 1}, note_length, columns, err)))
        return false;
    db->may_miss_rows = !server->snapshot && !(server->versioned && own_table);
    /* These reads may have fixed the snapshot. MIN_ACTIVE_ROWVERSION() ignores it, and would then
     * vouch for rows that it hides. */
    return check_versions(server, from, own_table != NULL, columns, err) &&
           start_afresh(server, err);
}
