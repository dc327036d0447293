/* A connection's stream, from connecting to its end. One process at a time has it. */
#include "agent/capture/join.h"
#include "agent/capture/receive.h"
#include "agent/capture/server.h"
#include "agent/capture/slot.h"
#include "agent/state/health.h"
#include "agent/state/history.h"
#include "agent/state/warnings.h"
#include "platform/base/log.h"
#include "platform/db/postgres_stream.h"

#define SURVEY_SPAN (5 * CLOCK_SECOND)

struct session {
    const struct job *job;
    void (*ring)(const char *resource); /* NULL if it ends at the present */
    struct db *db, *stream;
    struct stream_state state;
    struct tables tables;
    uint64_t present;
    bool started;
};

static bool survey(const struct job *job, struct db *db, struct tables *tables, struct err *err)
{
    const job_list resources =
        resources_select(job->arena, job->config, job->store, job->resource->connection);
    return tables_survey(job, db, &resources, tables, err);
}

bool capture_look(const struct job *job, struct slot *slot, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct db *db = server_connect(job, &arena, err);
    return db && slot_look(job, db, job->resource->capture->slot, slot, err);
}

/* `slot` is NULL if it could not be seen. */
static bool record(const struct job *job, const struct slot *slot, const struct err *failure,
                   struct err *err)
{
    const struct outcome failed = job_failed(job, failure);
    struct stream_state state;
    struct health before;
    warning_list warnings = {0};
    store_begin(job->store);
    if (slot && stream_load(job, &state, store_failure(job->store)) && state.system) {
        state.wal_bytes = slot->held_bytes;
        stream_save(job, &state);
    }
    if (slot && slot->held_bytes > job->resource->capture->wal_warning)
        warning_add(job->arena, &warnings, WARNING_CAPTURE_WAL, (slot->held_bytes >> 20) + 1, NULL);
    if (failed.failure.code)
        history_add(job, &failed);
    if (health_load(job, &before, store_failure(job->store)) && job->config->unattended &&
        !text_equal(before.read.code, failed.failure.code)) {
        if (failed.failure.code)
            log_failure(job->resource->name, failure->code, failure->message, failure->hint);
        else
            log_note("%s: recovered", job->resource->name);
    }
    health_update(job,
                  &(struct health_news){&failed.failure, &(struct failure){0},
                                        .caught_up = !failed.failure.code},
                  clock_now());
    warnings_update(job, slot ? &warnings : NULL);
    return store_commit(job->store, err);
}

static bool record_success(struct session *session, const struct job *job, struct err *err)
{
    struct slot slot;
    if (!slot_look(job, session->db, session->state.slot, &slot, err))
        return false;
    session->state.wal_bytes = slot.held_bytes;
    return record(job, &slot, &(struct err){0}, err);
}

/* One that was forgotten would keep the log for ever. */
static bool leave_old_slot(const struct job *job, struct db *db, const struct stream_state *state,
                           struct err *err)
{
    struct slot slot;
    if (!slot_remove(job, db, state, &(text_list){0}, err) ||
        !slot_look(job, db, state->slot, &slot, err) || !slot.exists ||
        text_equal(state->slot, job->resource->capture->slot))
        return err_none(err);
    err_set(err, ERR_OPERATOR, "capture.slot",
            "the earlier slot %s is still there, and is not Siphon's to drop", state->slot);
    return err_hint(err,
                    "Have it dropped: SELECT pg_drop_replication_slot('%s'). If someone else reads "
                    "it, run `siphon capture drop`.",
                    state->slot);
}

/* Nothing is made on a server that could not stream. */
static bool prepare(struct session *session, struct slot *slot, struct err *err)
{
    const struct job *job = session->job;
    const struct config_capture *capture = job->resource->capture;
    struct stream_state *state = &session->state;
    const char *system;
    if (!(session->db = server_connect(job, job->arena, err)) ||
        !server_check(job, session->db, err) ||
        !(session->stream = server_connect_stream(job, job->arena, err)) ||
        !postgres_stream_identify(session->stream, job->arena, &system, err) ||
        !stream_load(job, state, err))
        return false;
    const bool renamed = state->slot && !(text_equal(state->slot, capture->slot) &&
                                          text_equal(state->publication, capture->publication));
    if (renamed && !leave_old_slot(job, session->db, state, err))
        return false;
    /* It is made, then filled, and then seen as it is. */
    bool changed = true;
    for (int round = 1; changed; round++) {
        changed = false;
        if (!survey(job, session->db, &session->tables, err) ||
            (round < 3 && !tables_publish(job, &session->tables, &changed, err)))
            return false;
    }
    return slot_prepare(job, session->db, system, session->tables.publication.id, state, slot, err);
}

