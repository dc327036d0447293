#include "agent/service/timetable.h"

#include "platform/base/clock.h"
#include "tests/unit/unit.h"

static int64_t fail_once(struct timetable *table, struct report report, enum work expected)
{
    int64_t now = timetable_next(table);
    assert_int_equal(timetable_begin(table, now), expected);
    timetable_end(table, expected, &report, now);
    return timetable_next(table) - now;
}

TEST(retries_back_off_and_then_the_schedule_returns)
{
    struct timetable table = {CLOCK_DAY, CLOCK_MINUTE, {0, NEVER}};
    for (int64_t most = 2000; most < CLOCK_HOUR; most *= 2) {
        int64_t cap = most < CLOCK_MINUTE ? most : CLOCK_MINUTE;
        assert_in_range(fail_once(&table, (struct report){.failed[WORK_WHOLE] = true}, WORK_WHOLE),
                        cap / 2, cap);
    }
    assert_int_equal(fail_once(&table, (struct report){0}, WORK_WHOLE), CLOCK_DAY);
}

TEST(a_failing_delivery_is_retried_without_reading_and_delays_no_read)
{
    struct timetable table = {CLOCK_HOUR, CLOCK_MINUTE, {0, NEVER}};
    struct report report = {.failed[WORK_PART] = true};
    (void)fail_once(&table, report, WORK_WHOLE);
    report.retry_after = CLOCK_DAY;
    (void)fail_once(&table, report, WORK_PART);
    assert_int_equal(timetable_next(&table), CLOCK_HOUR);
}

TEST(a_source_that_asks_for_rest_gets_it)
{
    struct timetable table = {CLOCK_SECOND, CLOCK_MINUTE, {0, NEVER}};
    (void)fail_once(&table, (struct report){.failed[WORK_WHOLE] = true, .retry_after = CLOCK_HOUR},
                    WORK_WHOLE);
    timetable_ask(&table, WORK_WHOLE, CLOCK_MINUTE);
    assert_int_equal(timetable_next(&table), CLOCK_HOUR);
}
