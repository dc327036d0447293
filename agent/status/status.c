#include "agent/status/status.h"

#include "agent/state/credentials.h"
#include "agent/state/event.h"
#include "agent/state/resources.h"
#include "agent/state/warnings.h"
#include "platform/base/clock.h"
#include "platform/os/file.h"
#include "storage/outbox.h"

const char *const status_condition_names[] = {"new", "ok", "queued", "held", "stale", "failing"};

static enum condition condition_of(const struct resource_status *status)
{
    if (health_failure(&status->health))
        return CONDITION_FAILING;
    if (status->queued.runs || status->journal.first < status->journal.end)
        return run_is_held(&status->queued.head) ? CONDITION_HELD : CONDITION_QUEUED;
    return status->stale                ? CONDITION_STALE
           : status->health.last_change ? CONDITION_OK
                                        : CONDITION_NEW;
}

/* Shapes are most of a resource's state, and a site may have hundreds. */
static bool load_model(struct resource_status *status, bool with_shape, struct err *err)
{
    SCOPED(arena_free) struct arena briefly = {0};
    struct arena *arena = status->job->arena;
    const struct job job = job_within(status->job, with_shape ? arena : &briefly);
    struct model model = {0};
    struct version version = {0};
    bool ok = model_load(&job, &model, err) &&
              baseline_version(&job, model.baseline.version, &version, err);
    status->version = (struct version){.number = version.number, .time = version.time};
    if (with_shape)
        status->shape = model.baseline.shape;
    list_each (rename, &model.baseline.followed)
        *list_add(arena, &status->followed) = (struct rename){
            arena_text(arena, str_of(rename->from)), arena_text(arena, str_of(rename->to))};
    list_each (column, &model.overrides)
        texts_add(arena, &status->overrides, arena_text(arena, str_of(column->name)));
    if (!ok || !model.repairs.len)
        return ok;
    ok = model_load(status->job, &model, err); /* again, to last */
    status->repairs = model_mapping(status->job, &model, NULL).repairs;
    return ok;
}

static void add_resource(struct site_status *site, const struct job *job, bool with_shape)
{
    struct resource_status *status = list_add(job->arena, &site->resources);
    struct err err = {0};
    status->job = job;
    if (!health_load(job, &status->health, &err) || !load_model(status, with_shape, &err) ||
        !queue_backlog(job, &status->queued, &err) ||
        !warnings_load(job, &status->warnings, &err) ||
        (job->resource->captured && !journal_load(job, &status->journal, &err)))
        status->health.delivery = failure_of(job->arena, &err);
    status->change =
        json_get(queue_load_change(job, &status->queued.head, &(struct err){0}), "change");
    site->all_warnings += status->warnings.len;
    int64_t lag = site->now - status->health.last_success;
    status->lag = !status->health.last_success ? -1 : lag > 0 ? lag / CLOCK_SECOND : 0;
    status->stale = health_is_stale(&status->health, job->resource, site->now);
    status->condition = condition_of(status);
    if (status->condition > site->condition)
        site->condition = status->condition;
}

/* A listing or a stream shows only while it has something to say: that it has yet to run, fails or
 * warns. */
static void add_unless_well(struct site_status *site, const struct job *job)
{
    const enum condition before = site->condition;
    add_resource(site, job, false);
    const struct resource_status *status = &site->resources.at[site->resources.len - 1];
    if (status->condition == CONDITION_OK && !status->warnings.len) {
        site->resources.len--;
        site->condition = before;
    }
}

static void add_channel(struct arena *arena, struct site_status *site, struct store *store,
                        enum channel_kind kind)
{
    struct channel *channel = &site->channels[kind];
    struct err err = {0};
    uint64_t last = 0;
    if (!channel_load(arena, store, kind, channel, &err) ||
        !event_last_number(store, &last, &err) ||
        (kind == CHANNEL_HOME && !credentials_in_use(arena, site->config, store, true,
                                                     &(struct credentials){0}, &site->cert, &err)))
        channel->failure = failure_of(arena, &err);
    uint64_t gone = channel_is_online(site->config, kind) ? channel->sent : channel->exported;
    site->unsent[kind] = last > gone && kind != CHANNEL_ALERTS ? last - gone : 0;
}

bool status_of_site(struct arena *arena, const struct config *config, struct store *store,
                    const char *target, int64_t now, struct site_status *site, struct err *err)
{
    *site = (struct site_status){.config = config,
                                 .now = now,
                                 .free_bytes = file_free_space(config->state_dir),
                                 .serving = file_is_locked(status_service_lock(arena, config))};
    const struct job own = {.arena = arena, .config = config, .store = store};
    if (site->serving && !warnings_load(&own, &site->warnings, err))
        return false;
    if (!stream_warn_of_abandoned(&own, &site->warnings, err))
        return false;
    site->all_warnings = site->warnings.len;
    job_list jobs = resources_select(arena, config, store, target);
    list_each (job, &jobs)
        add_resource(site, job, target != NULL);
    job_list listings = resources_listings(arena, config, store, target);
    list_each (job, &listings)
        add_unless_well(site, job);
    job_list streams = resources_streams(arena, config, store, target);
    list_each (job, &streams) {
        struct stream_status *stream = list_add(arena, &site->streams);
        stream->connection = job->resource->connection;
        add_unless_well(site, job);
        if (!stream_load(job, &stream->state, err))
            return false;
    }
    for (enum channel_kind kind = 0; kind < CHANNELS; kind++)
        if (channel_is_used(config, kind))
            add_channel(arena, site, store, kind);
    return resources_orphaned(arena, config, store, &site->orphans, err) &&
           outbox_usage(store, NULL, &site->outbox_bytes, err);
}

const char *status_service_lock(struct arena *arena, const struct config *config)
{
    return file_join(arena, config->state_dir, "service.lock");
}
