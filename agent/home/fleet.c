#include "agent/home/fleet.h"

#include <stdlib.h>

#include "agent/connect/database.h"

enum { FLEET_FORMAT = 1 };

#define LOCK_SCHEMA "SELECT pg_advisory_xact_lock(8470, 1)"

static const char *const definition[] = {
    "CREATE TABLE sites (site text PRIMARY KEY, revoked boolean NOT NULL DEFAULT false, "
    "revoked_at timestamptz, certificate_expires_at timestamptz, last_contact timestamptz, "
    "silent boolean NOT NULL DEFAULT false, heartbeat_seconds double precision, "
    "instances text[] NOT NULL DEFAULT '{}', duplicate_at timestamptz, reported_at timestamptz, "
    "org_id text, version text, state text, trouble json NOT NULL DEFAULT '[]', status json)",
    "CREATE TABLE certificates (fingerprint text PRIMARY KEY, site text NOT NULL, "
    "issued_at timestamptz NOT NULL, expires_at timestamptz NOT NULL)",
    "CREATE TABLE tokens (digest text PRIMARY KEY, site text NOT NULL, "
    "expires_at timestamptz NOT NULL, used_by text)",
    "CREATE TABLE events (number bigserial PRIMARY KEY, site text NOT NULL, id text NOT NULL, "
    "type text NOT NULL, run_id text, received_at timestamptz NOT NULL DEFAULT now(), "
    "event json NOT NULL, drift text, unsent boolean NOT NULL, UNIQUE (site, id))",
    "CREATE INDEX ON events (number) WHERE unsent",
    "CREATE INDEX ON events (site, run_id) WHERE drift IS NOT NULL",
    "CREATE INDEX ON events (received_at) WHERE drift IS NOT NULL",
    "CREATE TABLE about (format integer NOT NULL, authority text NOT NULL)",
};

/* Made when they are found missing. A home that knows nothing of them still works beside them, so
 * the format stays the same. */
static const char *const additions[] = {
    "ALTER TABLE sites ADD config_hash text, ADD renewal_request text, ADD renewal_key text, "
    "ADD renewal text",
    "CREATE TABLE changes (id text PRIMARY KEY, drift text NOT NULL, change json NOT NULL)",
    "CREATE TABLE alerts (digest text PRIMARY KEY, memory text NOT NULL)",
    "CREATE TABLE orders (id text PRIMARY KEY, site text, action text NOT NULL, target text, "
    "change text, operator text NOT NULL, issued_at timestamptz NOT NULL, "
    "expires_at timestamptz NOT NULL, body text NOT NULL, signature text NOT NULL, "
    "fate text NOT NULL DEFAULT 'waiting', code text, used_by text[] NOT NULL DEFAULT '{}', "
    "refused_by text[] NOT NULL DEFAULT '{}')",
    "CREATE INDEX ON orders (site) WHERE fate = 'waiting'",
};

void fleet_close(struct fleet *fleet)
{
    arena_free(&fleet->connection);
    fleet->db = NULL;
}

static bool run_sql(struct fleet *fleet, const char *sql, struct err *err)
{
    return fleet_run(fleet, (struct db_query){sql}, err);
}

static bool connect_fleet(struct fleet *fleet, struct err *err)
{
    const struct database database = {fleet->config->dsn, &db_postgres};
    return fleet->db || ((fleet->db = database_open(&fleet->connection, &database, NULL,
                                                    15 * CLOCK_SECOND, err)) &&
                         run_sql(fleet, "SET search_path = siphon_home", err) &&
                         run_sql(fleet, "SET timezone = 'UTC'", err) &&
                         run_sql(fleet, "SET idle_in_transaction_session_timeout = '30s'", err));
}

bool fleet_run(struct fleet *fleet, struct db_query query, struct err *err)
{
    return connect_fleet(fleet, err) && fleet->db->query(fleet->db, &query, err);
}

bool fleet_each(struct fleet *fleet, struct db_query query, db_row_fn *row, void *context,
                struct err *err)
{
    query.row = row;
    query.context = context;
    return fleet_run(fleet, query, err);
}

bool fleet_ask(struct fleet *fleet, struct arena *arena, struct db_query query, const char **cells,
               size_t count, struct err *err)
{
    return connect_fleet(fleet, err) && db_ask(fleet->db, arena, query, cells, count, err);
}

struct reader {
    void (*each)(void *context, const cJSON *);
    void *context;
};

static bool read_row(void *context, const struct str *cells, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct reader *reader = context;
    const cJSON *row = json_parse(&arena, cells[0]);
    if (row)
        reader->each(reader->context, row);
    return err_none(err);
}

static void collect(void *array, const cJSON *row)
{
    json_add_copy(array, NULL, row);
}

bool fleet_each_json(struct fleet *fleet, struct db_query query,
                     void (*each)(void *, const cJSON *), void *context, struct err *err)
{
    return fleet_each(fleet, query, read_row, &(struct reader){each, context}, err);
}

