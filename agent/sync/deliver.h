/* The second half of a sync: from the outbox, through the gate, into the destination. */
#pragma once

#include "agent/state/job.h"

struct deliveries {
    outcome_list outcomes; /* the runs delivered, then those that still wait */
    uint64_t delivered;
    struct failure failure;
    bool reload_due; /* the source must be read anew */
};

/* Checks the ledger even when nothing is queued. The caller holds the delivery lock. */
struct deliveries deliver(const struct job *);
