/* Small runs of new files are delivered several at a time, since a transaction costs far more than
 * their rows. The table and the history end up as if they had gone one by one. */
#pragma once

#include "agent/state/model.h"
#include "agent/state/queue.h"

/* How many runs to try at once. Starts zeroed. */
struct batch_size {
    size_t most;
    size_t wait, last_wait; /* deliveries of one run before the next try */
};

/* Adds those behind the one run in `runs` that can go with it, and passes them through the gate. */
bool batch_gather(const struct job *, const struct model *, const struct batch_size *,
                  run_list *runs, struct err *);

void batch_note(struct batch_size *, bool delivered);
