#include "agent/orders/orders.h"

#include "agent/state/channel.h"
#include "agent/state/credentials.h"
#include "agent/state/event.h"
#include "agent/state/inbox.h"
#include "agent/state/resources.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/base/text.h"
#include "platform/os/file.h"
#include "storage/upkeep.h"

#define CLOCK_SLACK (5 * CLOCK_MINUTE)

/* An order is remembered for this long after it has expired, in case the clock is put back. */
#define REMEMBERED (90 * CLOCK_DAY)

/* Anyone at home can send what must be refused, so only so much of that is remembered. */
enum { KEY_MOST = 16 * 1024, ENTRIES_MOST = 5000 };

const char *orders_read_key(struct arena *arena, const char *path, struct err *err)
{
    const char *key = file_text(arena, path, KEY_MOST);
    if (!key)
        (void)err_system(err, "order.key", "read", path);
    else if (x509_is_public_key(key))
        return key;
    else
        err_set(err, ERR_OPERATOR, "order.key", "%s is not a public key", path);
    err_set_hint(err, "`home.orders.operators` lists the .pub files from `siphon home keygen`.");
    return NULL;
}

static bool find_operator(const struct job *job, const char *text, const char *signature,
                          const char **signer, struct err *err)
{
    struct err unread = {0};
    list_each (path, &job->config->home.orders.operators) {
        const char *key = orders_read_key(job->arena, *path, &unread);
        if (key && order_is_signed(key, text, signature))
            return (*signer = order_operator(job->arena, *path));
    }
    *err = unread;
    if (!err_none(err))
        return false;
    err_set(err, ERR_OPERATOR, "order.signature",
            "no operator of this site has signed it as it is");
    return err_hint(err, "It was altered, or its key is not in `home.orders.operators`.");
}

static bool refuse_unallowed(const char *what, struct err *err)
{
    err_set(err, ERR_OPERATOR, "order.not_allowed", "this site does not allow %s", what);
    return err_hint(err, "Decide at the site, or list it in `home.orders.allow` there.");
}

static bool check_site(const struct job *job, const struct order *order, struct err *err)
{
    struct x509_facts cert;
    if (!order->site)
        return true;
    if (!credentials_in_use(job->arena, job->config, job->store, true, &(struct credentials){0},
                            &cert, err))
        return false;
    if (text_equal(order->site, cert.name))
        return true;
    err_set(err, ERR_OPERATOR, "order.other_site", "it is for site %s, and this is %s", order->site,
            cert.name);
    return err_hint(err, "Carry it to that site.");
}

static bool check_time(const struct job *job, const struct order *order, struct err *err)
{
    struct arena *arena = job->arena;
    const int64_t now = clock_now();
    struct channel home;
    (void)channel_load(arena, job->store, CHANNEL_HOME, &home, &(struct err){0});
    bool expired = order->expires_at < now;
    if (order->issued_at > now + CLOCK_SLACK ||
        (expired && order->expires_at > now - (int64_t)home.skew * CLOCK_SECOND + CLOCK_SLACK)) {
        err_set(err, ERR_OPERATOR, "order.clock",
                "it is good from %s to %s, and this machine's clock says %s UTC",
                clock_text(arena, order->issued_at), clock_text(arena, order->expires_at),
                clock_text(arena, now));
        return err_hint(err, "Correct this clock or the operator's, and give the order again.");
    }
    if (expired) {
        err_set(err, ERR_OPERATOR, "order.expired",
                "it expired at %s, and this machine's clock says %s UTC",
                clock_text(arena, order->expires_at), clock_text(arena, now));
        return err_hint(err, "If that is the time, give the order again.");
    }
    if (order->action == ORDER_CANCEL ||
        order->issued_at >= upkeep_restored_at(job->config->state_dir))
        return true;
    err_set(err, ERR_OPERATOR, "order.restored",
            "it is from before this site was restored from a backup, and may have been carried out "
            "already");
    return err_hint(err, "If it is still meant, give it again.");
}

