#include "agent/capture/server.h"

#include <inttypes.h>
#include <stdlib.h>

#include "agent/connect/database.h"
#include "platform/db/postgres_stream.h"

enum { OLDEST_VERSION = 120000 };

uint64_t server_number(const char *cell)
{
    return cell ? strtoull(cell, NULL, 10) : 0;
}

struct db *server_connect(const struct job *job, struct arena *arena, struct err *err)
{
    return database_open(arena, job->resource->source.options, job->store, job->resource->timeout,
                         err);
}

struct db *server_connect_stream(const struct job *job, struct arena *arena, struct err *err)
{
    SCOPED(arena_free) struct arena secret = {0};
    const struct database *database = job->resource->source.options;
    const char *dsn = database_credentials(&secret, database, job->store, err);
    struct db *db = dsn ? postgres_stream_open(arena, dsn, job->resource->timeout, err) : NULL;
    if (db ||
        (!strstr(err->message, "replication role") && !strstr(err->message, "to start WAL sender")))
        return db;
    struct db *plain = server_connect(job, &secret, &(struct err){0});
    const char *user = NULL;
    if (plain && db_ask(plain, &secret, (struct db_query){"SELECT quote_ident(session_user)"},
                        &user, 1, &(struct err){0})) {
        err_set(err, ERR_OPERATOR, "postgres.permission", "the user %s may not read the log", user);
        err_set_hint(err, "Have an administrator run: ALTER ROLE %s REPLICATION", user);
    }
    return NULL;
}

static bool refuse(struct err *err, const char *problem, const char *hint)
{
    err_set(err, ERR_OPERATOR, "capture.server", "%s", problem);
    return err_hint(err, "%s", hint);
}

bool server_check(const struct job *job, struct db *db, struct err *err)
{
    enum { LEVEL, SENDERS, STANDBY, ENCODING, AWAITED, CELLS };
    const char *cells[CELLS];
    const struct db_query query = {
        "SELECT current_setting('wal_level'), current_setting('max_wal_senders'), "
        "pg_is_in_recovery(), current_setting('server_encoding'), "
        "strpos(current_setting('synchronous_standby_names'), '*')"};
    if (!db_ask(db, job->arena, query, cells, CELLS, err))
        return false;
    if (db->version < OLDEST_VERSION)
        return refuse(err, "`capture: log` needs Postgres 12 or later", "Set `capture: poll`.");
    if (text_equal(cells[STANDBY], "t"))
        return refuse(err, "the server is a standby", "Name the primary in `dsn`.");
    if (text_equal(cells[ENCODING], "SQL_ASCII"))
        return refuse(err, "the log of a SQL_ASCII database cannot be decoded",
                      "Set `capture: poll`.");
    if (server_number(cells[AWAITED]))
        return refuse(err,
                      "with * in `synchronous_standby_names`, commits would wait for Siphon in "
                      "place of a standby",
                      "Have an administrator list the standbys by name: ALTER SYSTEM SET "
                      "synchronous_standby_names = 'NAME'");
    if (!text_equal(cells[LEVEL], "logical"))
        return refuse(
            err, arena_printf(job->arena, "`wal_level` is %s, and must be logical", cells[LEVEL]),
            "Have an administrator run this, and restart the server: "
            "ALTER SYSTEM SET wal_level = logical");
    return server_number(cells[SENDERS]) ||
           refuse(err, "`max_wal_senders` is 0",
                  "Have an administrator run this, and restart the server: "
                  "ALTER SYSTEM SET max_wal_senders = 10");
}

bool server_run(const struct job *job, const char *sql, int64_t lock_patience, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct db *db = server_connect(job, &arena, err);
    return db && db_run(db, "BEGIN READ WRITE", err) &&
           db_run(db, arena_printf(&arena, "SET LOCAL lock_timeout = %" PRId64, lock_patience),
                  err) &&
           db_run(db, sql, err) && db_run(db, "COMMIT", err);
}

/* A transaction can be seen before its commit is on disk. The server writes the end of its log out
 * only behind a commit, so if there is no other, an empty transaction takes an id and has one. */
bool server_present(const struct job *job, struct db *db, uint64_t *present, struct err *err)
{
    enum { NUDGE_AT = 3, PAUSE = 10 };
    const struct db_query query = {
        "SELECT pg_current_wal_insert_lsn() - '0/0', pg_current_wal_flush_lsn() - '0/0'"};
    const int64_t deadline = clock_steady() + job->resource->timeout;
    uint64_t wanted = 0;
    for (int round = 0; clock_steady() < deadline; round++) {
        SCOPED(arena_free) struct arena arena = {0};
        const char *cells[2];
        if (!db_ask(db, &arena, query, cells, COUNT(cells), err) ||
            (round == NUDGE_AT && !db_run(db, "SELECT txid_current()", err)))
            return false;
        wanted = wanted ? wanted : server_number(cells[0]);
        if ((*present = server_number(cells[1])) >= wanted)
            return true;
        clock_sleep(PAUSE);
    }
    err_set(err, ERR_RETRY, "postgres.timeout", "Postgres does not write its log to disk");
    return err_hint(err, "Check the server's disk.");
}

bool server_ask_present(const struct job *job, uint64_t *present, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct db *db = server_connect(job, &arena, err);
    return db && server_present(job, db, present, err);
}
