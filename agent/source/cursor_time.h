/* A time in whichever notation a cursor has it, and an earlier time in that same notation. */
#pragma once

#include "agent/record/date.h"

struct cursor_time {
    enum { NOTATION_DATE, NOTATION_UNIX, NOTATION_UUID } notation;
    int64_t microseconds; /* since 1970 */
    int64_t per_second;   /* of a Unix time */
    struct date date;     /* of NOTATION_DATE, and otherwise zero */
    bool skipped;         /* by the clocks of its zone, so it is not from there */
};

bool cursor_time_read(struct str text, const struct conventions *, struct cursor_time *);

/* Of any version. */
bool cursor_is_uuid(struct str text);

/* A date as seconds since 1970 on its own clock. */
int64_t cursor_time_wall(const struct cursor_time *);

/* `text`, which was read as the moment, at least `seconds` earlier on its own clock. NULL if that
 * cannot be written so that it is sure to mean the same to the source. */
const char *cursor_time_earlier(struct arena *, const char *text, const struct cursor_time *,
                                int64_t seconds, const struct conventions *);