/* Whether the tables are still as the stream was started for. Rings again for what waits. */
static bool is_unchanged(struct session *session, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(session->job, &arena);
    struct tables tables;
    journal_list journals = {0};
    size_t changes = 0;
    bool published = false;
    if (!record_success(session, &job, err) || !survey(&job, session->db, &tables, err) ||
        tables.publication.id != session->state.publication_id ||
        !tables_publish(&job, &tables, &published, err) ||
        !join_begin(&(struct joining){&job, &tables}, false, &changes, err) ||
        !journal_list_all(&job, &journals, err))
        return false;
    list_each (journal, &journals)
        if (journal->state == JOURNAL_OPEN && journal->first < journal->end)
            session->ring(journal->resource);
    return !changes && !published;
}

/* False without an error if it is to be started again. */
static bool run_session(struct session *session, struct err *err)
{
    const struct job *job = session->job;
    struct joining joining = {job, &session->tables, session->ring};
    struct receiver *receiver;
    struct slot slot;
    size_t joined = 0;
    if (!prepare(session, &slot, err) || !join_begin(&joining, true, &(size_t){0}, err) ||
        !join_await(&joining, session->db, err) ||
        !server_present(job, session->db, &session->present, err) ||
        !(session->started = postgres_stream_start(session->stream, session->state.slot,
                                                   session->state.publication, err)) ||
        !(receiver = receiver_open(job, session->stream, &session->tables, &session->state,
                                   slot.confirmed, session->ring, err)) ||
        !receiver_run(receiver, session->present, 0, err) || !join_end(&joining, &joined, err))
        return false;
    if (session->ring && !joined && record_success(session, job, err))
        while (receiver_run(receiver, 0, clock_steady() + SURVEY_SPAN, err) &&
               is_unchanged(session, err))
            continue;
    if (!err_none(err))
        return false;
    postgres_stream_end(session->stream);
    return !session->ring && record_success(session, job, err);
}

/* The caller has the lock. */
static bool run(const struct job *given, void (*ring)(const char *), uint64_t *reached,
                struct err *err)
{
    for (bool done = false; !done && err_none(err);) {
        SCOPED(arena_free) struct arena arena = {0};
        const struct job job = job_within(given, &arena);
        struct session session = {.job = &job, .ring = ring};
        done = run_session(&session, err);
        /* It would never get past such a text. */
        if (session.started && text_equal(err->code, "postgres.encoding")) {
            *err = (struct err){0};
            (void)slot_declare_gap(&job, &session.state, "the log has a text that is no UTF-8",
                                   err);
        }
        *reached = session.present;
    }
    struct slot slot;
    if (!err_none(err))
        (void)record(given, capture_look(given, &slot, &(struct err){0}) ? &slot : NULL, err,
                     &(struct err){0});
    return err_none(err);
}

void capture_follow(const struct job *job, void (*ring)(const char *resource), struct err *err)
{
    uint64_t reached;
    if (job_lock(job, JOB_READING, err))
        (void)run(job, ring, &reached, err);
}

bool capture_catch_up(const struct job *given, uint64_t *reached, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(given, &arena);
    const int64_t deadline = clock_steady() + job.resource->timeout;
    for (*reached = 0; !job_try_lock(&job, JOB_READING); clock_sleep(20)) {
        SCOPED(arena_free) struct arena briefly = {0};
        const struct job inner = job_within(given, &briefly);
        struct stream_state state;
        if ((!*reached && !server_ask_present(&inner, reached, err)) ||
            !stream_load(&inner, &state, err))
            return false;
        if (state.position >= *reached && stream_is_fresh(&state))
            return true;
        if (clock_steady() > deadline) {
            err_set(err, ERR_RETRY, "run.busy",
                    "another Siphon process is still catching up with the log");
            return err_hint(err,
                            "Wait for it. `siphon capture status` shows how far it is behind.");
        }
    }
    return run(&job, NULL, reached, err);
}

bool capture_drop(const struct job *job, text_list *said, struct err *err)
{
    const struct config_capture *capture = job->resource->capture;
    struct stream_state state;
    if (store_exists(job->store) && !job_try_lock(job, JOB_READING)) {
        err_set(err, ERR_OPERATOR, "capture.busy", "Siphon is reading the stream of %s",
                job->resource->connection);
        return err_hint(err, "Remove `capture: log` and reload the service first, or stop it.");
    }
    if (!stream_load(job, &state, err))
        return false;
    if (capture) {
        const struct stream_state configured = {.slot = capture->slot,
                                                .publication = capture->publication,
                                                .made_slot = !capture->names_slot};
        struct db *db = server_connect(job, job->arena, err);
        if (!db || !slot_remove(job, db, state.slot ? &state : &configured, said, err))
            return false;
    } else if (state.slot) {
        texts_add(job->arena, said,
                  arena_printf(
                      job->arena,
                      "The connection is no longer configured. If its server is still there, run "
                      "on it: SELECT pg_drop_replication_slot('%s'); DROP PUBLICATION %s",
                      state.slot, db_quote(job->arena, state.publication)));
    }
    if (!state.slot)
        return true;
    store_begin(job->store);
    stream_forget(job);
    return store_commit(job->store, err);
}
