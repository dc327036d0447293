#include "agent/state/warnings.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "agent/state/column_warnings.h"
#include "agent/state/event.h"
#include "agent/state/salvage.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/os/file.h"

struct stored {
    warning_list read, standing;
};

static const struct json_layout stored_layout[] = {
    {"read", JSON_LIST, offsetof(struct stored, read), warning_layout, sizeof(struct warning)},
    {"standing", JSON_LIST, offsetof(struct stored, standing), warning_layout,
     sizeof(struct warning)},
    {0},
};

static struct key key_for(const struct job *job)
{
    return key_of(TABLE_WARNINGS, job->resource ? job->resource->name : "");
}

static bool load(const struct job *job, struct stored *stored, struct err *err)
{
    return document_get(job->arena, job->store, key_for(job), stored_layout, stored, err);
}

static const struct warning *find_heeded(const struct job *job, const warning_list *list,
                                         enum warning_code code)
{
    return job->resource && job->resource->ignored_warnings[code] ? NULL : warning_find(list, code);
}

bool warnings_load(const struct job *job, warning_list *warnings, struct err *err)
{
    struct stored stored;
    *warnings = (warning_list){0};
    if (!load(job, &stored, err))
        return false;
    for (enum warning_code code = 0; code < WARNING_CODES; code++)
        if (find_heeded(job, &stored.standing, code))
            *list_add(job->arena, warnings) = *warning_find(&stored.standing, code);
    return true;
}

static void announce(const struct job *job, const struct warning *warning, bool raised)
{
    struct event event = event_new(job, raised ? "warning.raised" : "warning.cleared", NULL);
    warning_json(event.data, warning);
    event_put(job, event);
    const char *subject = job->resource ? job->resource->name : job->config->site;
    if (job->config->unattended && raised)
        warning_log(subject, warning);
    else if (job->config->unattended)
        log_note("%s: the warning %s has ended", subject, warning->code);
}

static void replace(const struct job *job, struct stored *stored, const warning_list *found)
{
    const warning_list before = stored->standing;
    stored->standing = (warning_list){0};
    for (enum warning_code code = 0; code < WARNING_CODES; code++) {
        const struct warning *was = warning_find(&before, code);
        const struct warning *now = find_heeded(job, found, code);
        struct warning *kept = now ? list_add(job->arena, &stored->standing) : NULL;
        if (kept)
            *kept = (struct warning){.code = now->code,
                                     .count = now->count,
                                     .fields = now->fields,
                                     .since = was ? was->since : clock_now()};
        if (!was != !kept)
            announce(job, kept ? kept : was, kept);
    }
    if (stored->read.len || stored->standing.len)
        document_put(job->store, key_for(job), stored_layout, stored);
    else
        store_delete(job->store, key_for(job));
}

/* A state that cannot be read fails the resource, and its warnings stay as they were. */
void warnings_update(const struct job *job, const warning_list *read)
{
    struct stored stored;
    struct model model;
    warning_list found = {0};
    if (!load(job, &stored, store_failure(job->store)) ||
        !model_load(job, &model, &(struct err){0}))
        return;
    if (read)
        stored.read = *read;
    warning_join(job->arena, &found, &stored.read);
    warning_join(job->arena, &found, &model.delivery.done.warnings);
    warning_join(job->arena, &found, &model.delivery.warnings);
    warning_add(job->arena, &found, WARNING_FILES_LOST, salvage_count_lost(job, &model.delivery),
                NULL);
    if (config_deletes(job->resource) && !destination_of(job->resource)->commit)
        warning_add(job->arena, &found, WARNING_DELETES_UNSENT,
                    model.delivery.doubts > model.delivery.doubts_settled, NULL);
    if (job->resource->drift.values.mode != VALUES_OFF)
        warning_join(job->arena, &found, &model.baseline.warnings);
    column_warnings(job, &model, &found);
    replace(job, &stored, &found);
}

bool warnings_save_delivery(const struct job *job, const struct delivery *delivery, struct err *err)
{
    store_begin(job->store);
    delivery_save(job, delivery);
    warnings_update(job, NULL);
    return store_commit(job->store, err);
}

static bool is_being_changed(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 &&
           llabs(clock_now() - file_changed_at(&about)) < WARNING_RELOAD_GRACE;
}

bool warnings_update_site(const struct config *config, struct store *store, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct job job = {.arena = &arena, .config = config, .store = store};
    struct stored stored;
    warning_list found = {0};
    bool outdated = config_is_outdated(config);
    if (!load(&job, &stored, err))
        return false;
    if (outdated == (stored.standing.len > 0) || (outdated && is_being_changed(config->path)))
        return true;
    warning_add(&arena, &found, WARNING_CONFIG_REJECTED, outdated, NULL);
    store_begin(store);
    if (load(&job, &stored, store_failure(store))) /* another child may have been faster */
        replace(&job, &stored, &found);
    return store_commit(store, err);
}
