/* The requests that sites make. */
#pragma once

#include "platform/net/request.h"

enum { ROUTES_BODY_MOST = 4 << 20 };

/* `fleet` is a struct fleet. */
void routes_handle(void *fleet, const struct request *, struct answer *);
