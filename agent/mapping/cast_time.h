/* The casts to dates and times. For cast.c. */
#pragma once

#include "agent/mapping/cast.h"

enum cast_result cast_time(const struct cast *, struct value, struct buf *out);

/* 08:30:00.250000 */
enum cast_result cast_time_of_day(const struct cast *, struct str text, struct buf *out);
