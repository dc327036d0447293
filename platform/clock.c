#include "platform/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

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

static int64_t offset_at(int64_t utc)
{
    time_t seconds = utc;
    struct tm parts = {0};
    (void)localtime_r(&seconds, &parts);
    return parts.tm_gmtoff;
}

static void enter_zone(const char *zone)
{
    if (text_equal(getenv("TZ"), zone))
        return;
    mem_check(setenv("TZ", zone, 1) == 0 ? &zone : NULL);
    tzset();
}

int64_t clock_to_zone(const char *zone, int64_t utc)
{
    if (text_equal(zone, "UTC"))
        return utc;
    enter_zone(zone);
    return utc + offset_at(utc);
}

int clock_from_zone(const char *zone, int64_t wall, int64_t *utc)
{
    *utc = wall;
    if (text_equal(zone, "UTC"))
        return 1;
    enter_zone(zone);
    const int64_t day = CLOCK_DAY / CLOCK_SECOND;
    int64_t offsets[] = {offset_at(wall - day), offset_at(wall + day)};
    int moments = 0;
    for (size_t i = offsets[0] == offsets[1]; i < COUNT(offsets); i++) {
        if (offset_at(wall - offsets[i]) == offsets[i]) {
            *utc = wall - offsets[i];
            moments++;
        }
    }
    return moments;
}
