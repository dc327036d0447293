/* The profile of a resource's values. Each is kept under the run that left it, so that rejecting a
 * run that has passed the gate brings the one before back. */
#pragma once

#include "agent/state/job.h"
#include "agent/values/values.h"

/* The newest, or an empty one. NULL on failure. */
struct profile *profiles_load(const struct job *, struct err *);

/* The rest go inside a transaction. Runs from `head` on may yet be rejected. */
void profiles_save(const struct job *, const struct profile *, uint64_t sequence, uint64_t head);
void profiles_replace(const struct job *, const struct profile *);

/* Removes those of this run and later ones; for 0, all. */
void profiles_undo(const struct job *, uint64_t sequence);

/* The sample of a large run is taken while it is read, which spares the gate a pass over it. */
void profiles_save_sample(const struct job *, uint64_t sequence, const text_list *key,
                          const struct value_sample *);

/* `*found` is false if there is none under that key. Not inside a transaction. */
bool profiles_load_sample(const struct job *, uint64_t sequence, const text_list *key,
                          struct value_sample *, bool *found, struct err *);
