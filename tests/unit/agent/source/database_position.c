#include "agent/source/database_position.h"

#include "tests/unit/unit.h"

TEST(a_position_reads_back_whatever_its_values_hold)
{
    static const char *const bounds[] = {NULL, "", "12:3 4"};
    for (size_t i = 0; i < COUNT(bounds); i++) {
        struct position written = {1, 2, "7: top", true, .bound = bounds[i]};
        const struct position_row high = {UINT64_MAX}, low = {5};
        assert_true(database_position_remember(arena, &written, high) &&
                    database_position_remember(arena, &written, low));
        struct position read =
            database_position_read(arena, database_position_write(arena, &written), 1, 2);
        assert_string_equal(read.top, "7: top");
        assert_true(text_equal(read.bound, bounds[i]) && read.by_instant && read.remembers);
        assert_true(database_position_has_seen(&read, low) &&
                    database_position_has_seen(&read, high));
        assert_false(database_position_has_seen(&read, (struct position_row){6}));
        assert_false(database_position_has_seen(&read, (struct position_row){5, 1}));
    }
}

TEST(a_position_holds_only_under_its_layout_and_terms)
{
    const char *text = database_position_write(arena, &(struct position){1, 2, "9"});
    assert_string_equal(database_position_read(arena, text, 1, 2).top, "9");
    assert_null(database_position_read(arena, text, 1, 3).top);
    assert_null(database_position_read(arena, text, 3, 2).top);
    assert_null(database_position_read(arena, NULL, 1, 2).top);
}

TEST(a_position_of_an_earlier_version_goes_on)
{
    struct position read =
        database_position_read(arena, "00000000000000ab 2026-03-01 10:00", 0xab, 2);
    assert_string_equal(read.top, "2026-03-01 10:00");
    assert_false(read.remembers);
}
