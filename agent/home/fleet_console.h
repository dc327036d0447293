/* Home's console. */
#pragma once

#include "agent/console/console.h"

/* A server's `handle`, whose context is a `struct fleet`. */
void fleet_console_handle(void *context, const struct request *, struct answer *);
