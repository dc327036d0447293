#include <stdlib.h>
#include <time.h>

#include "platform/base/clock.h"
#include "tests/unit/unit.h"

static bool reads(struct arena *arena, option_fn *read, const char *text, void *to)
{
    struct loader loader = {arena};
    read(&loader, &(struct option){"key"}, &(struct node){.text = text}, to);
    return loader.problems.len == 0;
}

TEST(sizes_and_durations)
{
    int64_t value;
    assert_true(reads(arena, option_size, "1.5GiB", &value) && value == 1610612736);
    assert_true(reads(arena, option_size, "20 MB", &value) && value == 20000000);
    assert_true(reads(arena, option_duration, "26h", &value) && value == 93600000);
    assert_true(reads(arena, option_duration, "0", &value) && value == 0);
    static const char *const wrong[] = {"",      "-1s", "5",     "1e3s",
                                        "0x10s", "h",   "1..2h", "99999999999999999999d"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(reads(arena, option_duration, wrong[i], &value));
    assert_false(reads(arena, option_count, "1.5", &value));
}

TEST(schedules)
{
    struct schedule schedule;
    assert_true(reads(arena, option_schedule, "*/20 6,18 1-3 feb sat-7", &schedule));
    const uint64_t expected[] = {1 | 1 << 20 | UINT64_C(1) << 40, 1 << 6 | 1 << 18, 0xe, 1 << 2,
                                 0x41};
    assert_memory_equal(schedule.cron, expected, sizeof expected);
    static const char *const wrong[] = {"0s",          "* * * *",     "* * * * * *", "60 * * * *",
                                        "*/0 * * * *", "5-1 * * * *", "** * * *"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(reads(arena, option_schedule, wrong[i], &schedule));
}

/* How often it fires in the days from `start`, looking every 20 seconds. */
static int firings(struct arena *arena, const char *text, int64_t start, int days)
{
    struct schedule schedule;
    int count = 0;
    assert_true(reads(arena, option_schedule, text, &schedule));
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

TEST(column_types)
{
    struct column_type type;
    assert_null(column_type_parse(arena, "number( 12, 2 )", &type));
    assert_string_equal(column_type_text(arena, type), "number(12,2)");
    static const char *const wrong[] = {"text",        "string()",  "string(0)",
                                        "number(2,3)", "number(12", "date(1)"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_non_null(column_type_parse(arena, wrong[i], &type));
}
