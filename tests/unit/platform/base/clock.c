#include "platform/base/clock.h"

#include <stdlib.h>
#include <time.h>

#include "tests/unit/unit.h"

TEST(a_zone_gives_the_c_librarys_offsets_and_is_left_again)
{
    const char *const zones[] = {"Europe/Berlin", "Australia/Lord_Howe", "America/Sao_Paulo"};
    const int64_t spring = 1774746000; /* when Berlin's clocks go forward in 2026 */
    assert_int_equal(clock_to_zone(zones[0], spring - 1), spring - 1 + 3600);
    assert_int_equal(clock_to_zone(zones[0], spring), spring + 7200);
    uint64_t seed = 1;
    for (int i = 0; i < 3000; i++) {
        const char *zone = zones[unit_random(&seed, COUNT(zones))];
        time_t utc = (time_t)unit_random(&seed, 4000000000) - 1000000000;
        struct tm parts;
        assert_int_equal(setenv("TZ", zone, 1), 0);
        tzset();
        assert_non_null(localtime_r(&utc, &parts));
        assert_int_equal(unsetenv("TZ"), 0);
        assert_int_equal(clock_to_zone(zone, utc), utc + parts.tm_gmtoff);
        assert_null(getenv("TZ"));
    }
}

TEST(days_are_counted_as_the_c_library_does)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        const int64_t days = (int64_t)unit_random(&seed, i % 2 ? 2000000000 : 4000000) - 2440000;
        struct tm parts;
        assert_non_null(gmtime_r(&(time_t){days * 86400}, &parts));
        assert_int_equal(clock_days(parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday), days);
    }
}
