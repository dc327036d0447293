/* Dates and times as people write them: 2026-03-25T08:30Z and 25/03/26 and Mar 25, 2026 8:30 PM. */
#pragma once

#include "config/config.h"
#include "platform/base/buf.h"

struct date {
    int year, month, day;
    int seconds, microseconds; /* into the day */
    int nanoseconds;           /* beyond those */
    bool short_year;           /* its century is a guess */
    bool timed, zoned;
    int offset;           /* seconds east of UTC */
    bool ambiguous;       /* such as 01/02/2026 without a settled order */
    enum date_order clue; /* the only order under which this reads */
    char gap;             /* between day and month, if their order matters */
    int first, last;      /* of 26/03/25, which may also have its year first; otherwise 0 */
    enum { DASH_NONE, DASH_OFFSET, DASH_EITHER } dash; /* 22:00-06:00 may as well be a shift */
    bool code;                                         /* 10-SET-20, which may as well be no date */
    bool compact;                                      /* 20260325, which may as well be a number */
};

bool date_read(struct str text, enum date_order, struct date *);

/* Seconds since 1970 in UTC. Returns as clock_from_zone does; `zone` is for a date without one. */
int date_moment(const struct date *, const char *zone, int64_t *utc);

/* From seconds since 1970. False outside the years 1 to 9999. */
bool date_of_seconds(int64_t seconds, struct date *);

/* 2026-03-25 */
void date_write(const struct date *, struct buf *out);

/* 2026-03-25T08:30:00.250000Z. False, writing nothing, outside the years 1 to 9999. */
bool date_write_moment(int64_t utc, int microseconds, struct buf *out);
