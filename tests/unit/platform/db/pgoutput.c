#include "platform/db/pgoutput.h"

#include "tests/unit/unit.h"

#define UPDATE                                                                                     \
    "U\0\0\x40\1"                                                                                  \
    "K\0\3t\0\0\0\1"                                                                               \
    "1nn"                                                                                          \
    "N\0\3t\0\0\0\0"                                                                               \
    "un"

TEST(an_update_tells_null_from_empty_and_from_left_out)
{
    struct pgoutput message;
    assert_true(pgoutput_parse(STR(UPDATE), &message));
    assert_int_equal(message.relation, 0x4001);
    assert_true(str_equal(pgoutput_take_cell(&message.old).text, STR("1")));
    assert_int_equal(message.row.count, 3);
    assert_non_null(pgoutput_take_cell(&message.row).text.at);
    assert_true(pgoutput_take_cell(&message.row).left_out);
    const struct pgoutput_cell last = pgoutput_take_cell(&message.row);
    assert_false(last.left_out || last.text.at);
}

TEST(a_message_that_is_cut_off_overlong_or_unknown_is_refused)
{
    const struct str bad[] = {STR(UPDATE "n"),
                              STR("D\0\0\0\1"),
                              STR("I\0\0\0\1K\0\0"),
                              STR("I\0\0\0\1N\0\1b\0\0\0\0"),
                              STR("T\0\0\0\2\0\0\0\0\1"),
                              STR("S")};
    struct pgoutput message;
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(pgoutput_parse(bad[i], &message));
    for (size_t len = 0; len < sizeof UPDATE - 1; len++)
        assert_false(pgoutput_parse((struct str){UPDATE, len}, &message));
}
