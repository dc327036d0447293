/* A run's shape has those keys of its maps that were in use when it was read. A rename or an edit
 * of the mapping can bring others into use, which are then looked for in its records. */
#pragma once

#include "agent/gate/examine.h"

/* Adds to the examination's shapes what its uses name under the pairings so far, and the new names
 * of `renames`. */
bool map_keys_seek(const struct job *, const struct run *, const rename_list *renames,
                   struct examination *, struct err *);
