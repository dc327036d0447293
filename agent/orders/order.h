/* Orders: what an operator has signed for a site to do. Home only carries them.
 *
 * This is their form. `change` describes a held run without its values, and gives the id by which
 * an order names it. At a site (orders.h), `take` checks the orders that arrive, `obey` carries
 * them out, and `publish` keeps the description that home gets. */
#pragma once

#include "config/config.h"

enum { ORDER_MOST = 64 * 1024 };

struct order {
    const char *id;
    enum order_action action;
    int64_t issued_at, expires_at;
    const char *site;   /* NULL in a standing approval, and in the cancelling of one */
    const char *target; /* CONNECTION/RESOURCE. For a sync also a connection, or NULL for all */
    const char *run_id, *change;
    uint64_t deletes; /* the most that the brake may let go */
    rename_list renames;
    text_list denied;
    bool repair, skip;
    const char *cancels; /* an order's id */
};

static inline bool order_is_standing(const struct order *order)
{
    return order->action == ORDER_ACCEPT && !order->site;
}

/* Whether it does more than take the change as it is. */
static inline bool order_corrects(const struct order *order)
{
    return order->repair || order->renames.len || order->denied.len;
}

/* Its one spelling, which is what gets signed. */
const char *order_text(struct arena *, const struct order *);

/* False unless it is that spelling of a whole order. So one with a condition that only a later
 * version knows is refused, and not carried out without it. */
bool order_parse(struct arena *, const char *text, struct order *);

/* In base64. `key` is one that x509_public_key takes. */
const char *order_sign(struct arena *, const char *key, const char *text);
bool order_is_signed(const char *public_key, const char *text, const char *signature);

/* The name that the file of a key gives its operator. */
const char *order_operator(struct arena *, const char *path);
