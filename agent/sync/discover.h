/* Lists a connection's tables, and works out which are resources and under which keys. */
#pragma once

#include "agent/state/found.h"
#include "agent/warning/warning.h"

/* Takes the listing's job, and keeps what it finds and how it went, unless that is a rehearsal. If
 * it fails, `found` is what was known before. */
bool discover(const struct job *, struct found *, struct err *);

/* Of a listing that has been made. `warnings` gets those that now stand. No I/O. */
struct found discover_merge(const struct job *, const struct found *was, const found_list *listed,
                            warning_list *warnings);
