#include "agent/orders/order.h"

#include "platform/base/json.h"
#include "platform/crypto/crypto.h"
#include "platform/net/x509.h"
#include "platform/os/file.h"

/* Keeps a signature over anything else from passing for an order's. */
#define SIGNED_LEAD "siphon order 1\n"

enum { ID_MOST = 64 };

static const struct json_layout rename_layout[] = {
    {"from", JSON_TEXT, offsetof(struct rename, from)},
    {"to", JSON_TEXT, offsetof(struct rename, to)},
    {0},
};

#define AT(member) offsetof(struct order, member)

static const struct json_layout order_layout[] = {
    {"id", JSON_TEXT, AT(id)},
    {"issuedAt", JSON_COUNT, AT(issued_at)},
    {"expiresAt", JSON_COUNT, AT(expires_at)},
    {"site", JSON_TEXT, AT(site)},
    {"target", JSON_TEXT, AT(target)},
    {"runId", JSON_TEXT, AT(run_id)},
    {"change", JSON_TEXT, AT(change)},
    {"deletes", JSON_COUNT, AT(deletes)},
    {"renames", JSON_LIST, AT(renames), rename_layout, sizeof(struct rename)},
    {"gone", JSON_TEXTS, AT(denied)},
    {"repair", JSON_FLAG, AT(repair)},
    {"skip", JSON_FLAG, AT(skip)},
    {"cancels", JSON_TEXT, AT(cancels)},
    {0},
};

const char *order_text(struct arena *arena, const struct order *order)
{
    cJSON *object = json_object(arena);
    json_add_text(object, "action", order_action_names[order->action]);
    json_pack(object, order_layout, order);
    return json_line(arena, object);
}

static bool is_whole(const struct order *order)
{
    list_each (rename, &order->renames)
        if (!rename->from || !rename->to)
            return false;
    if (!order->id || strlen(order->id) > ID_MOST)
        return false;
    if (order_is_standing(order))
        return order->change && !order->target && !order->run_id && !order->deletes &&
               !order_corrects(order);
    return order->action == ORDER_CANCEL ? order->cancels != NULL
           : order->action == ORDER_SYNC
               ? order->site != NULL
               : order->site && order->target && order->run_id && order->change;
}

bool order_parse(struct arena *arena, const char *text, struct order *order)
{
    const cJSON *object = strlen(text) <= ORDER_MOST ? json_parse(arena, str_of(text)) : NULL;
    *order = (struct order){0};
    json_unpack(arena, object, order_layout, order);
    while (order->action < ORDER_CANCEL &&
           !text_equal(order_action_names[order->action], json_text(object, "action")))
        order->action++;
    return is_whole(order) && text_equal(order_text(arena, order), text);
}

const char *order_sign(struct arena *arena, const char *key, const char *text)
{
    SCOPED(buf_free) struct buf signature = {0}, encoded = {0};
    x509_sign(key, str_of(arena_printf(arena, SIGNED_LEAD "%s", text)), &signature);
    crypto_base64(buf_str(&signature), &encoded);
    return arena_text(arena, buf_str(&encoded));
}

bool order_is_signed(const char *public_key, const char *text, const char *signature)
{
    SCOPED(buf_free) struct buf bytes = {0}, whole = {0};
    buf_printf(&whole, SIGNED_LEAD "%s", text);
    return crypto_unbase64(str_of(signature), &bytes) &&
           x509_is_signed_by(public_key, buf_str(&whole), buf_str(&bytes));
}

const char *order_operator(struct arena *arena, const char *path)
{
    struct str name = str_of(file_name(path));
    (void)(str_chop(&name, STR(".pub")) || str_chop(&name, STR(".key")));
    return arena_text(arena, name);
}
