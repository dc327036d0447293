/* The webhook destination: a run as a series of signed batches. */
#include "agent/connect/webhook.h"

#include "agent/destination/destination.h"
#include "agent/record/render.h"
#include "platform/base/clock.h"
#include "platform/crypto/crypto.h"

/* A batch ends here, however few records it has. */
enum { BATCH_BYTES = 4 << 20 };

struct webhook_options {
    struct config_webhook hook;
    uint64_t batch_size;
};

struct receiver {
    struct destination destination;
    const struct config_resource *resource;
    struct webhook hook;
};

static const struct option webhook_options[] = {
    WEBHOOK_OPTIONS(OPTION_REQUIRED | OPTION_REWRITE),
    {"batchSize", option_count, offsetof(struct webhook_options, batch_size), "500"},
    {0},
};

static void check(struct loader *loader, const struct node *node, const void *given)
{
    const struct webhook_options *options = given;
    if (!options->batch_size || !options->hook.timeout)
        node_problem(loader, node, "`batchSize` and `timeout` must be more than 0");
}

static struct destination *open_webhook(struct arena *arena, const struct config_resource *resource,
                                        struct store *store, bool read_only, struct err *err)
{
    (void)read_only;
    const struct webhook_options *options = resource->destination.options;
    struct receiver *receiver = arena_alloc(arena, sizeof *receiver);
    *receiver = (struct receiver){.destination = {.wants_json = true}, .resource = resource};
    if (!webhook_open(arena, &options->hook, store, &receiver->hook, err))
        return NULL;
    if (resource->timeout < options->hook.timeout)
        receiver->hook.web.request.timeout = resource->timeout;
    return &receiver->destination;
}

static void add_text(struct buf *body, const char *lead, struct str text)
{
    buf_add(body, str_of(lead));
    render_json(body, (struct value){VALUE_STRING, text});
}

/* The id is the same whenever this batch is sent again. */
static bool send_batch(struct receiver *receiver, struct buf *body, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    buf_add(body, STR("]}"));
    const char *id = arena_printf(&arena, "msg_%.32s", crypto_sha256_hex(&arena, buf_str(body)));
    struct patience patience = {.deadline = clock_steady() + receiver->resource->timeout};
    while (!webhook_post(&receiver->hook, id, buf_str(body), err))
        if (!web_persist(&patience, err))
            return false;
    return true;
}

static void begin_batch(struct buf *body, const struct config_resource *resource,
                        const char *run_id)
{
    add_text(body, "{\"type\":\"records\",\"orgId\":", str_of(resource->org_id));
    add_text(body, ",\"connectionId\":", str_of(resource->connection_id));
    add_text(body, ",\"resourceKey\":", str_of(resource->resource_key));
    add_text(body, ",\"runId\":", str_of(run_id));
    buf_add(body, STR(",\"records\":["));
}

static bool write_batches(struct destination *destination, const struct load *load, struct err *err)
{
    struct receiver *receiver = (struct receiver *)destination;
    const struct config_resource *resource = receiver->resource;
    const struct webhook_options *options = resource->destination.options;
    SCOPED(buf_free) struct buf body = {0};
    begin_batch(&body, resource, load->run_id);
    const size_t head = body.len;
    uint64_t count = 0;
    for (struct row row; load->next(load->context, &row, err);) {
        add_text(&body, count++ ? ",{\"externalId\":" : "{\"externalId\":", row.id);
        buf_add(&body, STR(",\"data\":"));
        buf_add(&body, row.action == ROW_GONE ? STR("null") : row.data);
        buf_add(&body,
                row.action == ROW_GONE ? STR(",\"deleted\":true}") : STR(",\"deleted\":false}"));
        if (count < options->batch_size && body.len < BATCH_BYTES)
            continue;
        if (!send_batch(receiver, &body, err) || !load->confirm(load->context, err))
            return false;
        body.len = head;
        count = 0;
    }
    return err_none(err) &&
           (!count || (send_batch(receiver, &body, err) && load->confirm(load->context, err)));
}

/* Only a request shows whether the receiver takes the credentials, so it gets an empty batch. */
static void test(struct probe *probe, const struct config_resource *resource, struct store *store)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct receiver *receiver =
        (struct receiver *)open_webhook(&arena, resource, store, true, &probe->err);
    if (!probe_note(probe, "connect", receiver && webhook_reach(&receiver->hook, &probe->err)))
        return;
    struct buf *body = crypto_buffer(&arena);
    const char *id = arena_printf(&arena, "test_%s", crypto_random_hex(&arena, 16));
    begin_batch(body, resource, id);
    buf_add(body, STR("]}"));
    (void)probe_note(probe, "post a batch of no records",
                     webhook_post(&receiver->hook, id, buf_str(body), &probe->err));
}

static void adapt_resource(struct loader *loader, const struct node *node,
                           struct config_resource *resource)
{
    if (resource->output.lineage || resource->output.after || resource->compare_every)
        node_problem(loader, node, "a webhook has no table. Remove %s",
                     resource->compare_every  ? "`compareEvery`"
                     : resource->output.after ? "`output.after`"
                                              : "`output.lineage`");
}

const struct destination_driver webhook_destination = {
    .config = {.type = "webhook",
               .options = webhook_options,
               .size = sizeof(struct webhook_options),
               .check = check,
               .adapt_resource = adapt_resource},
    .open = open_webhook,
    .write = write_batches,
    .test = test,
};
