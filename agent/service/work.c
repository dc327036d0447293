/* What the service's child does for a resource, and what it says of that. A run that changed
 * nothing, a failure that is not new, and a run that was held before are not logged, and of a
 * captured table's runs only the first in a minute. */
#include "agent/service/task.h"

#include "agent/compare/compare.h"
#include "agent/orders/orders.h"
#include "agent/review/held.h"
#include "agent/state/health.h"
#include "agent/state/history.h"
#include "agent/sync/discover.h"
#include "agent/sync/sync.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"

static void log_held(const struct job *job, int64_t since)
{
    SCOPED(buf_free) struct buf report = {0};
    struct held held;
    struct err err = {0};
    if (queue_head(job, &held.run, &err) && held.run.held_at >= since &&
        held_load(job, &held, &err) && held.run.id)
        held_write(job, &held, true, false, &report);
    log_report(buf_str(&report));
}

static void log_outcomes(const struct job *job, const outcome_list *outcomes,
                         const struct health *before, int64_t since)
{
    list_each (outcome, outcomes) {
        const struct failure *failure = &outcome->failure;
        if (outcome->status == STATUS_DELIVERED &&
            !(job->resource->captured &&
              since / CLOCK_MINUTE == before->last_change / CLOCK_MINUTE))
            log_note("%s", job_describe(job, outcome));
        if (outcome->status == STATUS_HELD)
            log_held(job, since);
        if (failure->code && !text_equal(failure->code, before->read.code) &&
            !text_equal(failure->code, before->delivery.code))
            log_failure(job->resource->name, failure->code, failure->message, failure->hint);
    }
}

static void update_health(const struct job *job, const struct health_news *news,
                          const struct outcome *outcome)
{
    struct err err = {0};
    store_begin(job->store);
    if (outcome)
        history_add(job, outcome);
    health_update(job, news, clock_now());
    if (!store_commit(job->store, &err))
        log_failure(job->resource->name, err.code, err.message, err.hint);
}

static int64_t compare_if_at_rest(const struct job *job, outcome_list *outcomes)
{
    struct health health;
    struct run head;
    struct err err = {0};
    const bool at_rest = job->resource->compare_every && health_load(job, &health, &err) &&
                         !health_failure(&health) && queue_head(job, &head, &err) && !head.id;
    return at_rest ? compare_watch(job, outcomes) : 0;
}

void work_on_resource(const struct job *job, enum work work, struct report *report)
{
    const int64_t began = clock_now(), stale_after = job->resource->stale_after;
    struct health before = {0}, after = {0};
    struct err err = {0};
    struct run head = {0};
    outcome_list outcomes = {0};
    bool known = health_load(job, &before, &err);
    if (work == WORK_WHOLE)
        outcomes = sync_resource(job, false);
    else if (!known || !queue_head(job, &head, &err) || head.id || before.delivery.code)
        outcomes = sync_resume(job);
    else if (stale_after)
        update_health(job, &(struct health_news){0}, NULL);
    outcomes = orders_attend(job, outcomes, NULL);
    const int64_t compare_in = compare_if_at_rest(job, &outcomes);
    log_outcomes(job, &outcomes, &before, began);

    (void)health_load(job, &after, &err);
    bool failed = false;
    list_each (outcome, &outcomes) {
        failed |= outcome->failure.code != NULL;
        report->stuck |= outcome->status == STATUS_HELD || outcome->status == STATUS_QUEUED;
        if (outcome->failure.retry_after > report->retry_after)
            report->retry_after = outcome->failure.retry_after;
    }
    if (health_failure(&before) && !health_failure(&after) && !failed)
        log_note("%s: recovered", job->resource->name);
    report->failed[WORK_PART] = after.delivery.code;
    report->failed[work] |= failed && (after.read.code || !after.delivery.code);
    if (stale_after && after.last_change && !after.stale_reported) {
        int64_t left = after.last_change + stale_after - clock_now();
        report->again_in[WORK_PART] = CLOCK_SECOND + (left > 0 ? left : 0);
    }
    if (compare_in && (!report->again_in[WORK_PART] || compare_in < report->again_in[WORK_PART]))
        report->again_in[WORK_PART] = compare_in;
}

/* The part only tells the service what another process may have found. */
void work_on_listing(const struct job *job, enum work work, struct report *report, struct buf *text)
{
    struct health before = {0};
    struct found found;
    struct err err = {0};
    (void)health_load(job, &before, &(struct err){0});
    report->failed[work] =
        work == WORK_WHOLE ? !discover(job, &found, &err) : !found_load(job, &found, &err);
    if (!err_none(&err) && !text_equal(err.code, before.read.code))
        log_failure(job->resource->name, err.code, err.message, err.hint);
    if (work == WORK_WHOLE && err_none(&err) && before.read.code)
        log_note("%s: recovered", job->resource->name);
    cJSON *object = json_object(job->arena);
    json_pack(object, found_layout, &found);
    if (found.tables.len)
        json_write(object, text);
}

void work_record_failure(const struct job *job, enum work work, const struct err *err)
{
    const struct outcome outcome = job_failed(job, err);
    struct health_news news = {.run_id = outcome.run_id};
    *(work == WORK_WHOLE ? &news.read : &news.delivery) = &outcome.failure;
    log_failure(job->resource->name, err->code, err->message, err->hint);
    update_health(job, &news, &outcome);
}
