/* One sync of one resource: read what is new, then deliver what may go.
 *
 * `deliver` takes each queued run through the gate and the load, and tries again after giving way.
 * `batch` lets small runs go together. `discover` finds a database's tables. drivers.h lists every
 * source and destination. */
#pragma once

#include "agent/state/job.h"

/* Never fails as a whole: each failure is an outcome. */
outcome_list sync_resource(const struct job *, bool full);

/* Only delivers, unless the destination turns out to need a reload, a run is damaged, or captured
 * changes have waited behind the queue. */
outcome_list sync_resume(const struct job *);
