/* Walks a run's keys and the key index side by side, and decides the fate of each id. */
#pragma once

#include "agent/load/changes.h"
#include "storage/sorter.h"

/* Adds to `todo` an action's letter and an id, under the record's ordinal, with deletions last. */
bool key_merge(const struct changes_setup *, struct changes *, struct sorter *todo, struct err *);
