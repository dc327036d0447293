/* Time, in milliseconds. The time of day only labels things; waits use the steady clock. */
#pragma once

#include "platform/base/mem.h"

#define CLOCK_SECOND INT64_C(1000)
#define CLOCK_MINUTE (60 * CLOCK_SECOND)
#define CLOCK_HOUR (60 * CLOCK_MINUTE)
#define CLOCK_DAY (24 * CLOCK_HOUR)

int64_t clock_now(void);
int64_t clock_steady(void);
void clock_sleep(int64_t span);

/* In UTC: by a strftime format, as "2026-12-25T08:30:00.000Z", and as "2026-12-25 08:30:00". */
char *clock_format(struct arena *, int64_t time, const char *format);
char *clock_iso(struct arena *, int64_t time);
char *clock_text(struct arena *, int64_t time);

/* From the first of January 1970 to a date. The year before 1 is 0, and none is before -4799. */
int64_t clock_days(int64_t year, int64_t month, int64_t day);

/* "45s", "12m", "26h", "3d" */
char *clock_span(struct arena *, int64_t span);

/* Whether `zone` is UTC or a name in the system's time zone database. */
bool clock_zone_exists(const char *zone);

/* Turns seconds on the wall clocks of `zone` into seconds in UTC. Returns how many moments show
 * that time: 0 when clocks skipped it, 2 when they went back over it. */
int clock_from_zone(const char *zone, int64_t wall, int64_t *utc);
int64_t clock_to_zone(const char *zone, int64_t utc); /* the other way */
