#include "config/schedule.h"

#include <stdlib.h>
#include <time.h>

#include "platform/base/clock.h"

static const struct range {
    unsigned long first, last;
    const char *names;
} ranges[CRON_FIELDS] = {
    {0, 59, ""},
    {0, 23, ""},
    {1, 31, ""},
    {1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {0, 7, "sunmontuewedthufrisat"},
};

static bool take_value(char **at, const struct range *range, unsigned long *value)
{
    for (size_t i = 0; range->names[i]; i += 3) {
        if (strncasecmp(*at, range->names + i, 3) == 0) {
            *at += 3;
            *value = range->first + i / 3;
            return true;
        }
    }
    return char_is_digit(**at) && (*value = strtoul(*at, at, 10)) >= range->first &&
           *value <= range->last;
}

static bool skip(char **at, char c)
{
    return **at == c && ++*at;
}

static bool take_field(char **at, const struct range *range, uint64_t *bits)
{
    do {
        unsigned long first = range->first, last = range->last, step = 1;
        if (!skip(at, '*')) {
            if (!take_value(at, range, &first))
                return false;
            last = **at == '/' ? last : first;
            if (skip(at, '-') && (!take_value(at, range, &last) || last < first))
                return false;
        }
        if (skip(at, '/') && !take_value(at, &(struct range){1, range->last, ""}, &step))
            return false;
        for (; first <= last; first += step)
            *bits |= UINT64_C(1) << first;
    } while (skip(at, ','));
    size_t gap = strspn(*at, " \t");
    *at += gap;
    return gap || !**at;
}

static bool parse_cron(char *at, uint64_t cron[CRON_FIELDS])
{
    for (size_t i = 0; i < CRON_FIELDS; i++)
        if (!take_field(&at, &ranges[i], &cron[i]))
            return false;
    cron[CRON_WEEKDAY] = (cron[CRON_WEEKDAY] | cron[CRON_WEEKDAY] >> 7) & 0x7f;
    return !*at;
}

void option_schedule(struct loader *loader, const struct option *option, const struct node *node,
                     void *to)
{
    struct schedule *schedule = to;
    *schedule = (struct schedule){0};
    if (option_parse_duration(node->text, &schedule->interval)
            ? schedule->interval == 0
            : !parse_cron(arena_text(loader->arena, str_of(node->text)), schedule->cron))
        option_expect(loader, option, node,
                      "an interval such as 15m, or five cron fields such as \"0 6 * * 1-5\"");
}

static int64_t wall_minute(int64_t time)
{
    struct tm parts = {0};
    (void)localtime_r(&(time_t){time / CLOCK_SECOND}, &parts);
    return (time + parts.tm_gmtoff * CLOCK_SECOND) / CLOCK_MINUTE;
}

/* As in cron, if both kinds of day are restricted then either will do. */
static bool matches(const uint64_t cron[CRON_FIELDS], int64_t minute)
{
    struct tm at = {0};
    (void)gmtime_r(&(time_t){minute * 60}, &at);
    bool day = cron[CRON_DAY] >> at.tm_mday & 1, weekday = cron[CRON_WEEKDAY] >> at.tm_wday & 1;
    bool either = cron[CRON_DAY] != 0xfffffffe && cron[CRON_WEEKDAY] != 0x7f;
    return (either ? day || weekday : day && weekday) &&
           (cron[CRON_MINUTE] >> at.tm_min & cron[CRON_HOUR] >> at.tm_hour &
            cron[CRON_MONTH] >> (at.tm_mon + 1) & 1);
}

bool schedule_fires(const struct schedule *schedule, int64_t last, int64_t now)
{
    if (schedule->interval || last / CLOCK_MINUTE == now / CLOCK_MINUTE)
        return false;
    int64_t minute = wall_minute(now), after = wall_minute(last);
    if (schedule->cron[CRON_HOUR] != 0xffffff && wall_minute(now - CLOCK_HOUR) == minute)
        return false; /* the clocks have gone back, and this hour has had its turn */
    if (after < minute - 31 * CLOCK_DAY / CLOCK_MINUTE)
        return true;
    do {
        if (matches(schedule->cron, minute))
            return true;
    } while (--minute > after);
    return false;
}