bool orders_check(const struct job *job, const char *text, const char *signature,
                  struct order *order, const char **signer, struct err *err)
{
    const unsigned allowed = job->config->home.orders.allowed;
    if (!allowed)
        return refuse_unallowed("orders", err);
    if (!find_operator(job, text, signature, signer, err))
        return false;
    if (!order_parse(job->arena, text, order)) {
        err_set(err, ERR_OPERATOR, "order.unknown", "this Siphon does not know its form");
        return err_hint(err, "Decide at the site, or install the operator's version there.");
    }
    if (order->action != ORDER_CANCEL && !(allowed >> order->action & 1))
        return refuse_unallowed(
            arena_printf(job->arena, "the order `%s`", order_action_names[order->action]), err);
    if (!check_site(job, order, err) || !check_time(job, order, err))
        return false;
    if (!order->target || resources_select(job->arena, job->config, job->store, order->target).len)
        return true;
    err_set(err, ERR_OPERATOR, "order.target", "this site has no `%s`", order->target);
    return err_hint(err, "See `siphon home sites SITE --json`.");
}

void orders_announce(const struct job *job, const struct order *order, const char *signer,
                     const char *run_id, const struct err *refusal)
{
    struct event event = event_new(job, refusal ? "order.refused" : "order.done", run_id);
    json_add_text(event.data, "orderId", order->id);
    json_add_text(event.data, "operator", signer);
    json_add_text(event.data, "action", signer ? order_action_names[order->action] : NULL);
    json_add_text(event.data, "change", order->change);
    if (refusal)
        json_add_text(event.data, "code", refusal->code);
    event_put(job, event);
    const char *subject =
        arena_printf(job->arena, "%s: order %s%s%s", job->resource ? job->resource->name : "home",
                     order->id, signer ? " of " : "", signer ? signer : "");
    if (refusal)
        log_failure(arena_printf(job->arena, "%s is refused", subject), refusal->code,
                    refusal->message, refusal->hint);
    else
        log_note("%s: %s", subject, order_action_names[order->action]);
}

/* Inside a transaction. False if the id was there already. */
static bool remember(const struct job *job, struct inbox_entry entry)
{
    struct inbox_entry known;
    if (!inbox_get(job, entry.id, &known, store_failure(job->store)) || known.id)
        return false;
    inbox_put(job, &entry);
    return true;
}

/* A refusal is remembered apart from the id, which an order that does not verify can only claim. */
static void take(const struct job *job, const cJSON *envelope, bool has_room,
                 struct orders_taken *counts)
{
    struct arena *arena = job->arena;
    const char *text = json_word(envelope, "order"), *signature = json_word(envelope, "signature"),
               *signer = NULL;
    struct order order = {0};
    struct err refusal = {0};
    if (!orders_check(job, text, signature, &order, &signer, &refusal)) {
        const char *mark =
            crypto_sha256_hex(arena, str_of(arena_printf(arena, "%s %s", refusal.code, text)));
        order.id = order.id ? order.id : text_excerpt(arena, str_of(json_word(envelope, "id")));
        counts->refused++;
        if (has_room &&
            remember(job, (struct inbox_entry){mark, .keep_until = clock_now() + REMEMBERED}))
            orders_announce(job, &order, signer, order.run_id, &refusal);
        else if (!job->config->unattended)
            log_failure(order.id, refusal.code, refusal.message, refusal.hint);
        return;
    }
    bool cancels = order.action == ORDER_CANCEL;
    if (!remember(job, (struct inbox_entry){order.id, cancels ? NULL : text, signature,
                                            order.issued_at, order.expires_at + REMEMBERED})) {
        counts->known++;
        return;
    }
    counts->taken++;
    if (!cancels)
        return;
    inbox_put(job,
              &(struct inbox_entry){order.cancels, .keep_until = order.expires_at + REMEMBERED});
    orders_announce(job, &order, signer, NULL, NULL);
}

static bool is_known(const struct job *job, const cJSON *envelope, const inbox_list *entries)
{
    struct order order;
    if (order_parse(job->arena, json_word(envelope, "order"), &order))
        list_each (entry, entries)
            if (text_equal(entry->id, order.id) &&
                (!entry->text || text_equal(entry->text, json_text(envelope, "order"))))
                return true;
    return false;
}

bool orders_take(const struct job *job, const cJSON *list, struct orders_taken *counts,
                 struct err *err)
{
    inbox_list entries = {0};
    const cJSON *envelope;
    if (!cJSON_GetArraySize(list) || !inbox_all(job, &entries, err))
        return err_none(err);
    store_begin(job->store);
    cJSON_ArrayForEach (envelope, list) {
        if (is_known(job, envelope, &entries))
            counts->known++;
        else
            take(job, envelope, entries.len + counts->refused < ENTRIES_MOST, counts);
    }
    list_each (entry, &entries)
        if (counts->taken && entry->keep_until < clock_now())
            inbox_remove(job, entry->id);
    return store_commit(job->store, err);
}
