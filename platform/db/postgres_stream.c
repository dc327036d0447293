#include "platform/db/postgres_stream.h"

#include <poll.h>

#include "platform/db/postgres.h"

enum { DATA_HEADER = 25, END_PATIENCE = 2000 };

/* Such a connection takes no parameters. */
static bool command(struct postgres *pg, const char *text, struct err *err)
{
    return (PQsendQuery(pg->conn, text) || postgres_fail_connection(pg, err)) &&
           postgres_collect(pg, NULL, err);
}

struct db *postgres_stream_open(struct arena *arena, const char *dsn, int64_t timeout,
                                struct err *err)
{
    struct postgres *pg = postgres_open(arena, dsn, timeout, true, err);
    return pg && command(pg,
                         "SELECT set_config(name, value, false) FROM (VALUES " POSTGRES_SPELLING
                         ", ('timezone', 'UTC')) AS settings (name, value)",
                         err)
               ? &pg->db
               : NULL;
}

bool postgres_stream_identify(struct db *db, struct arena *arena, const char **system,
                              struct err *err)
{
    struct postgres *pg = (struct postgres *)db;
    return command(pg, "IDENTIFY_SYSTEM", err) &&
           (*system = arena_printf(arena, "%s/%s", PQgetvalue(pg->columns, 0, 0),
                                   PQgetvalue(pg->columns, 0, 1)));
}

bool postgres_stream_start(struct db *db, const char *slot, const char *publication,
                           struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    return command((struct postgres *)db,
                   arena_printf(&arena,
                                "START_REPLICATION SLOT %s LOGICAL 0/0 "
                                "(proto_version '1', publication_names %s)",
                                db_quote(&arena, slot),
                                db_quote_text(&arena, db_quote(&arena, publication))),
                   err);
}

/* A server that shuts down ends the stream without an error. */
static bool fail_ended(struct postgres *pg, struct err *err)
{
    if (!postgres_collect(pg, NULL, err))
        return false;
    err_set(err, ERR_RETRY, "postgres.interrupted", "Postgres has ended the stream of its log");
    return err_hint(err, "Try again once the server is up.");
}

bool postgres_stream_next(struct db *db, int wait, struct postgres_news *news, struct err *err)
{
    struct postgres *pg = (struct postgres *)db;
    struct pollfd socket = {PQsocket(pg->conn), POLLIN, 0};
    *news = (struct postgres_news){0};
    PQfreemem(pg->copied);
    int len = PQgetCopyData(pg->conn, &pg->copied, true);
    if (!len &&
        (!PQconsumeInput(pg->conn) ||
         (!(len = PQgetCopyData(pg->conn, &pg->copied, true)) && poll(&socket, 1, wait) < 0)))
        return PQstatus(pg->conn) == CONNECTION_OK || postgres_fail_connection(pg, err);
    if (len < 0)
        return len == -1 ? fail_ended(pg, err) : postgres_fail_connection(pg, err);
    struct str data = {pg->copied, (size_t)len};
    if (str_skip(&data, STR("k")))
        news->sent = str_take_u64(&data);
    else if (len > DATA_HEADER)
        news->message = str_from(data, DATA_HEADER);
    return true;
}

bool postgres_stream_confirm(struct db *db, uint64_t position, struct err *err)
{
    const int64_t since_2000 = (clock_now() - 10957 * CLOCK_DAY) * 1000;
    struct postgres *pg = (struct postgres *)db;
    SCOPED(buf_free) struct buf status = {0};
    buf_char(&status, 'r');
    for (int i = 0; i < 3; i++) /* received, on disk, and applied */
        buf_u64(&status, position);
    buf_u64(&status, (uint64_t)since_2000);
    buf_char(&status, 1);
    return (PQputCopyData(pg->conn, status.at, (int)status.len) == 1 ||
            postgres_fail_connection(pg, err)) &&
           postgres_flush(pg, err);
}

void postgres_stream_end(struct db *db)
{
    struct postgres *pg = (struct postgres *)db;
    struct postgres_news news;
    struct err err = {0};
    const int64_t deadline = clock_steady() + END_PATIENCE;
    bool goes_on = PQputCopyEnd(pg->conn, NULL) == 1 && postgres_flush(pg, &err);
    pg->timeout = END_PATIENCE;
    while (goes_on && clock_steady() < deadline)
        goes_on = postgres_stream_next(db, 50, &news, &err);
}
