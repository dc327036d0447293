#include "agent/uplink/uplink.h"

#include "agent/connect/webhook.h"
#include "agent/state/event.h"
#include "agent/status/status.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/os/file.h"

/* With the largest event, a batch stays under the 1 MiB that web servers usually take. */
enum { BATCH_EVENTS = 100, BATCH_BYTES = 256 * 1024 };

static bool confirm(struct sender *sender, uint64_t number, struct err *err)
{
    sender->sent += number - sender->channel.sent;
    sender->channel.sent = number;
    return channel_save(sender->store, sender->kind, &sender->channel, err);
}

static bool send_to_webhook(struct sender *sender, struct err *err)
{
    struct store *store = sender->store;
    struct webhook hook;
    if (!webhook_open(sender->arena, &sender->config->webhook, store, &hook, err))
        return false;
    for (uint64_t number = sender->channel.sent;;) {
        SCOPED(arena_free) struct arena arena = {0};
        const cJSON *event;
        if (!event_next(&arena, store, &number, &event, err))
            return err_none(err) &&
                   (number == sender->channel.sent || confirm(sender, number, err));
        if (!webhook_post(&hook, json_word(event, "id"), str_of(json_line(&arena, event)), err) ||
            !confirm(sender, number, err))
            return false;
    }
}

static bool send_batch(struct sender *sender, struct home_client client, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    cJSON *body = json_object(&arena), *list = json_add_array(body, "events");
    uint64_t number = sender->channel.sent;
    const cJSON *event;
    client.arena = &arena;
    for (size_t count = 0, bytes = 0; count++ < BATCH_EVENTS && bytes < BATCH_BYTES &&
                                      event_next(&arena, sender->store, &number, &event, err);) {
        json_add_copy(list, NULL, event);
        bytes += strlen(json_line(&arena, event));
    }
    return err_none(err) && home_client_call(&client, "/v1/events", body, NULL, err) &&
           confirm(sender, list->child ? number : sender->last, err);
}

/* The header has whole seconds. */
static void note_skew(struct sender *sender, const struct home_client *client)
{
    int64_t date = http_date(client->web.http), skew = (clock_now() - date - 500) / CLOCK_SECOND;
    if (date)
        sender->channel.skew = (double)skew;
}

static bool send_heartbeat(struct sender *sender, struct home_client *client, struct err *err)
{
    struct site_status site;
    texts_add(sender->arena, &client->web.request.headers,
              arena_printf(sender->arena, "Siphon-Instance: %s", sender->instance));
    if (!status_of_site(sender->arena, sender->config, sender->store, NULL, clock_now(), &site,
                        err))
        return false;
    site.channels[CHANNEL_HOME].failure = (struct failure){0}; /* or else it does not arrive */
    const struct job job = {
        .arena = sender->arena, .config = sender->config, .store = sender->store};
    const cJSON *answer;
    if (!home_client_call(client, "/v1/heartbeat", status_json(sender->arena, &site, STATUS_CODES),
                          &answer, err))
        return false;
    note_skew(sender, client); /* for the orders to be judged by */
    return !cJSON_GetArraySize(json_get(answer, "orders")) ||
           (channel_save(sender->store, CHANNEL_HOME, &sender->channel, err) &&
            orders_take(&job, json_get(answer, "orders"), &sender->orders, err));
}

/* A certificate that cannot be renewed still serves until it expires. */
static bool send_to_home(struct sender *sender, struct err *err)
{
    struct err renewal = {0};
    struct home_client client;
    if (!home_client_open(sender->arena, sender->config, sender->store, true, &client, err))
        return false;
    int64_t now = clock_now() - (int64_t)sender->channel.skew * CLOCK_SECOND;
    if (!sender->config->home.web.tls.cert)
        (void)enroll_renew(&client, sender->store, now, &renewal);
    bool ok = !text_equal(renewal.code, "home.expired");
    while (ok && sender->channel.sent < sender->last)
        ok = send_batch(sender, client, err);
    if (ok && sender->instance)
        (void)send_heartbeat(sender, &client, err);
    note_skew(sender, &client);
    if (err_none(err))
        *err = renewal;
    return err_none(err);
}

bool send_events(struct sender *sender, struct err *err)
{
    struct arena *arena = sender->arena;
    struct channel *channel = &sender->channel;
    struct store *store = sender->store;
    const char *name = channel_names[sender->kind];
    if (!file_lock(arena, arena_printf(arena, "%s/%s.lock", store_folder(store), name), 0))
        return true;
    (void)channel_load(arena, store, sender->kind, channel, &(struct err){0});
    bool beats = sender->kind == CHANNEL_HOME && sender->instance &&
                 (sender->heartbeat || !(channel->last_contact || channel->failure.code));
    if (!event_last_number(store, &sender->last, err) || (channel->sent >= sender->last && !beats))
        return err_none(err);

    if ((sender->kind == CHANNEL_HOME ? send_to_home : send_to_webhook)(sender, err))
        channel->last_contact = clock_now();
    bool again = text_equal(err->code, channel->failure.code);
    if (!err_none(err) && !again)
        log_failure(name, err->code, err->message, err->hint);
    else if (err_none(err) && channel->failure.code)
        log_note("%s: reached again", name);
    if (again && text_equal(err->code, "home.unenrolled"))
        return true; /* no pause, so that enrolling takes effect at once */
    channel->failure = failure_of(arena, err);
    return channel_save(store, sender->kind, channel, err_none(err) ? err : &(struct err){0}) &&
           err_none(err);
}

void send_test(struct probe *probe, const struct config *config, struct store *store,
               enum channel_kind kind)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct err *err = &probe->err;
    struct webhook hook;
    struct home_client client;
    cJSON *none = json_object(&arena);
    json_add_array(none, "events");
    if (kind == CHANNEL_WEBHOOK)
        (void)probe_note(probe, "connect",
                         webhook_open(&arena, &config->webhook, store, &hook, err) &&
                             webhook_reach(&hook, err));
    else if (!config->home.offline)
        (void)probe_note(probe, "connect with this site's certificate",
                         home_client_open(&arena, config, store, true, &client, err) &&
                             home_client_call(&client, "/v1/events", none, NULL, err));
    if (kind == CHANNEL_HOME)
        list_each (path, &config->home.orders.operators)
            (void)probe_note(probe,
                             arena_printf(probe->arena, "read the key of operator %s",
                                          order_operator(&arena, *path)),
                             orders_read_key(&arena, *path, err));
}
