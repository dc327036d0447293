/* Notices that a run has known records under keys that are spelled another way, as when a
 * spreadsheet has dropped their leading zeros. Each would otherwise be loaded a second time. */
#pragma once

#include "agent/state/model.h"
#include "agent/state/queue.h"

/* If so, sets `key` to the key's fields, and the run remembers it. */
bool key_format_check(const struct job *, struct run *, const struct model *, text_list *key,
                      struct err *);
