/* Lists a connection's tables, and works out which are resources and under which keys. */
#pragma once

#include "agent/state/found.h"

/* Takes the listing's job, and keeps what it finds and how it went, unless that is a rehearsal. If
 * it fails, `found` is what was known before. */
bool discover(const struct job *, struct found *, struct err *);
