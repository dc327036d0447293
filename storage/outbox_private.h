/* What the files of the outbox share.
 *
 * A run is stored whole, or as its difference from an earlier run, its base:
 *
 *     whole      = (origin, line, sized record)*
 *     difference = (origin, line, 0, sized record | origin, line, 1 + skipped, copied)*
 *
 * The origin is sized, and empty while it stays the same. A copy passes over `skipped` records of
 * the base and takes the next `copied`, with their lines moved so that the first is on `line`. */
#pragma once

#include "storage/outbox.h"
#include "storage/spool.h"

/* The blocks of a difference have keys of their own, so neither form can be read as the other. */
static inline struct key outbox_blocks_key(const char *resource, uint64_t sequence, bool difference)
{
    struct key key = key_at(TABLE_RECORDS, resource, sequence);
    return difference ? key_and(key, UINT64_MAX) : key;
}

struct outbox_reader {
    struct arena *arena;
    struct store *store;
    const char *resource, *origin;
    uint64_t sequence, left;
    struct spool_reader *spool; /* NULL until the first record is asked for */

    struct outbox_reader *base; /* NULL for a run that is stored whole */
    uint64_t copies, shift;     /* what is left of the copy under way, and how its lines move */
};

/* outbox_read.c. As outbox_next, for a run whose count is not known. */
bool outbox_step(struct outbox_reader *, struct outbox_record *, struct err *);

/* outbox_match.c. Finds the records of a new run in its base, going only forwards. */
struct match {
    uint64_t skipped, line; /* the records passed over since the last match, and the base's line */
};

struct matcher *matcher_open(struct arena *, struct store *, const char *resource, uint64_t base);
bool matcher_find(struct matcher *, struct str record, struct match *);

/* outbox_link.c. Which run needs which. */
struct link {
    uint64_t base;  /* 0 for a difference that copies nothing */
    uint64_t place; /* how many reads it is after the run that its bases lead back to */
};

/* False for a run that is stored whole, and on failure. */
bool link_get(struct store *, const char *resource, uint64_t sequence, struct link *, struct err *);

/* Inside a transaction. The first chooses a base for the read after `previous`, keeps it from being
 * removed, and returns it, or 0. The second lets it go again. */
uint64_t link_after(struct store *, const char *resource, uint64_t sequence, uint64_t previous);
void link_cut(struct store *, const char *resource, uint64_t sequence);

/* outbox_usage.c. Inside a transaction. 0 bytes forgets the run. */
void usage_set(struct store *, const char *resource, uint64_t sequence, uint64_t bytes);
