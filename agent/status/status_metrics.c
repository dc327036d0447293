/* Health in Prometheus's text format. Every metric is a gauge. */
#include "agent/status/status.h"

#include <math.h>

#include "platform/base/clock.h"
#include "platform/base/text.h"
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

struct page {
    struct arena arena;
    struct buf *out;
    const char *name;
};

static double seconds(int64_t time)
{
    return time ? (double)time / CLOCK_SECOND : NAN;
}

static const char *label(struct page *page, const char *name, const char *value)
{
    SCOPED(buf_free) struct buf escaped = {0};
    for (const char *c = text_safe(&page->arena, str_of(value)); *c; c++)
        buf_printf(&escaped, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    return arena_printf(&page->arena, "%s=\"%s\"", name, buf_text(&escaped));
}

static void family(struct page *page, const char *name, const char *help)
{
    page->name = name;
    buf_printf(page->out, "# HELP siphon_%s %s\n# TYPE siphon_%s gauge\n", name, help, name);
}

/* What is not a number is left out. */
static void sample(struct page *page, const char *labels, const char *more, double value)
{
    if (isnan(value))
        return;
    buf_printf(page->out, "siphon_%s", page->name);
    if (labels)
        buf_printf(page->out, "{%s%s%s}", labels, more ? "," : "", more ? more : "");
    buf_printf(page->out, " %.15g\n", value);
}

static void gauge(struct page *page, const char *name, const char *help, double value)
{
    family(page, name, help);
    sample(page, NULL, NULL, value);
}

static const char *labels_of(struct page *page, const struct resource_status *status)
{
    const struct config_resource *resource = status->job->resource;
    return arena_printf(&page->arena, "%s,%s", label(page, "connection", resource->connection),
                        label(page, "resource", resource->resource_key));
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
static void add_warnings(struct page *page, const struct site_status *site)
{
    family(page, "resource_warnings", "1 for the code of each warning that stands.");
    list_each (warning, &site->warnings)
        sample(page, label(page, "code", warning->code), NULL, 1);
    list_each (status, &site->resources) {
        if (!status->warnings.len)
            sample(page, labels_of(page, status), NULL, 0);
        list_each (warning, &status->warnings)
            sample(page, labels_of(page, status), label(page, "code", warning->code), 1);
    }
}

static void add_resources(struct page *page, const struct site_status *site)
{
    family(page, "resource_state", "1 for the state that the resource is in.");
    list_each (status, &site->resources)
        for (enum condition each = 0; each <= CONDITION_FAILING; each++)
            sample(page, labels_of(page, status),
                   label(page, "state", status_condition_names[each]), each == status->condition);
    family(page, "resource_error", "1 for the code of the error that the resource fails with.");
    list_each (status, &site->resources)
        if (health_failure(&status->health))
            sample(page, labels_of(page, status),
                   label(page, "code", health_failure(&status->health)->code), 1);
    for (enum measure which = 0; which < MEASURES; which++) {
        family(page, arena_printf(&page->arena, "resource_%s", measures[which][0]),
               measures[which][1]);
        list_each (status, &site->resources)
            sample(page, labels_of(page, status), NULL, measure(status, which));
    }
}

void status_metrics(const struct site_status *site, struct buf *out)
{
    struct page page = {.out = out};
    const struct channel *home = &site->channels[CHANNEL_HOME];
    family(&page, "info", "This agent.");
    sample(&page, label(&page, "site", site->config->site), label(&page, "version", SIPHON_VERSION),
           1);
    gauge(&page, "serving", "1 while the service runs.", site->serving);
    gauge(&page, "outbox_bytes", "The size of all queued runs.", (double)site->outbox_bytes);
    gauge(&page, "outbox_max_bytes", "Where reading stops.", (double)site->config->outbox_size);
    gauge(&page, "disk_free_bytes", "On the disk that holds the state.", (double)site->free_bytes);
    gauge(&page, "certificate_expiry_timestamp_seconds", "When the certificate for home expires.",
          seconds(site->cert.until));
    gauge(&page, "clock_skew_seconds", "How far this machine's clock is ahead of home's.",
          home->last_contact && !site->config->home.offline ? home->skew : NAN);
    family(&page, "events_unsent", "Events that have yet to leave.");
    for (enum channel_kind kind = 0; kind < CHANNELS; kind++)
        if (channel_is_used(site->config, kind))
            sample(&page, label(&page, "to", channel_names[kind]), NULL,
                   (double)site->unsent[kind]);
    add_resources(&page, site);
    add_warnings(&page, site);
    arena_free(&page.arena);
}
