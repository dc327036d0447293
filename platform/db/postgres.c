/* libpq without blocking, so that a server that stops answering costs a timeout and not a hang. */
#include "platform/db/postgres.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>

enum { TEXT_OID = 25, MOST_PARAMS = 16 };

static const struct cause {
    const char *sqlstate, *code;
    enum err_kind kind;
    const char *hint;
} causes[] = {
    {"42501", "postgres.permission", ERR_OPERATOR,
     "Run `siphon test`, which gives the GRANT that is missing."},
    {"42P01", "postgres.missing", ERR_OPERATOR,
     "Correct the name. `siphon introspect` lists the tables."},
    {"57014", "postgres.timeout", ERR_RETRY, "If nobody cancelled the statement, raise `timeout`."},
    {"55P03", "postgres.locked", ERR_RETRY,
     "Another session holds a lock on the table. Find it in pg_locks, or try again later."},
    {"40", "postgres.locked", ERR_RETRY, "Another session was in the way. Try again."},
    {"53", "postgres.resources", ERR_RETRY, "Free disk space or memory on the server."},
    {"57", "postgres.interrupted", ERR_RETRY, "Try again once the server is up."},
    {"25006", "postgres.read_only", ERR_OPERATOR,
     "A source's query must not write, and a destination's `dsn` must name the primary server."},
    {"23505", "postgres.refused", ERR_OPERATOR, DB_UNIQUE_HINT},
    {"22P05", "postgres.encoding", ERR_OPERATOR, "Use a database whose encoding is UTF8."},
    {"", "postgres.refused", ERR_OPERATOR, "Remove the cause in the database and try again."},
};

bool postgres_fail_connection(struct postgres *pg, struct err *err)
{
    const char *why = PQerrorMessage(pg->conn);
    err_set(err, ERR_RETRY, "postgres.disconnected", "lost the connection to Postgres: %.*s",
            (int)strcspn(why, "\n"), why);
    return err_hint(err, "Try again once the server is up.");
}

static bool fail_result(struct postgres *pg, const PGresult *result, struct err *err)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (!sqlstate)
        return postgres_fail_connection(pg, err);
    SCOPED(arena_free) struct arena arena = {0};
    /* Only the name of the server's function tells this refusal from a missing GRANT. */
    if (text_equal(PQresultErrorField(result, PG_DIAG_SOURCE_FUNCTION), "check_enable_rls")) {
        err_set(err, ERR_OPERATOR, "postgres.row_security",
                "row security applies to this user, whose `row_security` is off");
        return err_hint(err, "Give the user BYPASSRLS, or turn that setting on.");
    }
    const struct cause *cause = causes;
    while (!str_starts(str_of(sqlstate), str_of(cause->sqlstate)))
        cause++;
    struct str message = str_of(PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
    err_set(err, cause->kind, cause->code, "Postgres says: %s (SQLSTATE %s)",
            postgres_decoded(&arena, pg, message, TEXT_OID).at, sqlstate);
    return err_hint(err, "%s", cause->hint);
}

static bool await(struct postgres *pg, short events, struct err *err)
{
    struct pollfd socket = {PQsocket(pg->conn), events, 0};
    if (socket.fd < 0)
        return postgres_fail_connection(pg, err);
    if (poll(&socket, 1, (int)pg->timeout) == 0) {
        SCOPED(arena_free) struct arena arena = {0};
        err_set(err, ERR_RETRY, "postgres.timeout", "Postgres did not answer within %s",
                clock_span(&arena, pg->timeout));
        return err_hint(err, "Check the server and the network, or raise `timeout`.");
    }
    return PQconsumeInput(pg->conn) || postgres_fail_connection(pg, err);
}

bool postgres_flush(struct postgres *pg, struct err *err)
{
    int status;
    while ((status = PQflush(pg->conn)) == 1)
        if (!await(pg, POLLIN | POLLOUT, err))
            return false;
    return status == 0 || postgres_fail_connection(pg, err);
}

static bool hand_over(struct postgres *pg, const PGresult *result, const struct db_query *query,
                      struct err *err)
{
    int count = PQnfields(result);
    struct str *cells = (void *)buf_room(&pg->cells, (size_t)count * sizeof *cells);
    for (int i = 0; i < count; i++)
        cells[i] = (struct str){PQgetisnull(result, 0, i) ? NULL : PQgetvalue(result, 0, i),
                                (size_t)PQgetlength(result, 0, i)};
    SCOPED(arena_free) struct arena arena = {0};
    for (int i = 0; pg->decoder && i < count; i++)
        cells[i] = postgres_decoded(&arena, pg, cells[i], PQftype(result, i));
    return query->row(query->context, cells, err);
}

