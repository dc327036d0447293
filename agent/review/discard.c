#include "agent/review/discard.h"

#include "agent/load/load.h"
#include "agent/state/baseline.h"
#include "agent/state/event.h"
#include "agent/state/health.h"
#include "agent/state/profiles.h"
#include "agent/state/warnings.h"
#include "platform/base/clock.h"

static bool is_reread_of(const struct run *run, const struct run *head)
{
    return run->checkpoint_key == head->checkpoint_key &&
           run->checkpoint.digest == head->checkpoint.digest;
}

/* Skipping takes the head, and later reads of the very same content. */
static bool choose(const struct job *job, bool skip, run_list *doomed, struct err *err)
{
    run_list queued = {0};
    *doomed = (run_list){0};
    if (!queue_list(job, &queued, err))
        return false;
    list_each (run, &queued)
        if (!skip || job->resource->captured || is_reread_of(run, queued.at))
            *list_add(job->arena, doomed) = *run;
    return true;
}

static void note_skipped(const struct job *job, const struct run *run)
{
    struct checkpoint checkpoint;
    if (checkpoint_load(job, run->checkpoint_key, &checkpoint, store_failure(job->store)) &&
        checkpoint.digest == run->checkpoint.digest) {
        checkpoint.skipped = true;
        checkpoint_save(job, run->checkpoint_key, &checkpoint);
    }
}

/* The key index no longer says what the receiver has, so each record is sent once more when it is
 * next read. */
static void doubt_receiver(const struct job *job, bool reload)
{
    struct delivery delivery;
    if (!delivery_load(job, &delivery, store_failure(job->store)))
        return;
    delivery.doubts++;
    delivery.reloads += reload;
    delivery_save(job, &delivery);
    warnings_update(job, NULL);
}

static void remove_runs(const struct job *job, const run_list *runs, bool skip)
{
    const struct run *head = runs->at;
    if (head->gate.moved_baseline)
        baseline_undo(job);
    if (head->sent.plan)
        doubt_receiver(job, false);
    profiles_undo(job, head->sequence);
    baseline_reject_version(job, head->gate.version);
    for (size_t i = runs->len; i--;) {
        if (job->resource->captured) /* the log cannot be read again, so the table is */
            runs->at[i].before.position = NULL;
        if (skip && !job->resource->captured)
            note_skipped(job, &runs->at[i]);
        else
            checkpoint_save(job, runs->at[i].checkpoint_key, &runs->at[i].before);
    }
    list_each (run, runs) {
        struct counts counts = run_outcome(run).counts;
        queue_remove(job, run, skip ? STATUS_SKIPPED : STATUS_REJECTED, &counts);
    }
    struct event event = event_new(job, "drift.rejected", head->id);
    json_add_count(event.data, "runs", runs->len);
    json_add_flag(event.data, "skipped", skip);
    event_put(job, event);
    health_update(job, &(struct health_news){.delivery = &(struct failure){0}}, clock_now());
}

/* Takes both locks into `locked`'s arena, and makes sure that what goes is what was agreed to. */
static bool agree(const struct job *job, const struct job *locked, bool skip,
                  const struct consent *consent, run_list *doomed, struct err *err)
{
    run_list shown;
    if (!choose(job, skip, &shown, err) ||
        (shown.len && !consent->ask(consent->context, job, &shown, err)) ||
        !job_lock(locked, JOB_READING, err) || !job_lock(locked, JOB_DELIVERY, err) ||
        !choose(job, skip, doomed, err))
        return false;
    if (doomed->len == shown.len && (!shown.len || text_equal(doomed->at->id, shown.at->id)))
        return true;
    err_set(err, ERR_RETRY, "queue.changed",
            "the queue changed in the meantime, so nothing was discarded");
    return err_hint(err, "Look at `siphon status`, and run the command again.");
}

bool discard_queued(const struct job *job, bool skip, const struct consent *consent,
                    run_list *discarded, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job locked = job_within(job, &arena);
    if (!agree(job, &locked, skip, consent, discarded, err))
        return false;
    if (!discarded->len)
        return true;
    store_begin(job->store);
    remove_runs(job, discarded, skip);
    if (consent->note)
        consent->note(consent->context, job);
    return store_commit(job->store, err);
}

static bool find_foreign_run(const struct job *job, const char **run_id, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job inner = job_within(job, &arena);
    struct attempt attempt = {.job = &inner};
    bool ok = load_begin(&attempt, true, err);
    *run_id = ok && ledger_is_anothers(attempt.standing)
                  ? arena_text(job->arena, str_of(attempt.ledger.run_id))
                  : NULL;
    return ok;
}

bool discard_for_take_over(const struct job *job, const struct consent *consent, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job locked = job_within(job, &arena);
    if (!destination_of(job->resource)->begin) { /* no ledger says what it has */
        if (!job_lock(&locked, JOB_DELIVERY, err))
            return false;
        store_begin(job->store);
        doubt_receiver(job, true);
        return store_commit(job->store, err);
    }
    const char *foreign_run;
    if (!find_foreign_run(job, &foreign_run, err) || !foreign_run)
        return err_none(err);
    run_list doomed;
    struct delivery delivery;
    if (!agree(job, &locked, false, consent, &doomed, err) || !delivery_load(job, &delivery, err))
        return false;
    delivery.taken_over = foreign_run;
    delivery.reloads++;
    store_begin(job->store);
    if (doomed.len)
        remove_runs(job, &doomed, false);
    delivery_save(job, &delivery);
    return store_commit(job->store, err);
}
