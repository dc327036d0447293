/* Whether a resource that hides a field has plain or protected ids. It keeps the kind that its rows
 * have, which the ids themselves show, so that a lost state doubles nothing. */
#pragma once

#include "agent/load/changes.h"

/* Sets `protection` and `key_digest`. Fails rather than begin ids that give a value away. */
bool id_kind_choose(const struct changes_setup *, struct changes *, struct err *);

/* Counts a receipt's rows whose ids give a hidden value away, where that needs a warning. */
bool id_kind_count_guessable(const struct job *, struct destination *, const struct mapping *,
                             const struct receipt *, uint64_t *count, struct err *);