bool postgres_collect(struct postgres *pg, const struct db_query *query, struct err *err)
{
    for (bool ok = postgres_flush(pg, err); ok;) {
        while (PQisBusy(pg->conn))
            if (!await(pg, POLLIN, err))
                return false;
        PGresult *result = PQgetResult(pg->conn);
        if (!result)
            return true;
        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_SINGLE_TUPLE && query && query->row)
            ok = hand_over(pg, result, query, err);
        else if (status == PGRES_COMMAND_OK)
            pg->db.affected = strtoull(PQcmdTuples(result), NULL, 10);
        else if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE)
            ok = fail_result(pg, result, err);
        PQclear(status == PGRES_TUPLES_OK ? pg->columns : result);
        if (status == PGRES_TUPLES_OK)
            pg->columns = result;
        if (status == PGRES_COPY_IN || status == PGRES_COPY_BOTH)
            return true;
    }
    return false;
}

static bool run_query(struct db *db, const struct db_query *query, struct err *err)
{
    struct postgres *pg = (struct postgres *)db;
    SCOPED(arena_free) struct arena arena = {0};
    Oid types[MOST_PARAMS];
    const char *sql = query->sql, *params[MOST_PARAMS];
    if (!postgres_encode(&arena, pg, &sql, err))
        return false;
    for (size_t i = 0; i < query->param_count; i++) {
        types[i] = TEXT_OID;
        params[i] = query->params[i];
        if (!postgres_encode(&arena, pg, &params[i], err))
            return false;
    }
    if (!PQsendQueryParams(pg->conn, sql, (int)query->param_count, types, params, NULL, NULL, 0) ||
        !PQsetSingleRowMode(pg->conn))
        return postgres_fail_connection(pg, err);
    return postgres_collect(pg, query, err);
}

static bool run_script(struct db *db, const char *sql, struct err *err)
{
    struct postgres *pg = (struct postgres *)db;
    SCOPED(arena_free) struct arena arena = {0};
    return postgres_encode(&arena, pg, &sql, err) &&
           ((PQsendQuery(pg->conn, sql) && PQsetSingleRowMode(pg->conn)) ||
            postgres_fail_connection(pg, err)) &&
           postgres_collect(pg, NULL, err) &&
           (PQtransactionStatus(pg->conn) == PQTRANS_IDLE || db_run(db, "COMMIT", err));
}

/* What is left of an answer is not waited for. An empty query shows that the server is there. */
static bool reset(struct db *db)
{
    PGTransactionStatusType status = PQtransactionStatus(((struct postgres *)db)->conn);
    return !db->lacks_encoding && status != PQTRANS_ACTIVE && status != PQTRANS_UNKNOWN &&
           db_run(db, status == PQTRANS_IDLE ? "" : "ROLLBACK", &(struct err){0});
}

static void close_postgres(void *handle)
{
    struct postgres *pg = handle;
    PQclear(pg->columns);
    PQfreemem(pg->copied);
    PQfinish(pg->conn);
    buf_free(&pg->rows);
    buf_free(&pg->encoders);
    buf_free(&pg->cells);
}

struct postgres *postgres_open(struct arena *arena, const char *dsn, int64_t timeout,
                               bool replicates, struct err *err)
{
    struct postgres *pg = arena_own(arena, arena_alloc(arena, sizeof *pg), close_postgres);
    pg->db = (struct db){.query = run_query,
                         .script = run_script,
                         .load_begin = postgres_load_begin,
                         .load_row = postgres_load_row,
                         .load_end = postgres_load_end,
                         .begin_reading = postgres_begin_reading,
                         .describe = postgres_describe,
                         .security = postgres_security,
                         .reset = reset,
                         .catalog_query = postgres_catalog_query,
                         .tables_query = postgres_tables_query};
    pg->timeout = timeout < INT_MAX ? timeout : INT_MAX;
    if (!postgres_connect(pg, dsn, replicates, err))
        return NULL;
    pg->db.version = (unsigned)PQserverVersion(pg->conn);
    return PQsetnonblocking(pg->conn, 1) == 0 || postgres_fail_connection(pg, err) ? pg : NULL;
}

static struct db *open_postgres(struct arena *arena, const char *dsn, int64_t timeout,
                                struct err *err)
{
    return (struct db *)postgres_open(arena, dsn, timeout, false, err);
}

const struct db_server db_postgres = {.name = "Postgres",
                                      .example = "host=db dbname=plant user=siphon",
                                      .address = postgres_address,
                                      .open = open_postgres};
