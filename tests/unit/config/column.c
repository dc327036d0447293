#include "tests/unit/unit.h"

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
