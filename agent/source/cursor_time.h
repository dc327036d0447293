/* A time in whichever notation a cursor has it, and an earlier time in that same notation. */
#pragma once

#include "agent/record/date.h"

struct moment {
    enum { MOMENT_DATE, MOMENT_UNIX, MOMENT_UUID } notation;
    int64_t microseconds; /* since 1970 */
    int64_t per_second;   /* of a Unix time */
    struct date date;     /* of MOMENT_DATE, and otherwise zero */
    bool skipped;         /* by the clocks of its zone, so it is not from there */
};

bool moment_read(struct str text, const struct conventions *, struct moment *);

/* Of any version. */
bool moment_is_uuid(struct str text);

/* A date as seconds since 1970 on its own clock. */
int64_t moment_wall(const struct moment *);

/* `text`, which was read as the moment, at least `seconds` earlier on its own clock. NULL if that
 * cannot be written so that it is sure to mean the same to the source. */
const char *moment_earlier(struct arena *, const char *text, const struct moment *, int64_t seconds,
                           const struct conventions *);
