/* The first stage: from the source into the outbox.
 *
 * extract.c decides by the checkpoints what must be read, and queues a run for it. `intake` takes
 * that run's records, has `observing` find their shape, and sets the bad ones aside. */
#pragma once

#include "agent/state/job.h"
#include "agent/warning/warning.h"

struct extraction {
    bool changed;          /* the source had something new */
    outcome_list failures; /* a unit that fails does not stop the next */
    bool outbox_full;
    bool put_off;          /* a captured table waits for its queued runs, or for the stream */
    warning_list warnings; /* of all units, read now or before */
    bool finished;         /* it came to each unit, so those are all */
};

/* `full` is 0, or any number that is the same for each round of one `sync --full`. */
struct extraction extract(const struct job *, uint64_t full);
