#include "tests/unit/unit.h"

TEST(sizes_and_durations)
{
    int64_t value;
    assert_true(unit_option(arena, option_size, "1.5GiB", &value) && value == 1610612736);
    assert_true(unit_option(arena, option_size, "20 MB", &value) && value == 20000000);
    assert_true(unit_option(arena, option_duration, "26h", &value) && value == 93600000);
    assert_true(unit_option(arena, option_duration, "0", &value) && value == 0);
    static const char *const wrong[] = {"",      "-1s", "5",     "1e3s",
                                        "0x10s", "h",   "1..2h", "99999999999999999999d"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(unit_option(arena, option_duration, wrong[i], &value));
    assert_false(unit_option(arena, option_count, "1.5", &value));
}
