#include "agent/sync/sync.h"

#include "agent/capture/capture.h"
#include "agent/extract/extract.h"
#include "agent/load/rebuild.h"
#include "agent/state/channel.h"
#include "agent/state/health.h"
#include "agent/state/history.h"
#include "agent/state/salvage.h"
#include "agent/state/warnings.h"
#include "agent/sync/deliver.h"
#include "platform/base/clock.h"

static struct deliveries deliver_locked(const struct job *job)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job locked = job_within(job, &arena);
    struct deliveries deliveries = {0};
    struct err err = {0};
    if (job_lock(&locked, JOB_DELIVERY, &err))
        return deliver(job);
    *list_add(job->arena, &deliveries.outcomes) = job_failed(job, &err);
    deliveries.failure = deliveries.outcomes.at[0].failure;
    return deliveries;
}

static bool salvage(const struct job *job, const struct extraction *extraction,
                    const struct deliveries *deliveries)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job locked = job_within(job, &arena);
    struct err err = {0};
    bool damaged = text_equal(deliveries->failure.code, "state.damaged");
    list_each (outcome, &extraction->failures)
        damaged |= text_equal(outcome->failure.code, "state.damaged");
    return damaged && job_lock(&locked, JOB_READING, &err) &&
           job_lock(&locked, JOB_DELIVERY, &err) && salvage_queue(&locked, &err);
}

/* Queued runs enter the history when they leave the queue; the others enter it here. */
static void record(const struct job *job, outcome_list *outcomes, struct health_news *news,
                   const warning_list *read)
{
    struct err err = {0};
    news->caught_up = true;
    store_begin(job->store);
    list_each (outcome, outcomes) {
        news->caught_up &=
            outcome->status == STATUS_DELIVERED || outcome->status == STATUS_UNCHANGED;
        if (outcome->failure.code || !news->run_id)
            news->run_id = outcome->run_id;
        if (!outcome->sequence)
            history_add(job, outcome);
    }
    health_update(job, news, clock_now());
    warnings_update(job, read);
    channel_prune(job->store, job->config, health_horizon(job, clock_now()));
    if (!store_commit(job->store, &err) && news->caught_up)
        *list_add(job->arena, outcomes) = job_failed(job, &err);
}

/* Which rows a new mapping has missed is known only once the source has given all that it can. */
static void watch_mapping(const struct job *job, struct deliveries *deliveries,
                          outcome_list *outcomes)
{
    struct err err = {0};
    list_each (outcome, outcomes)
        if (outcome->status != STATUS_DELIVERED)
            return;
    if (!rebuild_watch(job, &err))
        deliveries->failure = (*list_add(job->arena, outcomes) = job_failed(job, &err)).failure;
}

static outcome_list run(const struct job *job, bool reads, uint64_t full)
{
    outcome_list outcomes = {0};
    struct extraction extraction = {0};
    struct deliveries deliveries;
    struct health_news news = {.delivery = &deliveries.failure};

    /* Another round reads the source for a reload or a damaged run, into the room that delivering
     * has made, or for the changes that have waited behind the queue. */
    for (bool again = true, reloaded = false, rewound = false; again;) {
        if (reads)
            extraction = extract(job, full);
        news.changed |= extraction.changed;
        deliveries = deliver_locked(job);
        bool reload = deliveries.reload_due && !reloaded;
        bool behind = deliveries.delivered && (extraction.put_off || !reads) &&
                      capture_is_behind(job, extraction.put_off);
        bool salvaged = !rewound && (rewound = salvage(job, &extraction, &deliveries));
        again = reload || behind || salvaged || (extraction.outbox_full && deliveries.delivered);
        reads |= reload || behind || salvaged;
        reloaded |= reload;
        list_each (outcome, &deliveries.outcomes)
            if (!again || outcome->status == STATUS_DELIVERED)
                *list_add(job->arena, &outcomes) = *outcome;
    }
    /* What has stopped both halves is said once. */
    const struct outcome last = outcomes.len ? outcomes.at[outcomes.len - 1] : (struct outcome){0};
    list_each (outcome, &extraction.failures)
        if (last.sequence || !text_equal(outcome->failure.message, last.failure.message))
            *list_add(job->arena, &outcomes) = *outcome;
    if (extraction.put_off && !outcomes.len)
        return outcomes;
    if (extraction.finished)
        watch_mapping(job, &deliveries, &outcomes);
    if (reads && !outcomes.len)
        *list_add(job->arena, &outcomes) = (struct outcome){
            .run_id = job_new_run_id(job, NULL), .status = STATUS_UNCHANGED, .time = clock_now()};
    const struct failure none = {0};
    if (reads && !extraction.put_off && !job->from) /* which shows only a part of the source */
        news.read = extraction.failures.len ? &extraction.failures.at[0].failure : &none;
    record(job, &outcomes, &news, extraction.finished ? &extraction.warnings : NULL);
    return outcomes;
}

outcome_list sync_resource(const struct job *job, bool full)
{
    return run(job, true, full ? (uint64_t)clock_now() : 0);
}

outcome_list sync_resume(const struct job *job)
{
    return run(job, false, 0);
}
