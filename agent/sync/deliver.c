#include "agent/sync/deliver.h"

#include "agent/gate/gate.h"
#include "agent/load/after.h"
#include "agent/load/load.h"
#include "agent/sync/batch.h"
#include "platform/base/log.h"
#include "platform/db/db.h"

enum { FIRST_PAUSE = 125, LONGEST_PAUSE = 2000 }; /* milliseconds */

static bool try_head(struct attempt *attempt, const struct batch_size *size, bool any_delivered,
                     struct err *err)
{
    const struct job *job = attempt->job;
    struct run head;
    if (!queue_head(job, &head, err) || (head.id && !gate_meet(job, &head, err)))
        return false;
    if (head.stage == STAGE_HELD || (!head.id && any_delivered))
        return true;
    if (head.id)
        *list_add(job->arena, &attempt->runs) = head;
    if (!load_begin(attempt, job->rehearsal, err))
        return false;
    if (attempt->standing == STANDING_CONFIRMED)
        return load_acknowledge(attempt, err);
    if (ledger_is_anothers(attempt->standing))
        return ledger_refuse(job, attempt->standing, &attempt->ledger, err);
    bool reload = attempt->standing == STANDING_RELOAD;
    if (reload && !load_ask_for_reload(attempt, err))
        return false;
    if (!head.id)
        return reload || load_nothing(attempt, err);

    /* An earlier state may have followed renames that this one knows nothing of. */
    bool heir = !attempt->model.delivery.done.run_id && attempt->ledger.run_id;
    bool alone = reload || job->rehearsal || !destination_of(job->resource)->commit;
    return examine_again(job, &head, heir, err) &&
           (alone || batch_gather(job, &attempt->model, size, &attempt->runs, err)) &&
           load_runs(attempt, err);
}

/* Returns whether the next run may go. After giving way to a table's readers it tries again, and
 * leaves them the table for most of the time. */
static bool deliver_head(const struct job *job, struct deliveries *deliveries,
                         struct batch_size *size, struct err *err)
{
    const int64_t deadline = clock_steady() + db_lock_patience(job->resource->timeout);
    for (int64_t pause = FIRST_PAUSE;; pause = pause < LONGEST_PAUSE ? 2 * pause : pause) {
        struct arena arena = {0};
        const struct job inner = job_within(job, &arena);
        struct attempt attempt = {.job = &inner};
        bool ok = try_head(&attempt, size, deliveries->delivered, err);
        bool again = !ok && err->kind == ERR_RETRY && attempt.destination &&
                     attempt.destination->gave_way && clock_steady() + pause < deadline;
        bool split = !ok && err->kind != ERR_RETRY && attempt.runs.len > 1;
        deliveries->reload_due |= attempt.reload_due;
        deliveries->delivered += attempt.delivered.len;
        list_each (outcome, &attempt.delivered)
            *list_add(job->arena, &deliveries->outcomes) = outcome_copy(job->arena, outcome);
        arena_free(&arena);
        if (ok || split)
            batch_note(size, ok);
        if (!again && !split)
            return attempt.acknowledged;
        *err = (struct err){0};
        clock_sleep(split ? 0 : pause);
    }
}

static void run_after(const struct job *job, struct deliveries *deliveries)
{
    struct err err = {0};
    if (after_run(job, &err))
        return;
    const struct outcome failed = *list_add(job->arena, &deliveries->outcomes) =
        job_failed(job, &err);
    if (!deliveries->failure.code)
        deliveries->failure = failed.failure;
}

struct deliveries deliver(const struct job *job)
{
    struct deliveries deliveries = {0};
    struct err err = {0};
    for (struct batch_size size = {0}; deliver_head(job, &deliveries, &size, &err);)
        continue;
    log_progress_end();

    size_t first = deliveries.outcomes.len;
    (void)queue_outcomes(job, &deliveries.outcomes, err_none(&err) ? &err : &(struct err){0});
    deliveries.failure = failure_of(job->arena, &err);
    if (first < deliveries.outcomes.len)
        deliveries.outcomes.at[first].failure = deliveries.failure;
    else if (deliveries.failure.code)
        *list_add(job->arena, &deliveries.outcomes) = job_failed(job, &err);
    if (deliveries.delivered || !deliveries.failure.code)
        run_after(job, &deliveries);
    return deliveries;
}
