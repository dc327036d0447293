#include "agent/compare/compare.h"

#include "agent/compare/fresh.h"
#include "agent/load/load.h"
#include "agent/state/warnings.h"
#include "agent/sync/sync.h"
#include "platform/base/log.h"

static bool collect(const struct job *job, struct verdicts *verdicts, struct tally *tally,
                    struct err *err)
{
    struct job copy;
    struct attempt attempt = {.job = &copy};
    struct fresh *fresh = fresh_read(job, &copy, verdicts, tally, err);
    if (!fresh || !load_begin(&attempt, true, err))
        return false;
    if (ledger_is_anothers(attempt.standing))
        return ledger_refuse(job, attempt.standing, &attempt.ledger, err);
    const struct load load =
        fresh_load(fresh, attempt.destination, &attempt.ledger, &attempt.mapping.columns);
    return destination_of(job->resource)
        ->compare(attempt.destination, &load, verdicts_add, verdicts, err);
}

bool compare_collect(const struct job *job, struct verdicts *verdicts, struct tally *tally,
                     struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job inner = job_within(job, &arena);
    *tally = (struct tally){0};
    const bool ok =
        queue_outcomes(job, &tally->queued, err) && collect(&inner, verdicts, tally, err);
    log_progress_end();
    if (!ok && tally->queued.len && tally->queued.at->status == STATUS_HELD)
        err_set_hint(err, "A run is held, perhaps for this. See `siphon drift show`.");
    return ok;
}

static bool end_warnings(const struct job *job, struct delivery *delivery, struct err *err)
{
    const size_t before = delivery->warnings.len;
    warning_set(job->arena, &delivery->warnings, WARNING_ROWS_DIFFER, 0, NULL);
    warning_set(job->arena, &delivery->warnings, WARNING_ROWS_UNCOMPARED, 0, NULL);
    return before == delivery->warnings.len || warnings_save_delivery(job, delivery, err);
}

/* An entry without digests stands for a row that has to be written. */
static bool correct(struct keyindex *index, const struct verdict *verdict, struct err *err)
{
    struct keyindex_entry entry;
    if (!keyindex_find(index, verdict->hash, verdict->difference.id.at, &entry, err))
        return false;
    if (!entry.id && verdict->difference.kind != DIFFERENCE_EXTRA)
        return true;
    if (!entry.id)
        entry = (struct keyindex_entry){verdict->hash, verdict->difference.id.at,
                                        .parent = KEYINDEX_STRAY};
    if (!verdict->unread)
        entry.raw = entry.loaded = 0;
    return keyindex_put(index, &entry, err);
}

static bool ask_for_reread(const struct job *job, struct delivery *delivery, struct keyindex *index,
                           struct err *err)
{
    delivery->rereads++;
    warning_set(job->arena, &delivery->warnings, WARNING_ROWS_UNCOMPARED, 0, NULL);
    return warnings_save_delivery(job, delivery, err) && (!index || keyindex_finish(index, err));
}

static bool compare(const struct job *job, bool repairs, struct tally *tally, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job locked = job_within(job, &arena);
    struct verdicts *verdicts = verdicts_open(job);
    struct keyindex *index = NULL;
    struct delivery delivery;
    if (!job_lock(&locked, JOB_DELIVERY, err) || !compare_collect(job, verdicts, tally, err) ||
        !delivery_load(job, &delivery, err))
        return false;
    const uint64_t generation = delivery.done.serial;
    repairs &= !tally->queued.len;
    if (repairs && generation &&
        !(index = keyindex_open(
              &arena, job->store,
              &(struct keyindex_update){job->resource->name, generation, generation}, err)))
        return false;
    for (struct verdict verdict; verdicts_next(verdicts, generation, tally, &verdict, err);)
        if (index && !correct(index, &verdict, err))
            return false;
    if (!err_none(err))
        return false;
    if (!tally_differences(tally))
        return tally->waiting || end_warnings(job, &delivery, err);
    return !repairs || ask_for_reread(job, &delivery, index, err);
}

bool compare_table(const struct job *job, struct tally *tally, struct err *err)
{
    return compare(job, false, tally, err);
}

static bool warn_of_unmended(const struct job *job, uint64_t rows, const text_list *columns,
                             struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job locked = job_within(job, &arena);
    struct delivery delivery;
    if (!job_lock(&locked, JOB_DELIVERY, err) || !delivery_load(job, &delivery, err))
        return false;
    warning_set(&arena, &delivery.warnings, WARNING_ROWS_DIFFER, rows, columns);
    return warnings_save_delivery(job, &delivery, err);
}

bool compare_repair(const struct job *job, struct tally *tally, outcome_list *outcomes,
                    struct err *err)
{
    struct run head;
    if (!queue_head(job, &head, err))
        return false;
    if (head.id)
        *outcomes = sync_resume(job);
    if (!compare(job, true, tally, err))
        return false;
    if (!tally_differences(tally) || tally->queued.len)
        return true;
    const outcome_list repairs = sync_resource(job, false);
    outcomes_add(job->arena, outcomes, repairs);
    list_each (outcome, &repairs)
        if (outcome->status != STATUS_DELIVERED && outcome->status != STATUS_UNCHANGED)
            return true;
    struct tally after;
    if (!compare(job, false, &after, err))
        return false;
    tally->unmended = tally_differences(&after) - after.unread;
    return !tally->unmended || warn_of_unmended(job, tally->unmended, &after.columns, err);
}
