/* An operator's decisions, from what home's tables show to signed orders in them. Those tables are
 * not trusted: a change's id is worked out here, from what the operator is shown. */
#pragma once

#include "agent/home/fleet.h"
#include "agent/orders/order.h"

#define DECISION_LIFE (30 * CLOCK_DAY)

struct operator_key {
    const char *name, *key;
};

bool operator_key_read(struct arena *, const char *path, struct operator_key *, struct err *);

/* Whom an order goes to. A sync has no run and no change. */
struct addressee {
    const char *site, *target, *run_id;
    const cJSON *change;
    bool allows; /* by its last report */
};

struct proposal {
    struct arena *arena;
    struct order order; /* its action, and for an acceptance the corrections */
    int64_t life;
    bool standing;

    /* Either the id of a change, or a site and a target, which a sync may leave NULL. */
    const char *change_id, *site, *target;

    /* From decide_find. */
    const cJSON *change; /* that `change_id` names */
    LIST(struct addressee) addressees;
};

bool decide_find(struct fleet *, struct proposal *, struct err *);

/* What a person must see before signing. */
text_list decide_lines(const struct proposal *);

/* Both add `orders`, each with its `id`, `site` and `target`. The second needs a transaction. */
bool decide_sign(struct fleet *, const struct proposal *, const struct operator_key *,
                 cJSON *result, struct err *);
bool decide_cancel(struct fleet *, struct arena *, const char *id, const struct operator_key *,
                   cJSON *result, struct err *);
