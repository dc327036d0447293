/* Which of the source's transactions a resource has read. It is stored as a unit's position. No
 * I/O. */
#pragma once

#include "platform/base/mem.h"

struct cut {
    uint64_t epoch;  /* of the journal; 0 for a position that is no cut */
    uint64_t layout; /* a digest of all that can change a table's rows without a trace in the log */

    /* It has those that were committed before `before`, and those before `seen_before` that the
     * snapshot saw. That is "xmin:xmax:running,running", as Postgres writes it, or NULL. */
    uint64_t before, seen_before;
    const char *snapshot;
};

struct cut cut_read(struct arena *, const char *position);
const char *cut_write(struct arena *, const struct cut *);

/* The log gives only the lower half of a transaction's id. */
bool cut_has(const struct cut *, uint64_t commit, uint32_t xid);
