#include "agent/state/event.h"

#include "platform/base/clock.h"

/* An event that a receiver refused for its size would hold up all that follow. */
enum { EVENT_MOST = 512 * 1024, PRUNE_AT_ONCE = 100 };

struct event event_about(struct arena *arena, const char *type, const char *org_id,
                         const char *site, const char *connection_id, const char *run_id)
{
    cJSON *envelope = json_object(arena);
    json_add_text(envelope, "type", type);
    json_add_text(envelope, "id", arena_printf(arena, "evt_%s", crypto_random_hex(arena, 12)));
    json_add_text(envelope, "orgId", org_id);
    json_add_text(envelope, "site", site);
    json_add_text(envelope, "connectionId", connection_id);
    json_add_text(envelope, "runId", run_id);
    json_add_time(envelope, "timestamp", clock_now());
    return (struct event){envelope, json_add_object(envelope, "data")};
}

struct event event_new(const struct job *job, const char *type, const char *run_id)
{
    struct event event = event_about(job->arena, type, job->config->org_id, job->config->site,
                                     job->resource ? job->resource->connection_id : NULL, run_id);
    if (job->resource)
        json_add_text(event.data, "resourceKey", job->resource->resource_key);
    return event;
}

static void halve_lists(cJSON *data)
{
    cJSON *list;
    cJSON_ArrayForEach (list, data)
        for (int excess = (cJSON_GetArraySize(list) + 1) / 2; excess > 0; excess--)
            cJSON_Delete(cJSON_DetachItemViaPointer(list, list->child->prev));
    if (!json_get(data, "truncated"))
        json_add_flag(data, "truncated", true);
}

void event_put(const struct job *job, struct event event)
{
    SCOPED(buf_free) struct buf text = {0};
    struct key prefix = key_of(TABLE_EVENT, "");
    json_export(event.envelope, false, &text);
    for (size_t before = SIZE_MAX; text.len > EVENT_MOST && text.len != before;) {
        before = text.len;
        text.len = 0;
        halve_lists(event.data);
        json_export(event.envelope, false, &text);
    }
    store_put(job->store, key_and(prefix, store_next_number(job->store, prefix)), buf_str(&text));
}

/* The envelope of a damaged event is NULL. */
static bool read_next(struct arena *arena, struct store *store, uint64_t *number,
                      const cJSON **envelope, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0};
    struct key at = key_at(TABLE_EVENT, "", *number);
    if (!store_next(store, key_of(TABLE_EVENT, ""), &at, &text, err))
        return false;
    *number = key_last_number(&at);
    *envelope = json_parse(arena, buf_str(&text));
    return true;
}

bool event_next(struct arena *arena, struct store *store, uint64_t *number, const cJSON **envelope,
                struct err *err)
{
    while (read_next(arena, store, number, envelope, err))
        if (*envelope)
            return true;
    return false;
}

bool event_last_number(struct store *store, uint64_t *number, struct err *err)
{
    struct key at = {0};
    *number =
        store_previous(store, key_of(TABLE_EVENT, ""), &at, NULL, err) ? key_last_number(&at) : 0;
    return err_none(err);
}

/* The last one stays, so that numbers are never used twice. One that a wrong clock put in the
 * future is as old as those behind it. */
void event_prune(struct store *store, uint64_t number, int64_t before)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *limit = clock_iso(&arena, before > 0 ? before : 0),
               *now = clock_iso(&arena, clock_now());
    uint64_t at = 0, last, gone = 0;
    struct err damage = {0}; /* is for `state verify` to report */
    if (!event_last_number(store, &last, &damage))
        return;
    for (int found = 0; found < PRUNE_AT_ONCE;) {
        SCOPED(arena_free) struct arena briefly = {0};
        const cJSON *event;
        if (!read_next(&briefly, store, &at, &event, &damage) || at > number || at == last)
            return;
        const char *time = json_word(event, "timestamp");
        if (strcmp(time, now) > 0) {
            gone = gone ? gone : at;
            continue;
        }
        if (strcmp(time, limit) >= 0)
            return;
        for (gone = gone ? gone : at; gone <= at; gone++, found++)
            store_delete(store, key_at(TABLE_EVENT, "", gone));
    }
}
