/* The document that `status --json` prints, and that heartbeats and bundles carry. */
#include "agent/status/status.h"

#include <inttypes.h>

#include "agent/mapping/repair_report.h"
#include "agent/shape/report.h"
#include "platform/base/clock.h"
#include "platform/base/version.h"

static void add_error(cJSON *entry, const struct failure *failure, enum status_detail detail)
{
    if (!failure || !failure->code)
        json_add_text(entry, "error", NULL);
    else if (detail == STATUS_CODES)
        json_add_text(json_add_object(entry, "error"), "code", failure->code);
    else
        json_pack(json_add_object(entry, "error"), failure_layout, failure);
}

static void add_warnings(cJSON *entry, const warning_list *warnings)
{
    cJSON *list = json_add_array(entry, "warnings");
    list_each (warning, warnings)
        warning_json(json_add_object(list, NULL), warning);
}

/* Of all the changes in one heartbeat, which home takes up to 4 MiB of. */
enum { CHANGES_MOST = 2 << 20 };

static void add_queue(cJSON *entry, const struct resource_status *status, size_t *room)
{
    const struct run *head = &status->queued.head;
    cJSON *queued = json_add_object(entry, "queued");
    json_add_count(queued, "runs", status->queued.runs);
    json_add_count(queued, "records", status->queued.records);
    json_add_count(queued, "bytes", status->queued.bytes);
    json_add_time(queued, "since", head->read_at);
    if (!run_is_held(head)) {
        json_add_text(entry, "held", NULL);
        return;
    }
    cJSON *held = json_add_object(entry, "held");
    json_add_text(held, "runId", head->id);
    json_add_time(held, "since", head->held_at);
    json_add_text(held, "reason", run_reason(status->job->arena, head));
    size_t size = status->change ? strlen(json_line(status->job->arena, status->change)) : SIZE_MAX;
    if (size > *room)
        return;
    json_add_copy(held, "change", status->change);
    *room -= size;
}

static void add_resource(cJSON *entry, const struct resource_status *status,
                         enum status_detail detail, size_t *room)
{
    json_add_text(job_identify(status->job, entry), "state",
                  status_condition_names[status->condition]);
    json_add_text(entry, "connection", status->job->resource->connection);
    json_add_time(entry, "lastSuccess", status->health.last_success);
    json_add_time(entry, "lastChange", status->health.last_change);
    json_add_time(entry, "failingSince", status->health.failing_since);
    if (status->lag < 0)
        json_add_text(entry, "lagSeconds", NULL);
    else
        json_add_count(entry, "lagSeconds", (uint64_t)status->lag);
    add_error(entry, health_failure(&status->health), detail);
    add_warnings(entry, &status->warnings);
    add_queue(entry, status, room);
    if (status_tells_capture(status))
        journal_json(json_add_object(entry, "capture"), status->job, &status->journal);
    json_add_count(entry, "shapeVersion", status->version.number);
    json_add_time(entry, "shapeChangedAt", status->version.time);
    report_renames_json(entry, "followed", &status->followed);
    json_add_texts(entry, "overrides", &status->overrides);
    repairs_json(status->job->arena, entry, &status->repairs);
    if (detail == STATUS_FIELDS)
        report_shape_json(entry, &status->shape);
}

static void add_channel(cJSON *result, const struct site_status *site, enum channel_kind kind,
                        enum status_detail detail)
{
    const struct channel *channel = &site->channels[kind];
    const struct config_home *home = &site->config->home;
    if (!channel_is_used(site->config, kind)) {
        json_add_text(result, channel_names[kind], NULL);
        return;
    }
    cJSON *entry = json_add_object(result, channel_names[kind]);
    json_add_time(entry, "lastContact", channel->last_contact);
    if (kind != CHANNEL_ALERTS)
        json_add_count(entry, "unsentEvents", site->unsent[kind]);
    add_error(entry, &channel->failure, detail);
    if (kind != CHANNEL_HOME)
        return;
    json_add_flag(entry, "offline", home->offline);
    json_add_number(entry, "heartbeatSeconds", (double)home->heartbeat / CLOCK_SECOND);
    json_add_time(entry, "certificateExpiresAt", site->cert.until);
    json_add_number(entry, "clockSkewSeconds", channel->skew);
    cJSON *allowed = json_add_array(entry, "orders");
    for (enum order_action action = 0; action < ORDER_CANCEL; action++)
        if (home->orders.allowed >> action & 1)
            json_add_text(allowed, NULL, order_action_names[action]);
}

cJSON *status_json(struct arena *arena, const struct site_status *site, enum status_detail detail)
{
    const struct config *config = site->config;
    cJSON *result = json_object(arena);
    json_add_text(result, "orgId", config->org_id);
    json_add_text(result, "site", config->site);
    json_add_text(result, "version", SIPHON_VERSION);
    json_add_text(result, "configHash", arena_printf(arena, "%016" PRIx64, config->shared_digest));
    json_add_time(result, "timestamp", site->now);
    json_add_text(result, "state", status_condition_names[site->condition]);
    add_warnings(result, &site->warnings);
    json_add_flag(result, "serving", site->serving);
    cJSON *outbox = json_add_object(result, "outbox");
    json_add_count(outbox, "bytes", site->outbox_bytes);
    json_add_count(outbox, "maxBytes", config->outbox_size);
    json_add_texts(outbox, "orphans", &site->orphans);
    json_add_count(json_add_object(result, "disk"), "freeBytes", site->free_bytes);
    for (enum channel_kind kind = 0; kind < CHANNELS; kind++)
        add_channel(result, site, kind, detail);
    cJSON *list = json_add_array(result, "resources");
    size_t room = CHANGES_MOST;
    list_each (status, &site->resources)
        add_resource(json_add_object(list, NULL), status, detail, &room);
    return result;
}
