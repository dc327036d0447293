#include "config/factor.h"

#include "tests/unit/unit.h"

TEST(a_factor_is_written_as_it_was_read)
{
    static const char *const plain[] = {"0.01", "-1", "2.54", "1000", "-0.000305", "999999999000"};
    static const char *const wrong[] = {"",      "0",   "-0.0",       "1e3", "1,5",
                                        "1.2.3", "--1", "1234567891", "."};
    struct factor factor;
    for (size_t i = 0; i < COUNT(plain); i++) {
        assert_true(factor_parse(plain[i], &factor));
        assert_string_equal(factor_text(arena, factor), plain[i]);
    }
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(factor_parse(wrong[i], &factor));
    assert_true(factor_parse("1.00", &factor) && !factor.digits);
    assert_true(factor_parse("-0.01", &factor) && !factor_shift(factor, 2, true).digits);
}
