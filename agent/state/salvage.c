#include "agent/state/salvage.h"

#include "agent/state/baseline.h"
#include "agent/state/event.h"
#include "agent/state/records.h"
#include "platform/base/log.h"

/* False with `err` untouched if it is damaged. The run then has at least its sequence number. */
static bool is_whole(const struct job *given, uint64_t sequence, struct run *run, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(given, &arena);
    struct err failure = {0};
    struct run_record record;
    if (queue_next(given, &(struct run){.sequence = sequence - 1}, run, &failure) &&
        queue_shape(&job, sequence, &(struct shape){0}, &failure))
        for (struct records *records = records_open(&arena, &job, run, 1, NULL);
             records_next_change(records, &record, &failure);)
            continue;
    run->sequence = sequence;
    if (!err_none(&failure) && failure.kind != ERR_CORRUPT)
        *err = failure;
    return err_none(&failure);
}

/* Its checkpoint is found by the sequence number, since the run's own entry may be what is damaged.
 * A file keeps its place, so that it does not overrule those that came after it. Anything else is
 * read from its start. */
static void rewind_source(const struct job *job, uint64_t sequence, struct delivery *delivery)
{
    for (struct key at = {0};;) {
        SCOPED(arena_free) struct arena arena = {0};
        struct checkpoint checkpoint;
        if (!document_next(&arena, job->store, job_key(job, TABLE_CHECKPOINT), &at,
                           checkpoint_layout, &checkpoint, store_failure(job->store)))
            break;
        if (checkpoint.sequence != sequence || !checkpoint.file_order)
            continue;
        checkpoint_save(job, key_last_number(&at),
                        &(struct checkpoint){.file_order = checkpoint.file_order});
        size_t place = 0;
        while (place < delivery->lost.len && delivery->lost.at[place] != key_last_number(&at))
            place++;
        if (place == delivery->lost.len)
            *list_add(job->arena, &delivery->lost) = key_last_number(&at);
    }
    checkpoint_save(job, checkpoint_key_of(job, ""), &(struct checkpoint){0});
}

/* Rejecting a later run would otherwise put the source back to where the damaged one left it. */
static void forget_in_later_runs(const struct job *job, uint64_t sequence)
{
    struct key at = key_and(job_key(job, TABLE_QUEUE), sequence);
    while (
        store_next(job->store, job_key(job, TABLE_QUEUE), &at, NULL, store_failure(job->store))) {
        SCOPED(arena_free) struct arena arena = {0};
        const struct job inner = job_within(job, &arena);
        struct run run;
        if (!queue_next(&inner, &(struct run){.sequence = key_last_number(&at) - 1}, &run,
                        &(struct err){0}) ||
            (run_is_part(&run) && run.before.sequence != sequence))
            continue;
        run.before = (struct checkpoint){.file_order = run.before.file_order};
        queue_save(job, &run);
    }
}

static bool discard(const struct job *job, struct run *run, struct err *err)
{
    struct delivery delivery;
    if (!delivery_load(job, &delivery, err))
        return false;
    log_warning("%s: a queued run was damaged, so it is discarded and its source is read again",
                job->resource->name);
    /* A part of it may have been sent. */
    delivery.doubts += run->id ? run->sent.plan != 0 : !destination_of(job->resource)->commit;
    run->id = run->id ? run->id : job_new_run_id(job, NULL);
    store_begin(job->store);
    rewind_source(job, run->sequence, &delivery);
    forget_in_later_runs(job, run->sequence);
    delivery_save(job, &delivery);
    if (run->stage == STAGE_HELD)
        baseline_reject_version(job, run->gate.version);
    event_put(job, event_new(job, "run.damaged", run->id));
    queue_remove(job, run, STATUS_REJECTED, &(struct counts){0});
    return store_commit(job->store, err);
}

/* Captured changes that follow a gap would show a part of a transaction, so they go too. */
bool salvage_queue(const struct job *job, struct err *err)
{
    bool any = false;
    for (struct key at = {0};
         err_none(err) && store_next(job->store, job_key(job, TABLE_QUEUE), &at, NULL, err);) {
        SCOPED(arena_free) struct arena arena = {0};
        const struct job inner = job_within(job, &arena);
        struct run run = {0};
        const bool goes = !is_whole(&inner, key_last_number(&at), &run, err) || (any && run.logged);
        if (goes && err_none(err))
            any |= discard(&inner, &run, err);
    }
    return any;
}

uint64_t salvage_count_lost(const struct job *job, const struct delivery *delivery)
{
    uint64_t count = 0;
    list_each (key, &delivery->lost) {
        struct checkpoint checkpoint;
        count += checkpoint_load(job, *key, &checkpoint, &(struct err){0}) && !checkpoint.digest;
    }
    return count;
}
