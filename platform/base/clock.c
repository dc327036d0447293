#include "platform/base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "platform/base/hash.h"
#include "platform/base/text.h"

enum { DAY_SECONDS = CLOCK_DAY / CLOCK_SECOND };

static int64_t read_clock(clockid_t which)
{
    struct timespec now = {0};
    (void)clock_gettime(which, &now);
    return now.tv_sec * CLOCK_SECOND + now.tv_nsec / 1000000;
}

int64_t clock_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t clock_steady(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void clock_sleep(int64_t span)
{
    (void)nanosleep(&(struct timespec){span / CLOCK_SECOND, span % CLOCK_SECOND * 1000000}, NULL);
}

char *clock_format(struct arena *arena, int64_t time, const char *format)
{
    time_t seconds = time / CLOCK_SECOND;
    struct tm parts = {0};
    char text[64];
    (void)gmtime_r(&seconds, &parts);
    return arena_text(arena, (struct str){text, strftime(text, sizeof text, format, &parts)});
}

char *clock_iso(struct arena *arena, int64_t time)
{
    return arena_printf(arena, "%s.%03dZ", clock_format(arena, time, "%Y-%m-%dT%H:%M:%S"),
                        (int)(time % CLOCK_SECOND));
}

char *clock_text(struct arena *arena, int64_t time)
{
    return clock_format(arena, time, "%Y-%m-%d %H:%M:%S");
}

char *clock_span(struct arena *arena, int64_t span)
{
    static const struct {
        int64_t size;
        char letter;
    } units[] = {{CLOCK_DAY, 'd'}, {CLOCK_HOUR, 'h'}, {CLOCK_MINUTE, 'm'}, {CLOCK_SECOND, 's'}};
    size_t i = 0;
    while (i + 1 < COUNT(units) && span < 2 * units[i].size)
        i++;
    return arena_printf(arena, "%" PRId64 "%c", span > 0 ? span / units[i].size : 0,
                        units[i].letter);
}

/* With years that start in March, a leap day is the last of its year. They are counted from long
 * ago, so that no division meets a negative number. */
int64_t clock_days(int64_t year, int64_t month, int64_t day)
{
    enum { FIRST_YEAR = -4800, FIRST_TO_1970 = 2472632 };
    year -= FIRST_YEAR + (month <= 2);
    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 +
           day - 1 - FIRST_TO_1970;
}

bool clock_zone_exists(const char *zone)
{
    if (text_equal(zone, "UTC"))
        return true;
    SCOPED(arena_free) struct arena arena = {0};
    const char *folder = getenv("TZDIR") ? getenv("TZDIR") : "/usr/share/zoneinfo";
    FILE *file = fopen(arena_printf(&arena, "%s/%s", folder, zone), "rbe");
    char magic[4];
    bool found = file && fread(magic, sizeof magic, 1, file) == 1 && !memcmp(magic, "TZif", 4);
    if (file)
        (void)fclose(file);
    return found && zone[0] != '/';
}

/* The C library knows one zone at a time. The machine's is put back at once, since SQLite's
 * `localtime` and the programs that Siphon starts go by it. */
static int32_t look_up_offset(const char *zone, int64_t utc)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char *before = text_copy(&arena, getenv("TZ"));
    time_t seconds = utc;
    struct tm parts = {0};
    mem_check(setenv("TZ", zone, 1) ? NULL : &parts);
    tzset();
    (void)localtime_r(&seconds, &parts);
    mem_check((before ? setenv("TZ", before, 1) : unsetenv("TZ")) ? NULL : &parts);
    tzset();
    return (int32_t)parts.tm_gmtoff;
}

struct zone_day {
    uint64_t tag;
    int32_t before, after; /* the offsets on either side of `change` */
    int64_t change;
};

static struct zone_day look_up_day(const char *zone, int64_t start, uint64_t tag)
{
    int64_t end = start + DAY_SECONDS;
    struct zone_day day = {.tag = tag,
                           .before = look_up_offset(zone, start),
                           .after = look_up_offset(zone, end),
                           .change = end};
    while (day.before != day.after && start + 1 < day.change) {
        int64_t middle = start + (day.change - start) / 2;
        *(look_up_offset(zone, middle) == day.before ? &start : &day.change) = middle;
    }
    return day;
}

/* Changing the zone reads its file, so what was looked up is remembered, for some 180 years. */
static int64_t offset_at(const char *zone, int64_t utc)
{
    static struct zone_day days[1 << 16];
    int64_t day = utc / DAY_SECONDS - (utc % DAY_SECONDS < 0);
    uint64_t tag = hash_bytes(str_of(zone), 0) + (uint64_t)day;
    struct zone_day *known = &days[tag % COUNT(days)];
    if (known->tag != tag)
        *known = look_up_day(zone, day * DAY_SECONDS, tag);
    return utc < known->change ? known->before : known->after;
}

int64_t clock_to_zone(const char *zone, int64_t utc)
{
    return text_equal(zone, "UTC") ? utc : utc + offset_at(zone, utc);
}

int clock_from_zone(const char *zone, int64_t wall, int64_t *utc)
{
    *utc = wall;
    if (text_equal(zone, "UTC"))
        return 1;
    int64_t offsets[] = {offset_at(zone, wall - DAY_SECONDS), offset_at(zone, wall + DAY_SECONDS)};
    int moments = 0;
    for (size_t i = offsets[0] == offsets[1]; i < COUNT(offsets); i++) {
        if (offset_at(zone, wall - offsets[i]) == offsets[i]) {
            *utc = wall - offsets[i];
            moments++;
        }
    }
    return moments;
}
