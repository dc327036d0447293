/* How a table joins the stream. Its journal starts to take changes, and is opened for a copy only
 * once the transactions have ended that may have written to it before it was published. */
#pragma once

#include "agent/capture/tables.h"

/* The job is the stream's. `ring` may be NULL. */
struct joining {
    const struct job *job;
    const struct tables *tables;
    void (*ring)(const char *resource);
    text_list writers; /* "relation/transaction", of those that are still open */
};

/* Counts the journals that are not as they should be, and with `apply` puts them right. */
bool join_begin(const struct joining *, bool apply, size_t *count, struct err *);

/* Waits a moment for those transactions. */
bool join_await(struct joining *, struct db *, struct err *);

/* Once the stream has passed their commits: opens the journals, and counts them. If there are any,
 * the stream must end here. Some servers take a table for unpublished for as long as the stream
 * lasts that has met such a transaction. */
bool join_end(const struct joining *, size_t *count, struct err *);
