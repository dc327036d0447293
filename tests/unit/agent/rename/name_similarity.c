#include "agent/rename/name_similarity.h"

#include "tests/unit/unit.h"

static double name_similarity(struct arena *arena, const char *a, const char *b)
{
    text_list first = name_similarity_words(arena, a), second = name_similarity_words(arena, b);
    assert_true(name_similarity_of(&first, &second).score ==
                name_similarity_of(&second, &first).score);
    return name_similarity_of(&first, &second).score;
}

TEST(names_rank_as_a_person_would_rank_them)
{
    static const char *const falling[][2] = {
        {"Last Update", "lastUpdate"}, {"Latitude", "Lat"},        {"dept_id", "department_id"},
        {"Sector", "GICS Sector"},     {"ship_city", "bill_city"}, {"created_at", "updated_at"},
        {"Security", "Company"}};
    assert_true(name_similarity(arena, falling[0][0], falling[0][1]) == 1);
    for (size_t i = 1; i < COUNT(falling); i++)
        assert_true(name_similarity(arena, falling[i][0], falling[i][1]) <
                    name_similarity(arena, falling[i - 1][0], falling[i - 1][1]));
    assert_true(name_similarity(arena, "", "%") == 0);
}
