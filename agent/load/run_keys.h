/* The first pass over a run: each record's id and digests, sorted as the key index is. */
#pragma once

#include "agent/load/changes.h"
#include "storage/keyindex.h"

struct run_keys_entry {
    struct keyindex_entry entry;
    uint64_t ordinal; /* its place in the run, from 1; 0 for an id that the destination has */
    bool obsolete;    /* instead of either: the id is no record's, unless the run has it too */
    bool gone;        /* and that is because its record was deleted, not because it has another */
};

/* Sets records without a key aside, and counts them in `changes`. NULL on failure. */
struct run_keys *run_keys_take(struct arena *, const struct changes_setup *, struct changes *,
                               struct err *);

/* By hash, id and ordinal. The id lasts until the next call. */
bool run_keys_next(struct run_keys *, struct run_keys_entry *, struct err *);

/* Whether the run has all that there are. */
bool run_keys_has_children_of(const struct run_keys *, uint64_t parent);
