#include "agent/capture/slot.h"

#include "agent/capture/server.h"
#include "agent/capture/tables.h"
#include "agent/state/event.h"
#include "platform/base/log.h"

/* For the server to notice that an earlier reader is gone. */
#define RELEASE_PATIENCE (5 * CLOCK_SECOND)

bool slot_look(const struct job *job, struct db *db, const char *name, struct slot *slot,
               struct err *err)
{
    enum { PRESENT, ACTIVE, LOST, FOREIGN, CONFIRMED, HELD, CELLS };
    const char *cells[CELLS];
    const struct db_query query = {
        "SELECT lsn - '0/0', active, restart_lsn IS NULL OR to_jsonb(s) ->> 'wal_status' = 'lost' "
        "OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL, "
        "(plugin, database) IS DISTINCT FROM ('pgoutput', current_database()), "
        "confirmed_flush_lsn - '0/0', greatest(lsn - restart_lsn, 0) "
        "FROM pg_current_wal_insert_lsn() AS lsn "
        "LEFT JOIN pg_replication_slots s ON slot_name = $1",
        &name, 1};
    if (!db_ask(db, job->arena, query, cells, CELLS, err))
        return false;
    *slot = (struct slot){.exists = cells[ACTIVE],
                          .active = text_equal(cells[ACTIVE], "t"),
                          .lost = cells[ACTIVE] && text_equal(cells[LOST], "t"),
                          .foreign = cells[ACTIVE] && text_equal(cells[FOREIGN], "t"),
                          .confirmed = server_number(cells[CONFIRMED]),
                          .held_bytes = server_number(cells[HELD]),
                          .present = server_number(cells[PRESENT])};
    return true;
}

bool slot_check(const struct job *job, struct db *db, const struct slot *slot, struct err *err)
{
    const char *most = NULL;
    const struct db_query full = {
        "SELECT most + 2 FROM CAST(current_setting('max_replication_slots') AS int) AS most "
        "WHERE most <= (SELECT count(*) FROM pg_replication_slots)"};
    if (slot->foreign) {
        err_set(err, ERR_OPERATOR, "capture.slot",
                "the slot %s is of another database, or not for pgoutput",
                job->resource->capture->slot);
        return err_hint(
            err, "If `dsn` has come to name another database, run `siphon capture drop` with the "
                 "old one first. Otherwise name another `slot`, which Siphon will make.");
    }
    if (slot->exists || !db_ask(db, job->arena, full, &most, 1, err) || !most)
        return err_none(err);
    err_set(err, ERR_OPERATOR, "capture.slot", "the server has no room for another slot");
    return err_hint(err,
                    "Have an administrator run this, and restart the server: "
                    "ALTER SYSTEM SET max_replication_slots = %s",
                    most);
}

static bool await_free(const struct job *job, struct db *db, const char *name, struct slot *slot,
                       struct err *err)
{
    for (int64_t end = clock_steady() + RELEASE_PATIENCE; clock_steady() < end; clock_sleep(50))
        if (!slot_look(job, db, name, slot, err) || !slot->active || slot->foreign)
            return err_none(err);
    err_set(err, ERR_RETRY, "capture.busy", "someone else is reading the slot %s", name);
    return err_hint(err,
                    "See pg_stat_replication. Each site and connection needs a `slot` of its own.");
}

/* `call` has an @ for the slot's name. */
static bool run(const struct job *job, const char *call, const char *name, struct err *err)
{
    return server_run(job, sql_fill(job->arena, call, db_quote_text(job->arena, name)),
                      db_lock_patience(job->resource->timeout), err);
}

static bool create(const struct job *job, const char *name, struct err *err)
{
    if (run(job, "SELECT pg_create_logical_replication_slot(@, 'pgoutput')", name, err))
        return true;
    return text_equal(err->code, "postgres.locked") &&
           err_hint(err, "A slot is made only once all open transactions have ended. Find the old "
                         "one in pg_stat_activity.");
}

