/* The two ways in which a run leaves the outbox undelivered. Both ask first. */
#pragma once

#include "agent/state/queue.h"

/* Asked with both of the resource's locks free, so that waiting for a person holds up nothing. */
struct consent {
    bool (*ask)(void *context, const struct job *, const run_list *doomed, struct err *);
    void *context;
    void (*note)(void *context, const struct job *); /* as a witness's; may be NULL */
};

/* Discards the queue and rewinds the source. With `skip`, unless the table is captured, only the
 * head and later reads of the same content go, and the source is not rewound. */
bool discard_queued(const struct job *, bool skip, const struct consent *, run_list *discarded,
                    struct err *);

/* If the ledger is another's, discards the queue and lets the next sync reload over it. A
 * destination without a ledger is always reloaded. */
bool discard_for_take_over(const struct job *, const struct consent *, struct err *);
