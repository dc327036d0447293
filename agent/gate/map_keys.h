/* A run's shape has those keys of its maps that were in use when it was read. A rename or an edit
 * of the mapping can bring others into use, which are then looked for in its records. */
#pragma once

#include "agent/state/queue.h"

/* Adds to the run's `shape` the `names` that lie in its maps. */
bool map_keys_seek(const struct job *, const struct run *, const text_list *names, struct shape *,
                   struct err *);

/* The same for the new names of `renames`. */
bool map_keys_seek_renamed(const struct job *, const struct run *, const rename_list *renames,
                           struct shape *, struct err *);
