/* Health as metrics. */
#include "agent/status/status.h"

#include <math.h>

#include "platform/base/clock.h"
#include "platform/base/metrics.h"
#include "platform/base/version.h"

enum measure {
    LAST_SUCCESS,
    LAG,
    LAST_CHANGE,
    RUNS,
    RECORDS,
    QUEUED_AT,
    HELD_AT,
    SHAPE,
    FINDINGS,
    MEASURES
};

static const char *const measures[MEASURES][2] = {
    {"last_success_timestamp_seconds", "When the destination last matched the source."},
    {"lag_seconds", "How long ago that was."},
    {"last_change_timestamp_seconds", "When the source last had something new."},
    {"queued_runs", "Runs in the outbox."},
    {"queued_records", "Records in the outbox."},
    {"queued_since_timestamp_seconds", "When the oldest queued run was read."},
    {"held_since_timestamp_seconds", "When the held run was held."},
    {"shape_version", "The version of the baseline."},
    {"value_findings", "Findings that hold a run, or were loaded and still stand."},
};

static double seconds(int64_t time)
{
    return time ? (double)time / CLOCK_SECOND : NAN;
}

static const char *labels_of(struct metrics *page, const struct resource_status *status)
{
    const struct config_resource *resource = status->job->resource;
    return arena_printf(&page->arena, "%s,%s",
                        metrics_label(page, "connection", resource->connection),
                        metrics_label(page, "resource", resource->resource_key));
}

static double measure(const struct resource_status *status, enum measure which)
{
    const struct run *head = &status->queued.head;
    const double values[MEASURES] = {
        [LAST_SUCCESS] = seconds(status->health.last_success),
        [LAG] = status->lag < 0 ? NAN : (double)status->lag,
        [LAST_CHANGE] = seconds(status->health.last_change),
        [RUNS] = (double)status->queued.runs,
        [RECORDS] = (double)status->queued.records,
        [QUEUED_AT] = seconds(head->read_at),
        [HELD_AT] = seconds(run_is_held(head) ? head->held_at : 0),
        [SHAPE] = (double)status->version.number,
        [FINDINGS] = (double)(warning_count(&status->warnings, WARNING_VALUES_DRIFT) +
                              (head->stage == STAGE_HELD ? head->gate.findings : 0))};
    return values[which];
}

/* The site's own have no resource. A resource without any has a 0, with no code. */
static void add_warnings(struct metrics *page, const struct site_status *site)
{
    metrics_family(page, "resource_warnings", "1 for the code of each warning that stands.");
    list_each (warning, &site->warnings)
        metrics_sample(page, metrics_label(page, "code", warning->code), NULL, 1);
    list_each (status, &site->resources) {
        if (!status->warnings.len)
            metrics_sample(page, labels_of(page, status), NULL, 0);
        list_each (warning, &status->warnings)
            metrics_sample(page, labels_of(page, status),
                           metrics_label(page, "code", warning->code), 1);
    }
}

static void add_resources(struct metrics *page, const struct site_status *site)
{
    metrics_family(page, "resource_state", "1 for the state that the resource is in.");
    list_each (status, &site->resources)
        for (enum condition each = 0; each <= CONDITION_FAILING; each++)
            metrics_sample(page, labels_of(page, status),
                           metrics_label(page, "state", status_condition_names[each]),
                           each == status->condition);
    metrics_family(page, "resource_error",
                   "1 for the code of the error that the resource fails with.");
    list_each (status, &site->resources)
        if (health_failure(&status->health))
            metrics_sample(page, labels_of(page, status),
                           metrics_label(page, "code", health_failure(&status->health)->code), 1);
    for (enum measure which = 0; which < MEASURES; which++) {
        metrics_family(page, arena_printf(&page->arena, "resource_%s", measures[which][0]),
                       measures[which][1]);
        list_each (status, &site->resources)
            metrics_sample(page, labels_of(page, status), NULL, measure(status, which));
    }
}

void status_metrics(const struct site_status *site, struct buf *out)
{
    struct metrics page = {.out = out};
    const struct channel *home = &site->channels[CHANNEL_HOME];
    metrics_family(&page, "info", "This agent.");
    metrics_sample(&page, metrics_label(&page, "site", site->config->site),
                   metrics_label(&page, "version", SIPHON_VERSION), 1);
    metrics_gauge(&page, "serving", "1 while the service runs.", site->serving);
    metrics_gauge(&page, "outbox_bytes", "The size of all queued runs.",
                  (double)site->outbox_bytes);
    metrics_gauge(&page, "outbox_max_bytes", "Where reading stops.",
                  (double)site->config->outbox_size);
    metrics_gauge(&page, "disk_free_bytes", "On the disk that holds the state.",
                  (double)site->free_bytes);
    metrics_gauge(&page, "certificate_expiry_timestamp_seconds",
                  "When the certificate for home expires.", seconds(site->cert.until));
    metrics_gauge(&page, "clock_skew_seconds", "How far this machine's clock is ahead of home's.",
                  home->last_contact && !site->config->home.offline ? home->skew : NAN);
    metrics_family(&page, "events_unsent", "Events that have yet to leave.");
    for (enum channel_kind kind = 0; kind < CHANNELS; kind++)
        if (channel_is_used(site->config, kind) && kind != CHANNEL_ALERTS)
            metrics_sample(&page, metrics_label(&page, "to", channel_names[kind]), NULL,
                           (double)site->unsent[kind]);
    metrics_gauge(&page, "alerts_failing", "1 while alerts cannot be sent.",
                  site->config->alerts.len
                      ? (double)(site->channels[CHANNEL_ALERTS].failure.code != NULL)
                      : NAN);
    if (site->streams.len)
        metrics_family(&page, "capture_wal_bytes",
                       "Of the source's log, that the slot kept when last asked.");
    list_each (stream, &site->streams)
        metrics_sample(&page, metrics_label(&page, "connection", stream->connection), NULL,
                       (double)stream->state.wal_bytes);
    add_resources(&page, site);
    add_warnings(&page, site);
    arena_free(&page.arena);
}
