#include "platform/base/text.h"

#include "tests/unit/unit.h"

TEST(utf8_is_checked_strictly)
{
    static const char *const invalid[] = {"\x80",         "\xc0\x80",         "\xe0\x80\x80",
                                          "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf0\x9f\x99",
                                          "\xff"};
    for (size_t i = 0; i < COUNT(invalid); i++)
        assert_int_equal(text_valid_len(str_of(arena_printf(arena, "0123456789é%s", invalid[i]))),
                         12);
    assert_int_equal(text_valid_len(STR("a\0🙂日\xf4\x8f\xbf\xbf")), 13);
}

TEST(text_is_made_safe_for_a_terminal)
{
    assert_string_equal(text_safe(arena, STR("é\033[2J\n\0\xff\xc2\x9b")),
                        "é\\x1b[2J\\n\\x00\\xff\\u009b");
}

TEST(names_fold_in_several_alphabets)
{
    assert_string_equal(text_fold(arena, STR(" AÑO Łódź ЦЕНА ")), "año łódź цена");
}

TEST(the_nearest_spelling)
{
    text_list keys = {(const char *[]){"key", "syncMode", "path", "detectDeletes"}, 4};
    assert_string_equal(text_nearest("sync_mode", &keys), "syncMode");
    assert_string_equal(text_nearest("deletes", &keys), "detectDeletes");
    assert_string_equal(text_nearest("ptah", &keys), "path");
}

TEST(counts_and_sizes)
{
    assert_string_equal(text_plural(arena, 1002003, "row"), "1,002,003 rows");
    assert_string_equal(text_size(arena, 1536), "1.5 KiB");
}

TEST(snake_case)
{
    static const char *const pairs[][2] = {{"dueOn", "due_on"},
                                           {"HTTPStatus", "http_status"},
                                           {"GICS Sub-Industry", "gics_sub_industry"},
                                           {"Long_", "long"},
                                           {"Admin2", "admin2"},
                                           {"Größe (m²)", "größe_m"},
                                           {"顧客ID", "顧客_id"}};
    for (size_t i = 0; i < COUNT(pairs); i++)
        assert_string_equal(text_snake_case(arena, pairs[i][0]), pairs[i][1]);
}
