/* A queued run that is damaged costs no restore: only itself, and the runs that rest on it. */
#pragma once

#include "agent/state/delivery.h"

/* Reads every queued run through, removes those that are damaged, and has what they were read from
 * read again. Returns whether there were any. The caller holds both locks. */
bool salvage_queue(const struct job *, struct err *);

/* How many files of such runs have yet to be read again. */
uint64_t salvage_count_lost(const struct job *, const struct delivery *);
