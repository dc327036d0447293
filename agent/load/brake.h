/* The delete brake, which holds a run that would lose many rows. */
#pragma once

#include "agent/load/changes.h"

/* Holds the run if need be, and sets its stage. */
bool brake_apply(const struct job *, const struct receipt *done, const struct changes *,
                 struct run *, struct err *);

/* What that goes by. `deletes` is 0 unless they are too many. */
struct run_at_brake brake_judge(const struct job *, const struct receipt *done,
                                const struct changes *, const struct run *);
