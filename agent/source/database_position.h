/* Where a table's read left off. Beside the cursor's top it remembers the rows just below, so that
 * the next read can tell which have appeared there since: an id that committed late, or any new
 * value while a stray one is on top. The same table always gives the same text. */
#pragma once

#include "platform/base/mem.h"

enum { POSITION_ROWS = 500 }; /* how many are remembered */

struct position {
    uint64_t layout, terms; /* digests of the columns, and of whatever else it depends on */
    const char *top;        /* NULL if there is no position */
    bool by_instant;        /* values were compared as times, and not by the database */

    bool remembers;    /* false for one that an earlier version stored */
    const char *bound; /* it knows of the rows above this value; NULL for all */
    LIST(uint32_t) seen;
};

/* Gives no top unless `text`, which may be NULL, was written under this layout and these terms. */
struct position database_position_read(struct arena *, const char *text, uint64_t layout,
                                       uint64_t terms);

/* NULL if it has no top. Sorts `seen`. */
const char *database_position_write(struct arena *, struct position *);

/* A row is known by a digest of its value, and by how many rows with that value came before it. So
 * one more row with a known value is new as well. */
struct position_row {
    uint64_t value, ties;
};

/* Takes rows from the highest value down. Those of one value are remembered all or not at all, so
 * false means that there is no room for this value, which is then the bound. */
bool database_position_remember(struct arena *, struct position *, struct position_row);

/* Of a position that was read. */
bool database_position_has_seen(const struct position *, struct position_row);
