/* `output.after`. It is due from the commit that acknowledges a run until it has succeeded, so a
 * crash or a failure can only make it run again. */
#pragma once

#include "agent/state/job.h"

/* If it is due. The caller holds the delivery lock. */
bool after_run(const struct job *, struct err *);
