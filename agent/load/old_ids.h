/* Finds the rows that a run replaces with rows under other ids: after a key has been spelled
 * another way, and in the files that are read again after a change of `key`. */
#pragma once

#include "agent/load/changes.h"

/* Lives in the arena. */
struct old_ids *old_ids_open(struct arena *, const struct changes_setup *, const struct changes *);

/* Each id of the run, and in a reload each that the destination has. */
bool old_ids_see(struct old_ids *, const char *id, bool in_run, struct err *);

/* Gives the replaced ids, and may give some that the run has too. */
bool old_ids_find(struct old_ids *, destination_id_fn *, void *context, struct err *);
