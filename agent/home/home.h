/* Home, which a fleet of sites reports to. serve.c runs its processes, routes.c answers the sites,
 * and fleet_console.c the pages. They work on the tables of fleet.h: registry.h says who belongs,
 * with certificates from authority.c; receive.h files what they send; overview.h sums that up. */
#pragma once

#include "agent/console/console.h"
#include "agent/home/overview.h"
#include "agent/home/receive.h"
#include "agent/home/registry.h"

enum { ROUTES_BODY_MOST = 4 << 20 };

/* Returns at SIGTERM or SIGINT, and fails only if it cannot start. */
bool home_serve(struct arena *, struct fleet *, struct err *);

/* Each is a server's `handle`. */
void routes_handle(void *fleet, const struct request *, struct answer *);
void fleet_console_handle(void *fleet, const struct request *, struct answer *);
