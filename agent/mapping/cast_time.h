/* The casts to `date` and `timestamp`. For cast.c. */
#pragma once

#include "agent/mapping/cast.h"

enum cast_result cast_time(const struct cast *, struct value, struct buf *out);
