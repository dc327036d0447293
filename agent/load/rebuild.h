/* Rows that a change of the mapping cannot reach through the source: noticing them, and filling
 * them from `data`. */
#pragma once

#include "agent/state/delivery.h"

/* After a sync that has read and delivered all there is. Keeps the warning columns.stale. */
bool rebuild_watch(const struct job *, struct err *);

struct rebuilt {
    struct rebuild rebuild;
    text_list spared; /* columns whose field has been written in two ways, which `data` does not
                         tell apart */
};

/* In one transaction. In a rehearsal it only counts. */
bool rebuild_table(const struct job *, struct rebuilt *, struct err *);