bool fleet_collect(struct fleet *fleet, struct db_query query, cJSON *array, struct err *err)
{
    return fleet_each_json(fleet, query, collect, array, err);
}

/* A connection that has been idle may have been lost meanwhile. */
bool fleet_begin(struct fleet *fleet, struct err *err)
{
    const char *begin = "BEGIN ISOLATION LEVEL READ COMMITTED";
    if (fleet->db && run_sql(fleet, begin, &(struct err){0}))
        return true;
    fleet_close(fleet);
    return run_sql(fleet, begin, err);
}

bool fleet_refused(const struct err *err)
{
    static const char *codes[] = {"home.request", "home.token", "home.certificate", "home.expired",
                                  "home.revoked"};
    return texts_have(&(text_list){codes, COUNT(codes)}, err->code);
}

bool fleet_end(struct fleet *fleet, bool ok, struct err *err)
{
    if (ok && run_sql(fleet, "COMMIT", err))
        return true;
    if (!fleet_refused(err) || !run_sql(fleet, "ROLLBACK", &(struct err){0}))
        fleet_close(fleet);
    return false;
}

static bool define(struct fleet *fleet, struct arena *arena, bool has_schema, struct err *err)
{
    bool ok = has_schema || run_sql(fleet, "CREATE SCHEMA siphon_home", err);
    for (size_t i = 0; ok && i < COUNT(definition); i++)
        ok = run_sql(fleet, definition[i], err);
    return ok && fleet_run(fleet,
                           fleet_sql("INSERT INTO about VALUES ($1::integer, $2)",
                                     arena_printf(arena, "%d", FLEET_FORMAT),
                                     fleet->authority.fingerprint),
                           err);
}

static bool extend(struct fleet *fleet, struct arena *arena, struct err *err)
{
    const char *found;
    if (!run_sql(fleet, LOCK_SCHEMA, err) ||
        !fleet_ask(fleet, arena,
                   (struct db_query){"SELECT 1 FROM pg_tables WHERE schemaname = 'siphon_home' AND "
                                     "tablename = 'orders'"},
                   &found, 1, err))
        return false;
    for (size_t i = 0; !found && i < COUNT(additions); i++)
        if (!run_sql(fleet, additions[i], err))
            return false;
    return true;
}

static bool check_about(struct fleet *fleet, struct arena *arena, enum fleet_use use,
                        struct err *err)
{
    const char *about[2];
    if (!fleet_ask(fleet, arena, (struct db_query){"SELECT format, authority FROM about"}, about, 2,
                   err))
        return false;
    if (about[0] && strtol(about[0], NULL, 10) > FLEET_FORMAT) {
        err_set(err, ERR_OPERATOR, "home.newer", "a newer Siphon has written home's tables");
        return err_hint(err, "Install that version here too.");
    }
    if (use == FLEET_TABLES || text_equal(about[1], fleet->authority.fingerprint))
        return true;
    err_set(err, ERR_OPERATOR, "home.authority",
            "the database belongs to a certificate authority that is not in %s",
            fleet->config->dir);
    return err_hint(err, "Copy that folder from the home that made it, or from its backup.");
}

static bool prepare(struct fleet *fleet, struct arena *arena, enum fleet_use use, struct err *err)
{
    const char *found[2];
    if ((use == FLEET_CREATE && !run_sql(fleet, LOCK_SCHEMA, err)) ||
        !fleet_ask(fleet, arena,
                   (struct db_query){"SELECT to_regclass('about'), to_regnamespace('siphon_home')"},
                   found, 2, err))
        return false;
    if (!found[0] && use != FLEET_CREATE) {
        err_set(err, ERR_OPERATOR, "home.uninitialised", "the database has no tables for home");
        return err_hint(err, "Run `siphon home init`, or correct `dsn`.");
    }
    if (use != FLEET_TABLES && (!found[0] || authority_exists(fleet->config)) &&
        !authority_open(arena, fleet, err))
        return false;
    return (found[0] ? check_about(fleet, arena, use, err) : define(fleet, arena, found[1], err)) &&
           extend(fleet, arena, err);
}

static void close_fleet(void *fleet)
{
    fleet_close(fleet);
}

struct fleet *fleet_open(struct arena *arena, const struct home_config *config, enum fleet_use use,
                         struct err *err)
{
    struct fleet *fleet = arena_own(arena, arena_alloc(arena, sizeof *fleet), close_fleet);
    fleet->config = config;
    if (fleet_end(fleet, fleet_begin(fleet, err) && prepare(fleet, arena, use, err), err))
        return fleet;
    if (text_equal(err->code, "postgres.permission"))
        err_set_hint(err, "Home's user needs CONNECT on the database, and CREATE on it or to own "
                          "the schema siphon_home.");
    return NULL;
}
