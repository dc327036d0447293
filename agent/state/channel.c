#include "agent/state/channel.h"

#include "agent/state/event.h"

const char *const channel_names[CHANNELS] = {"home", "webhook", "alerts"};

static const struct json_layout channel_layout[] = {
    {"sent", JSON_COUNT, offsetof(struct channel, sent)},
    {"exported", JSON_COUNT, offsetof(struct channel, exported)},
    {"lastContact", JSON_COUNT, offsetof(struct channel, last_contact)},
    {"skew", JSON_REAL, offsetof(struct channel, skew)},
    {"failure", JSON_STRUCT, offsetof(struct channel, failure), failure_layout},
    {0},
};

bool channel_is_online(const struct config *config, enum channel_kind kind)
{
    if (kind == CHANNEL_ALERTS)
        return config->alerts.len;
    return (kind == CHANNEL_HOME ? &config->home.web : &config->webhook.web)->url.place;
}

bool channel_is_used(const struct config *config, enum channel_kind kind)
{
    return channel_is_online(config, kind) || (kind == CHANNEL_HOME && config->home.offline);
}

bool channel_load(struct arena *arena, struct store *store, enum channel_kind kind,
                  struct channel *channel, struct err *err)
{
    return document_get(arena, store, key_of(TABLE_CHANNEL, channel_names[kind]), channel_layout,
                        channel, err);
}

bool channel_save(struct store *store, enum channel_kind kind, const struct channel *channel,
                  struct err *err)
{
    store_begin(store);
    document_put(store, key_of(TABLE_CHANNEL, channel_names[kind]), channel_layout, channel);
    return store_commit(store, err);
}

void channel_prune(struct store *store, const struct config *config, int64_t before)
{
    SCOPED(arena_free) struct arena arena = {0};
    uint64_t sent = UINT64_MAX;
    for (enum channel_kind kind = 0; kind < CHANNEL_ALERTS; kind++) {
        struct channel channel;
        if (!channel_is_used(config, kind))
            continue;
        (void)channel_load(&arena, store, kind, &channel, &(struct err){0});
        if (channel.sent < sent)
            sent = channel.sent;
    }
    event_prune(store, sent, before);
}

const cJSON *channel_load_alert(struct arena *arena, struct store *store,
                                const struct config_alert *alert, struct err *err)
{
    SCOPED(buf_free) struct buf text = {0};
    return store_get(store, key_at(TABLE_ALERTS, "", alert->digest), &text, err)
               ? json_parse(arena, buf_str(&text))
               : NULL;
}

bool channel_save_alert(struct store *store, const struct config_alert *alert, const char *json,
                        struct err *err)
{
    store_begin(store);
    store_put(store, key_at(TABLE_ALERTS, "", alert->digest), str_of(json));
    return store_commit(store, err);
}
