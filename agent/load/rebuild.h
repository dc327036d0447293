/* Rows that a change of the mapping cannot reach through the source: noticing them, and filling
 * them from `data`. */
#pragma once

#include "agent/state/delivery.h"

/* After a sync that has read and delivered all there is. Keeps the warning columns.stale. */
bool rebuild_watch(const struct job *, struct err *);

/* In one transaction. In a rehearsal it only counts. */
bool rebuild_table(const struct job *, struct rebuild *, struct err *);
