#include "agent/state/history.h"

#include "agent/state/health.h"
#include "agent/state/queue.h"
#include "platform/base/clock.h"

/* Enough to catch up, and few enough to keep the transaction short. */
enum { PRUNE_AT_ONCE = 100 };

/* Runs are in order, so one that a wrong clock put in the future is as old as those behind it. */
static void prune(const struct job *job, int64_t now)
{
    struct key prefix = job_key(job, TABLE_HISTORY), at = {0};
    struct err *err = store_failure(job->store);
    int64_t before = health_horizon(job, now);
    uint64_t last = 0;
    for (int found = 0; found < PRUNE_AT_ONCE;) {
        SCOPED(arena_free) struct arena arena = {0};
        struct outcome old;
        if (!document_next(&arena, job->store, prefix, &at, outcome_layout, &old, err) ||
            (old.time >= before && old.time <= now))
            break;
        found += old.time < before;
        last = old.time < before ? key_last_number(&at) : last;
    }
    for (at = (struct key){0}; last;) {
        SCOPED(arena_free) struct arena arena = {0};
        struct outcome old;
        if (!document_next(&arena, job->store, prefix, &at, outcome_layout, &old, err) ||
            key_last_number(&at) > last)
            break;
        store_delete(job->store, at);
        store_delete(job->store, key_and(job_key(job, TABLE_REJECTS), old.sequence));
    }
}

/* The service would otherwise fill the history with runs that say the same. */
static bool repeats(const struct job *job, const struct outcome *outcome)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct outcome old;
    struct key at = {0};
    int alike = 0;
    while (job->config->unattended && !outcome->sequence && alike < 2 &&
           document_previous(&arena, job->store, job_key(job, TABLE_HISTORY), &at, outcome_layout,
                             &old, store_failure(job->store)) &&
           !old.sequence && text_equal(old.failure.code, outcome->failure.code))
        alike++;
    return alike == 2;
}

/* A stream brings several runs a second. Those of one minute share an entry, under the last id. */
static bool joins_last(const struct job *job, struct outcome *outcome)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct outcome last;
    if (!job->config->unattended || !job->resource->captured ||
        outcome->status != STATUS_DELIVERED ||
        !document_previous(&arena, job->store, job_key(job, TABLE_HISTORY), &(struct key){0},
                           outcome_layout, &last, store_failure(job->store)) ||
        last.status != STATUS_DELIVERED || last.counts.rejected ||
        last.time / CLOCK_MINUTE != outcome->time / CLOCK_MINUTE)
        return false;
    outcome->counts.read += last.counts.read;
    outcome->counts.written += last.counts.written;
    outcome->counts.deleted += last.counts.deleted;
    outcome->counts.cast_errors += last.counts.cast_errors;
    return true;
}

void history_add(const struct job *job, const struct outcome *given)
{
    struct outcome outcome = *given;
    struct key prefix = job_key(job, TABLE_HISTORY);
    prune(job, outcome.time);
    const uint64_t next = store_next_number(job->store, prefix);
    const bool replaces_last = repeats(job, &outcome) || joins_last(job, &outcome);
    document_put(job->store, key_and(prefix, next - replaces_last), outcome_layout, &outcome);
}

bool history_list(const struct job *job, uint64_t limit, outcome_list *outcomes, struct err *err)
{
    struct key prefix = job_key(job, TABLE_HISTORY), at = {0};
    if (limit && store_previous(job->store, prefix, &at, NULL, err))
        at = key_and(prefix, key_last_number(&at) > limit ? key_last_number(&at) - limit : 0);
    struct outcome outcome;
    while (err_none(err) &&
           document_next(job->arena, job->store, prefix, &at, outcome_layout, &outcome, err))
        if (outcome.run_id) /* or else it is damaged */
            *list_add(job->arena, outcomes) = outcome;
    return err_none(err) && queue_outcomes(job, outcomes, err);
}

bool history_rejects(const struct job *job, const struct outcome *run, history_reject_fn *take,
                     void *context, struct err *err)
{
    for (enum reject_stage stage = 0; stage < REJECT_STAGES && run->sequence && err_none(err);
         stage++) {
        SCOPED(arena_free) struct arena arena = {0};
        struct spool_reader *spool =
            spool_read(&arena, job->store, rejects_key(job->resource->name, run->sequence, stage));
        for (struct reject reject; rejects_next(spool, &reject, err);)
            if (!take(context, run, &reject))
                return true;
    }
    return err_none(err);
}
