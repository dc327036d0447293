/* A cursor's values, which are text: whole numbers, times, or anything else that sorts. Where an
 * answer is NULL there is no safe place to go on from, so the caller reads everything. */
#pragma once

#include "agent/source/cursor_time.h"
#include "config/config.h"

struct lookback {
    enum { LOOKBACK_UNSET, LOOKBACK_COUNT, LOOKBACK_SPAN } kind;
    int64_t amount;
};

option_fn option_lookback; /* struct lookback */

/* For the check of a resource that has that option. */
void cursor_check_lookback(struct loader *, const struct node *, const struct config_resource *);

/* Fails, as the values of the cursor `name` do not suit `lookback`. */
bool cursor_refuse_lookback(const char *name, struct lookback, struct err *);

/* Whether it is written as a time: in a form that date_read knows, as Unix seconds, milliseconds
 * or microseconds between 2001 and 2100, or as a version 7 UUID. A large id can pass for one. */
bool cursor_is_time(const char *value, const struct conventions *);

/* Gives a time as microseconds since 1970. False also if its day and month can be read two ways. */
bool cursor_instant(struct str value, const struct conventions *, int64_t *microseconds);

/* Whether it is a finite number or a time. */
bool cursor_is_measure(const char *value, const struct conventions *);

/* False if `lookback` is a duration and `value` no time, or a count and `value` no whole number. */
bool cursor_suits(const char *value, struct lookback, const struct conventions *);

/* How many seconds cursor_back takes from a time. */
int64_t cursor_reach(const struct cursor_time *, struct lookback, const struct conventions *);

/* The value `lookback` before `value`, written in the same way, or NULL. Unless it is set, that is
 * 5 minutes for a time and nothing otherwise. A local time also allows for changing clocks. */
const char *cursor_back(struct arena *, const char *value, struct lookback,
                        const struct conventions *);

/* `value`, unless it is a time after the read `began`: going on from there would skip what is
 * written before then. Gives an earlier time in that case, or NULL. A random UUID and a date that
 * reads two ways give NULL. With a count for `lookback`, a whole number is never a time. */
const char *cursor_capped(struct arena *, const char *value, int64_t began, struct lookback,
                          const struct conventions *);

/* Whether `a` comes before `b`: as numbers or times if both are, and otherwise by their bytes. */
bool cursor_precedes(struct str a, struct str b, const struct conventions *);
