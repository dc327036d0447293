/* Events carry names, types, counts and error codes, and never a record's value or a secret. Each
 * is stored in the transaction that does what it reports, under a number that counts from 1. */
#pragma once

#include "agent/state/job.h"

struct event {
    cJSON *envelope, *data;
};

/* The caller adds to `data`. `connection_id` and `run_id` may be NULL. */
struct event event_about(struct arena *, const char *type, const char *org_id, const char *site,
                         const char *connection_id, const char *run_id);
struct event event_new(const struct job *, const char *type, const char *run_id);
void event_put(const struct job *, struct event);

/* The first event after `*number`, which it advances. A damaged one is logged and passed over. */
bool event_next(struct arena *, struct store *, uint64_t *number, const cJSON **envelope,
                struct err *);
bool event_last_number(struct store *, uint64_t *number, struct err *);

/* Inside a transaction. Forgets some of the events up to `number` that are older than `before`. */
void event_prune(struct store *, uint64_t number, int64_t before);
