/* What a text shows of its notation. The values that it casts to are in mapping/cast.c. */
#include "agent/record/number.h"

#include "tests/unit/unit.h"

TEST(a_number_shows_its_decimal_mark_and_whether_it_is_a_code)
{
    static const struct {
        const char *text, *plain; /* NULL if it reads under both marks */
        enum decimal_mark clue;
        bool code, lossy;
    } examples[] = {
        {"12", "12"},
        {"1,234"},
        {"1.234"},
        {"1.5", "1.5", MARK_POINT},
        {"1,5", "1.5", MARK_COMMA},
        {"1,234,567", "1234567", MARK_POINT},
        {"1.234,50", "1234.50", MARK_COMMA},
        {"1.5E+3", "1500", MARK_POINT},
        {"+5", "5", .code = true},
        {"007.50", "7.50", MARK_POINT, .code = true},
        {"555 123 456", "555123456", .code = true},
        {"CAD100", "100", .code = true},
        {"00123", "123", .code = true, .lossy = true},
        {"12E3", "12000", .code = true, .lossy = true},
        {"+4917612345", "4917612345", .code = true, .lossy = true},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        SCOPED(buf_free) struct buf plain = {0};
        struct number number;
        assert_true(number_read(str_of(examples[i].text), MARK_UNSET, &number));
        number_write(&number, &plain);
        if (number.ambiguous != !examples[i].plain || number.clue != examples[i].clue ||
            number.code != examples[i].code || number.lossy != examples[i].lossy ||
            (examples[i].plain && !text_equal(buf_text(&plain), examples[i].plain)))
            fail_msg("%s gave %s", examples[i].text, buf_text(&plain));
    }
}

TEST(a_number_that_a_spreadsheet_has_rounded_is_known)
{
    static const char *const rounded[] = {"1.23457E+11", "1,2E+11", "1.23456789012346E+017",
                                          "1E+11"};
    static const char *const whole[] = {"12E3", "123456789012", "1.25E+02", "1.5E-11", "PE+11", ""};
    for (size_t i = 0; i < COUNT(rounded); i++)
        assert_true(number_is_rounded(str_of(rounded[i])));
    for (size_t i = 0; i < COUNT(whole); i++)
        assert_false(number_is_rounded(str_of(whole[i])));
}

TEST(only_some_truth_values_can_mean_nothing_else)
{
    static const struct {
        const char *text;
        bool truth, plain;
    } examples[] = {
        {"TRUE", true, true}, {" no ", false, true}, {"WAHR", true, true}, {"falso", false, true},
        {"1", true},          {"N", false},          {"off", false},       {"oui", true},
    };
    bool truth, plain;
    for (size_t i = 0; i < COUNT(examples); i++)
        if (!boolean_read(str_of(examples[i].text), &truth, &plain) || truth != examples[i].truth ||
            plain != examples[i].plain)
            fail_msg("`%s`", examples[i].text);
    assert_false(boolean_read(STR("maybe"), &truth, &plain));
    assert_false(boolean_read(STR(" "), &truth, &plain));
}

TEST(a_number_is_multiplied_exactly)
{
    static const struct {
        const char *text, *factor, *product;
    } examples[] = {
        {"1250", "0.01", "12.50"},
        {"1.234,5", "1000", "1234500"},
        {"7", "0.001", "0.007"},
        {"-0.1", "-1", "0.1"},
        {"0", "-1", "0"},
        {"1.5E+3", "2.54", "3810"},
        {"12.50", "1", "12.50"},
        {"99999999999999999999", "999999999", "99999999899999999999000000001"},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        SCOPED(buf_free) struct buf product = {0};
        struct number number;
        struct factor factor;
        assert_true(number_read(str_of(examples[i].text), MARK_UNSET, &number));
        assert_true(factor_parse(examples[i].factor, &factor));
        number_write_times(&number, factor, &product);
        assert_string_equal(buf_text(&product), examples[i].product);
    }
}
