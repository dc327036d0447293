#include "agent/source/cursor.h"

#include "platform/base/clock.h"
#include "tests/unit/unit.h"

static const struct conventions none = {0};
static const struct lookback usual = {0};

TEST(a_cursor_goes_back_in_its_own_spelling)
{
    const struct lookback day = {LOOKBACK_SPAN, CLOCK_DAY}, ten = {LOOKBACK_COUNT, 10};
    assert_string_equal(cursor_back(arena, "2026-03-01T00:02:00.25+05:45", usual, &none),
                        "2026-02-28T23:57:00.25+05:45");
    assert_string_equal(cursor_back(arena, "2026-03-01", day, &none), "2026-02-28");
    assert_string_equal(cursor_back(arena, "0001-01-01", day, &none), "0001-01-01");
    assert_string_equal(cursor_back(arena, "2026", usual, &none), "2026");
    assert_string_equal(cursor_back(arena, "7", ten, &none), "-3");
    assert_null(cursor_back(arena, "7", day, &none));
    assert_null(cursor_back(arena, "7.5", ten, &none));
    assert_null(cursor_back(arena, "-9223372036854775807", ten, &none));
}

TEST(cursors_compare_by_what_they_mean)
{
    static const char *const rising[][2] = {
        {"9", "10"},
        {"9007199254740992", "9007199254740993"},
        {"2026-03-01T12:00:00+05:00", "2026-03-01T08:00:00Z"},
        {"2026-03-01T08:00:00Z", "2026-03-01T08:00:00.5Z"},
        {"2026-03-25T08:00:00", "2026-03-25 09:00:00"},
        {"25/03/2026", "13/04/2026"},
        {"Wed, 25 Mar 2026 08:00:00 GMT", "Thu, 26 Mar 2026 08:00:00 GMT"},
        {"2026-03-25T07:59:59Z", "1774425600"},
        {"k10", "k9"},
    };
    for (size_t i = 0; i < COUNT(rising); i++) {
        assert_true(cursor_precedes(str_of(rising[i][0]), str_of(rising[i][1]), &none));
        assert_false(cursor_precedes(str_of(rising[i][1]), str_of(rising[i][0]), &none));
    }
}

TEST(every_notation_of_a_time_goes_back_five_minutes)
{
    static const char *const pairs[][2] = {
        {"2026-03-25 08:00:00-0330", "2026-03-25 07:55:00-0330"},
        {"2026-03-25T08:00Z", "2026-03-25T07:55Z"},
        {"1774425600", "1774425300"},
        {"1774425600.25", "1774425300.25"},
        {"1774425600123", "1774425300123"},
        {"1774425600123456", "1774425300123456"},
        {"25/03/2026 08:00", "25/03/2026 07:55"},
        {"13/03/2026 00:00", "12/03/2026 23:55"},
        {"3/25/2026 12:02:00 PM", "3/25/2026 11:57:00 AM"},
        {"20260325080000", "20260325075500"},
        {"20260301", "20260228"},
        {"Wed, 25 Mar 2026 00:00:00 +0100", "Tue, 24 Mar 2026 23:55:00 +0100"},
        {"019d2404-93e0-7abc-9def-0123456789ab", "019d2400-0000-7000-8000-000000000000"},
    };
    for (size_t i = 0; i < COUNT(pairs); i++) {
        assert_true(cursor_is_time(pairs[i][0], &none));
        assert_string_equal(cursor_back(arena, pairs[i][0], usual, &none), pairs[i][1]);
    }
}

TEST(ids_are_left_alone)
{
    static const char *const ids[] = {"999999999", "5000000000", "50000101", "1900000000000000000"};
    for (size_t i = 0; i < COUNT(ids); i++) {
        assert_string_equal(cursor_back(arena, ids[i], usual, &none), ids[i]);
        assert_string_equal(cursor_capped(arena, ids[i], 0, usual, &none), ids[i]);
    }
    const struct lookback ten = {LOOKBACK_COUNT, 10};
    assert_string_equal(cursor_back(arena, "1774425600123", ten, &none), "1774425600113");
    assert_string_equal(cursor_capped(arena, "3000000000", 0, ten, &none), "3000000000");
}

TEST(a_time_in_doubt_is_no_place_to_go_on_from)
{
    const struct conventions american = {.order = ORDER_MDY};
    assert_null(cursor_back(arena, "03/04/2026 08:00", usual, &none));
    assert_null(cursor_back(arena, "03/03/2026 00:00", usual, &none));
    assert_null(cursor_back(arena, "25 mars 2026", usual, &none));
    assert_true(cursor_suits("25 mars 2026", (struct lookback){LOOKBACK_SPAN, 1}, &none));
    assert_string_equal(cursor_back(arena, "03/03/2026 00:00", usual, &american),
                        "03/02/2026 23:55");
    assert_null(cursor_capped(arena, "03/04/2020", INT64_MAX / 2, usual, &none));
    assert_null(cursor_capped(arena, "123e4567-e89b-42d3-a456-426614174000", 0, usual, &none));
}

TEST(a_local_time_allows_for_changing_clocks)
{
    const struct conventions berlin = {.zone = "Europe/Berlin"};
    static const char *const pairs[][2] = {
        {"2026-10-25 02:50:00", "2026-10-25 01:54:00"},
        {"2026-10-25 03:10:00", "2026-10-25 03:05:00"},
        {"2026-10-25 02:50:00+02:00", "2026-10-25 02:45:00+02:00"},
        {"2026-03-29 03:02:00", "2026-03-29 01:57:00"},
    };
    for (size_t i = 0; i < COUNT(pairs); i++)
        assert_string_equal(cursor_back(arena, pairs[i][0], usual, &berlin), pairs[i][1]);
}

TEST(a_future_time_is_put_back_to_before_the_read)
{
    const int64_t began = 1774425600 * CLOCK_SECOND; /* 2026-03-25T08:00:00Z */
    static const char *const pairs[][2] = {
        {"2026-03-25T07:00:00Z", "2026-03-25T07:00:00Z"},
        {"9999-12-31T00:00:00Z", "2026-03-25T07:55:00Z"},
        {"31/12/2099 00:00", "24/03/2026 20:00"},
        {"99991231", "20260324"},
        {"2147483647", "1774425300"},
        {"253402300799000", "1774425300000"},
        {"ffffffff-fc18-7000-8000-000000000000", "019d23fd-"},
    };
    for (size_t i = 0; i < COUNT(pairs); i++)
        assert_true(str_starts(str_of(cursor_capped(arena, pairs[i][0], began, usual, &none)),
                               str_of(pairs[i][1])));
}
