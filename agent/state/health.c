#include "agent/state/health.h"

#include "agent/state/event.h"
#include "platform/base/clock.h"

#define AT(member) offsetof(struct health, member)

static const struct json_layout health_layout[] = {
    {"lastSuccess", JSON_COUNT, AT(last_success)},
    {"lastChange", JSON_COUNT, AT(last_change)},
    {"failingSince", JSON_COUNT, AT(failing_since)},
    {"read", JSON_STRUCT, AT(read), failure_layout},
    {"delivery", JSON_STRUCT, AT(delivery), failure_layout},
    {"aged", JSON_COUNT, AT(aged)},
    {"lastReading", JSON_COUNT, AT(last_reading)},
    {"lastSound", JSON_COUNT, AT(last_sound)},
    {"staleReported", JSON_FLAG, AT(stale_reported)},
    {0},
};

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* What lies in the future happened under a wrong clock, after the last sound reading. */
bool health_load(const struct job *job, struct health *health, struct err *err)
{
    if (!document_get(job->arena, job->store, job_key(job, TABLE_HEALTH), health_layout, health,
                      err))
        return false;
    int64_t now = clock_now(),
            *times[] = {&health->last_success, &health->last_change, &health->failing_since};
    if (!health->aged)
        health->aged = health->last_reading = health->last_sound =
            health->last_success ? earlier(health->last_success, now) : now;
    for (size_t i = 0; i < COUNT(times); i++)
        if (*times[i] > now)
            *times[i] = earlier(health->last_sound, now);
    return true;
}

/* A step counts twice, so that `aged` catches up after a long stop. */
static void follow_clock(struct health *health, int64_t history, int64_t now)
{
    int64_t longest = history / 20 > CLOCK_HOUR ? history / 20 : CLOCK_HOUR;
    int64_t reached = earlier(now, health->aged + 2 * earlier(now - health->last_reading, longest));
    health->aged = reached > health->aged ? reached : health->aged;
    health->last_reading = now;
    if (health->aged == now)
        health->last_sound = now;
}

int64_t health_horizon(const struct job *job, int64_t now)
{
    struct health health;
    if (!health_load(job, &health, store_failure(job->store)))
        return 0;
    follow_clock(&health, job->config->history, now);
    return earlier(health.aged, now) - job->config->history;
}

const struct failure *health_failure(const struct health *health)
{
    return health->delivery.code ? &health->delivery : health->read.code ? &health->read : NULL;
}

bool health_is_stale(const struct health *health, const struct config_resource *resource,
                     int64_t now)
{
    return resource->stale_after && health->last_change &&
           now - health->last_change > resource->stale_after;
}

static void report_failing(const struct job *job, struct health *health, const char *run_id,
                           int64_t now)
{
    const struct failure *failure = health_failure(health);
    if (!failure == !health->failing_since)
        return;
    struct event event = event_new(job, failure ? "run.failed" : "run.recovered", run_id);
    if (failure)
        json_add_text(event.data, "code", failure->code);
    else
        json_add_time(event.data, "failingSince", health->failing_since);
    event_put(job, event);
    health->failing_since = failure ? now : 0;
}

static void report_stale(const struct job *job, struct health *health, int64_t now)
{
    bool stale = health_is_stale(health, job->resource, now);
    if (stale && !health->stale_reported) {
        struct event event = event_new(job, "source.stale", NULL);
        json_add_time(event.data, "lastChange", health->last_change);
        event_put(job, event);
    }
    health->stale_reported = stale;
}

void health_update(const struct job *job, const struct health_news *news, int64_t now)
{
    struct health health;
    if (!health_load(job, &health, store_failure(job->store)))
        return;
    follow_clock(&health, job->config->history, now);
    if (news->read)
        health.read = *news->read;
    if (news->delivery)
        health.delivery = *news->delivery;
    if (news->changed || (news->delivery && !health.last_change))
        health.last_change = now;
    if (news->caught_up && !health_failure(&health))
        health.last_success = now;
    report_failing(job, &health, news->run_id, now);
    report_stale(job, &health, now);
    document_put(job->store, job_key(job, TABLE_HEALTH), health_layout, &health);
}
