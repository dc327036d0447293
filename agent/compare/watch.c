/* `compareEvery`. A busy source always differs a little from its table, so a record that has
 * changed counts only if the sync that follows does not bring it. */
#include "agent/capture/capture.h"
#include "agent/compare/verdicts.h"
#include "agent/state/warnings.h"
#include "agent/sync/sync.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "storage/sorter.h"

struct watch {
    const struct job *job;
    struct tally tally;
    struct sorter *unread; /* each id, with the digest that was last delivered under it */
    uint64_t count;
};

static bool find(struct watch *watch, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf item = {0};
    const struct job *job = watch->job, locked = job_within(job, &arena);
    struct verdicts *verdicts = verdicts_open(job);
    struct delivery delivery;
    if (!job_lock(&locked, JOB_DELIVERY, err) || !delivery_load(job, &delivery, err))
        return false;
    delivery.compared_at = clock_now(); /* first, so that a crash does not lead to the next */
    if (!warnings_save_delivery(job, &delivery, err) ||
        !compare_collect(job, verdicts, &watch->tally, err))
        return false;
    for (struct verdict verdict;
         verdicts_next(verdicts, delivery.done.serial, &watch->tally, &verdict, err);
         item.len = 0) {
        buf_add(&item, (struct str){verdict.difference.id.at, verdict.difference.id.len + 1});
        buf_u64(&item, verdict.entry.id ? verdict.entry.loaded | 1 : 0);
        if (verdict.unread && !sorter_add(watch->unread, verdict.hash, buf_str(&item), err))
            return false;
    }
    watch->count = tally_differences(&watch->tally) - watch->tally.unread;
    return err_none(err);
}

/* Returns whether all that the source had to give was delivered. */
static bool catch_up(const struct job *job, outcome_list *outcomes)
{
    uint64_t reached;
    bool delivered =
        !job->resource->captured ||
        capture_catch_up(
            resources_streams(job->arena, job->config, job->store, job->resource->name).at,
            &reached, &(struct err){0});
    const outcome_list more = sync_resource(job, false);
    outcomes_add(job->arena, outcomes, more);
    list_each (outcome, &more)
        delivered &= outcome->status == STATUS_DELIVERED || outcome->status == STATUS_UNCHANGED;
    return delivered;
}

static bool count_missed(struct watch *watch, uint64_t generation, struct err *err)
{
    const struct job *job = watch->job;
    struct keyindex *index = keyindex_open(
        job->arena, job->store, &(struct keyindex_update){job->resource->name, generation}, err);
    struct keyindex_entry entry;
    for (struct sorter_item item; index && sorter_next(watch->unread, &item, err);) {
        const char *id = str_take(&item.payload, strlen(item.payload.at) + 1).at;
        if (!keyindex_look(index, item.key, id, &entry, err))
            return false;
        watch->count += str_take_u64(&item.payload) == (entry.id ? entry.loaded | 1 : 0);
    }
    return err_none(err);
}

/* A comparison that could not judge every row leaves an earlier warning standing. */
static bool conclude(struct watch *watch, bool found, bool caught_up, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = job_within(watch->job, &arena);
    struct delivery delivery;
    if (!job_lock(&job, JOB_DELIVERY, err) || !delivery_load(&job, &delivery, err) ||
        (caught_up && !count_missed(watch, delivery.done.serial, err)))
        return false;
    warning_set(&arena, &delivery.warnings, WARNING_ROWS_UNCOMPARED, !found, NULL);
    if (found && (caught_up || watch->count))
        warning_set(&arena, &delivery.warnings, WARNING_ROWS_DIFFER, watch->count,
                    &watch->tally.columns);
    return warnings_save_delivery(&job, &delivery, err);
}

static int64_t period(const struct job *job, bool failed)
{
    return failed && job->resource->compare_every > CLOCK_DAY ? CLOCK_DAY
                                                              : job->resource->compare_every;
}

int64_t compare_watch(const struct job *job, outcome_list *outcomes)
{
    struct watch watch = {job};
    struct delivery delivery;
    struct err err = {0};
    if (!job->resource->compare_every || !delivery_load(job, &delivery, &err) ||
        !delivery.done.run_id)
        return 0;
    const int64_t age = clock_now() - delivery.compared_at; /* below 0 if the clock was set back */
    const int64_t left =
        period(job, warning_find(&delivery.warnings, WARNING_ROWS_UNCOMPARED)) - age;
    if (age >= 0 && left > 0)
        return left + 1;
    watch.unread = sorter_open(job->arena, store_folder(job->store), SORTER_MEMORY);
    const bool found = find(&watch, &err);
    if (!found)
        log_failure(job->resource->name, err.code, err.message, err.hint);
    err = (struct err){0};
    if (!conclude(&watch, found,
                  found && !watch.tally.waiting && (!watch.tally.unread || catch_up(job, outcomes)),
                  &err))
        log_failure(job->resource->name, err.code, err.message, err.hint);
    return period(job, !found);
}
