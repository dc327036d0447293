#include <stdlib.h>
#include <time.h>

#include "platform/base/clock.h"
#include "tests/unit/unit.h"

TEST(schedules)
{
    struct schedule schedule;
    assert_true(unit_option(arena, option_schedule, "*/20 6,18 1-3 feb sat-7", &schedule));
    const uint64_t expected[] = {1 | 1 << 20 | UINT64_C(1) << 40, 1 << 6 | 1 << 18, 0xe, 1 << 2,
                                 0x41};
    assert_memory_equal(schedule.cron, expected, sizeof expected);
    static const char *const wrong[] = {"0s",          "* * * *",     "* * * * * *", "60 * * * *",
                                        "*/0 * * * *", "5-1 * * * *", "** * * *"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(unit_option(arena, option_schedule, wrong[i], &schedule));
}

/* How often it fires in the days from `start`, looking every 20 seconds. */
static int firings(struct arena *arena, const char *text, int64_t start, int days)
{
    struct schedule schedule;
    int count = 0;
    assert_true(unit_option(arena, option_schedule, text, &schedule));
    for (int64_t now = start * 1000; now < start * 1000 + days * CLOCK_DAY; now += 20000)
        count += schedule_fires(&schedule, now - 20000, now);
    return count;
}

TEST(cron_fires_in_local_time)
{
    const int64_t spring = 1774738800, autumn = 1792879200; /* the two Sundays of 2026 in Berlin */
    assert_int_equal(setenv("TZ", "Europe/Berlin", 1), 0);
    tzset();
    assert_int_equal(firings(arena, "30 2 * * *", spring, 1), 1);
    assert_int_equal(firings(arena, "30 2 * * *", autumn, 1), 1);
    assert_int_equal(firings(arena, "*/10 * * * *", autumn, 1), 144);
    assert_int_equal(firings(arena, "0 0 * * sun", spring, 1), 1);
    assert_int_equal(firings(arena, "0 6 30 * wed", spring, 7), 2);
    assert_int_equal(firings(arena, "0 6 * 4 *", spring, 7), 4);
}
