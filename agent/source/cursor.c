#include "agent/source/cursor.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "platform/base/clock.h"

#define USUAL_SPAN (5 * CLOCK_MINUTE)

void option_lookback(struct loader *loader, const struct option *option, const struct node *node,
                     void *to)
{
    struct lookback *lookback = to;
    bool count = !node->text[strspn(node->text, "0123456789")];
    lookback->kind = count ? LOOKBACK_COUNT : LOOKBACK_SPAN;
    (count ? option_count : option_duration)(loader, option, node, &lookback->amount);
}

void cursor_check_lookback(struct loader *loader, const struct node *node,
                           const struct config_resource *resource)
{
    if (node_get(node, "lookback") && !resource->cursor)
        node_problem(loader, node_get(node, "lookback"), "`lookback` needs a `cursor`");
}

bool cursor_refuse_lookback(const char *name, struct lookback lookback, struct err *err)
{
    bool count = lookback.kind == LOOKBACK_COUNT;
    err_set(err, ERR_OPERATOR, "cursor.lookback", "`lookback` is a %s, but `%s` does not hold %s",
            count ? "count" : "duration", name, count ? "whole numbers" : "times");
    return err_hint(err, "Give a duration such as 5m for times, or a count for whole numbers.");
}

/* A long double holds every integer of 64 bits. */
static bool as_number(struct str text, long double *number)
{
    char digits[64] = "", *end;
    if (!text.len || text.len >= sizeof digits)
        return false;
    *number = strtold(memcpy(digits, text.at, text.len), &end);
    return !*end && isfinite(*number);
}

static bool is_counted(const char *value, struct lookback lookback, long long *number)
{
    char *end;
    if (lookback.kind != LOOKBACK_COUNT)
        return false;
    errno = 0;
    *number = strtoll(value, &end, 10);
    return end > value && !*end && !errno;
}

bool cursor_is_time(const char *value, const struct conventions *conventions)
{
    return cursor_time_read(str_of(value), conventions, &(struct cursor_time){0});
}

bool cursor_instant(struct str value, const struct conventions *conventions, int64_t *microseconds)
{
    struct cursor_time moment;
    if (!cursor_time_read(value, conventions, &moment) || moment.date.ambiguous)
        return false;
    *microseconds = moment.microseconds;
    return true;
}

bool cursor_is_measure(const char *value, const struct conventions *conventions)
{
    return as_number(str_of(value), &(long double){0}) || cursor_is_time(value, conventions);
}

bool cursor_suits(const char *value, struct lookback lookback,
                  const struct conventions *conventions)
{
    return !lookback.amount || is_counted(value, lookback, &(long long){0}) ||
           (lookback.kind == LOOKBACK_SPAN && cursor_is_time(value, conventions));
}

static int64_t seconds_of(int64_t span)
{
    return span / CLOCK_SECOND + (span % CLOCK_SECOND > 0);
}

/* How far to turn a local time back for `seconds` of real time. In the hour that clocks repeat,
 * what is yet to come can show any time of that hour. A skipped hour counts for nothing. */
static int64_t local_seconds(const char *zone, int64_t wall, int64_t seconds)
{
    const int64_t minute = CLOCK_MINUTE / CLOCK_SECOND;
    int64_t earlier = wall, from, to;
    while (clock_from_zone(zone, earlier, &from) != 1)
        earlier -= minute;
    earlier -= seconds;
    while (!clock_from_zone(zone, earlier, &to) || to > from - seconds)
        earlier -= minute;
    return wall - earlier;
}

int64_t cursor_reach(const struct cursor_time *moment, struct lookback lookback,
                     const struct conventions *conventions)
{
    int64_t seconds = seconds_of(lookback.kind == LOOKBACK_UNSET ? USUAL_SPAN : lookback.amount);
    bool local = moment->date.timed && !moment->date.zoned && conventions->zone;
    return local ? local_seconds(conventions->zone, cursor_time_wall(moment), seconds) : seconds;
}

const char *cursor_back(struct arena *arena, const char *value, struct lookback lookback,
                        const struct conventions *conventions)
{
    long long number;
    struct cursor_time moment;
    if (!cursor_suits(value, lookback, conventions))
        return NULL;
    if (lookback.amount && is_counted(value, lookback, &number))
        return __builtin_sub_overflow(number, lookback.amount, &number)
                   ? NULL
                   : arena_printf(arena, "%lld", number);
    if (!cursor_time_read(str_of(value), conventions, &moment))
        return value;
    /* Placeholders such as 0001-01-01 stand for no time that a late commit could have. */
    if (moment.notation == NOTATION_DATE && moment.date.year < 1900)
        return value;
    int64_t seconds = cursor_reach(&moment, lookback, conventions);
    if (!seconds && moment.notation == NOTATION_DATE && !moment.date.ambiguous)
        return value;
    return cursor_time_earlier(arena, value, &moment, seconds, conventions);
}

/* A time without an offset may be on any clock, and the slowest is 12 hours behind. */
const char *cursor_capped(struct arena *arena, const char *value, int64_t began,
                          struct lookback lookback, const struct conventions *conventions)
{
    struct cursor_time moment;
    if (is_counted(value, lookback, &(long long){0}))
        return value;
    if (!cursor_time_read(str_of(value), conventions, &moment))
        return cursor_is_uuid(str_of(value)) ? NULL : value;
    int64_t lead = moment.microseconds / 1000 - began;
    if (lead <= 0)
        return moment.date.ambiguous ? NULL : value;
    bool local = moment.notation == NOTATION_DATE && !moment.date.zoned;
    return cursor_time_earlier(arena, value, &moment,
                               seconds_of(lead + (local ? 12 * CLOCK_HOUR : USUAL_SPAN)),
                               conventions);
}

bool cursor_precedes(struct str a, struct str b, const struct conventions *conventions)
{
    long double first, second;
    int64_t sooner, later;
    if (as_number(a, &first) && as_number(b, &second))
        return first < second;
    if (cursor_instant(a, conventions, &sooner) && cursor_instant(b, conventions, &later) &&
        sooner != later)
        return sooner < later;
    int order = memcmp(a.at, b.at, a.len < b.len ? a.len : b.len);
    return order ? order < 0 : a.len < b.len;
}
