/* `rateLimit`: requests leave at even intervals, from however many processes. */
#pragma once

#include "platform/net/http.h"

/* `gap` is in microseconds. Those with one `folder` and `name` share it. NULL on failure. */
struct pace *pace_open(struct arena *, const char *folder, const char *name, int64_t gap,
                       struct err *);

/* Returns when a request may go, or fails if that is after `deadline`. */
bool pace_wait(struct pace *, struct http *, int64_t deadline, struct err *);