bool slot_declare_gap(const struct job *job, struct stream_state *stream, const char *cause,
                      struct err *err)
{
    store_begin(job->store);
    journal_restart_all(job);
    if (stream->position) {
        struct event event = event_new(job, "capture.gap", NULL);
        json_add_text(event.data, "cause", cause);
        event_put(job, event);
        log_warning("%s: %s, so its tables are copied again", job->resource->connection, cause);
    }
    stream->position = stream->last_commit = stream->last_xid = 0;
    stream_save(job, stream);
    return store_commit(job->store, err);
}

/* NULL if there is none. A slot that is behind is in order: the server writes it down lazily. */
static const char *find_gap(const struct stream_state *was, const struct stream_state *now,
                            const struct slot *slot)
{
    if (!was->position || !text_equal(was->slot, now->slot))
        return "the slot is another";
    if (!text_equal(was->system, now->system))
        return "the server is another, as after a failover";
    if (!slot->exists || slot->lost)
        return slot->lost ? "the server has given up the slot's log" : "the slot is gone";
    if (was->publication_id != now->publication_id)
        return "the publication is another";
    if (slot->present < was->position)
        return "the server has gone back to an earlier time";
    return slot->confirmed > was->position
               ? "the slot has been read past this state, as after a restore"
               : NULL;
}

/* The gap is stored first, and the new position last, so a kill in between only repeats this. The
 * log from before a publication was made cannot be read by it. */
bool slot_prepare(const struct job *job, struct db *db, const char *system, uint64_t publication_id,
                  struct stream_state *stream, struct slot *slot, struct err *err)
{
    const struct config_capture *capture = job->resource->capture;
    const struct stream_state was = *stream;
    const char *name = capture->slot;
    if (!await_free(job, db, name, slot, err) || !slot_check(job, db, slot, err))
        return false;
    stream->system = system;
    stream->slot = name;
    stream->publication = capture->publication;
    stream->publication_id = publication_id;
    stream->made_slot =
        !slot->exists || !capture->names_slot || (was.made_slot && text_equal(was.slot, name));
    const char *cause = find_gap(&was, stream, slot);
    if (!cause)
        return true;
    uint64_t present;
    if (!slot_declare_gap(job, stream, cause, err) ||
        (slot->lost && !run(job, "SELECT pg_drop_replication_slot(@)", name, err)) ||
        !(slot->exists && !slot->lost
              ? server_present(job, db, &present, err) &&
                    run(job,
                        arena_printf(job->arena, "SELECT pg_replication_slot_advance(@, '%X/%X')",
                                     (unsigned)(present >> 32), (unsigned)present),
                        name, err)
              : create(job, name, err)) ||
        !slot_look(job, db, name, slot, err))
        return false;
    stream->position = slot->confirmed;
    store_begin(job->store);
    stream_save(job, stream);
    return store_commit(job->store, err);
}

bool slot_remove(const struct job *job, struct db *db, const struct stream_state *stream,
                 text_list *said, struct err *err)
{
    struct arena *arena = job->arena;
    struct slot slot = {0};
    bool dropped;
    if (!await_free(job, db, stream->slot, &slot, err))
        return false;
    const bool ours = slot.exists && !slot.foreign && stream->made_slot;
    if (!tables_unpublish(job, db, stream->publication, stream->slot, &dropped, err) ||
        (ours && !run(job, "SELECT pg_drop_replication_slot(@)", stream->slot, err)))
        return false;
    if (slot.exists)
        texts_add(
            arena, said,
            sql_fill(
                arena,
                ours ? "Dropped the slot @."
                     : "Left the slot @, which is not Siphon's in this database. It keeps the log "
                       "until someone runs: SELECT pg_drop_replication_slot('@')",
                stream->slot));
    if (dropped)
        texts_add(arena, said, sql_fill(arena, "Dropped the publication @.", stream->publication));
    return true;
}
