/* Orders at a site. See order.h. */
#pragma once

#include "agent/orders/order.h"
#include "agent/review/accept.h"
#include "agent/review/held.h"

/* take.c */
struct orders_taken {
    uint64_t taken, known, refused;
};

/* Checks each of a list of {id, order, signature}, and keeps the good ones for their resources.
 * A refusal is logged and becomes an event, the first time. The job has no resource. */
bool orders_take(const struct job *, const cJSON *list, struct orders_taken *, struct err *);

/* Whether it may be carried out now, by the site's file as it is now. `*signer` is set once the
 * signature is found good. */
bool orders_check(const struct job *, const char *text, const char *signature, struct order *,
                  const char **signer, struct err *);

/* Reads the key of an operator. NULL on failure. */
const char *orders_read_key(struct arena *, const char *path, struct err *);

/* Inside a transaction: order.done, or with `refusal` order.refused. `run_id` may be NULL. */
void orders_announce(const struct job *, const struct order *, const char *signer,
                     const char *run_id, const struct err *refusal);

/* obey.c. After each sync of a resource: carries out the orders that wait for it, and returns the
 * outcomes as they then are. `refused` may be NULL, or else counts up. */
outcome_list orders_attend(const struct job *, outcome_list, uint64_t *refused);

/* publish.c. The first has what the id is made of, and the counts that cost nothing. */
cJSON *orders_describe(const struct job *, const struct held *);

/* Adds `misfits`, with its `values` and `columns`, unless the run cannot be gone through. */
void orders_add_misfits(const struct job *, const struct acceptance *plan, cJSON *change);

/* Keeps the description of the held run for `status`, with what accepting would do. That takes two
 * passes over the run, so it is not done again until something has changed. */
bool orders_publish(const struct job *, struct err *);
