#include "agent/mapping/names.h"

#include "tests/unit/unit.h"

TEST(names_follow_chains_and_reverts)
{
    struct shape shape = unit_shape(arena, "[{'c':{'y':1}}]");
    struct rename renames[] = {{"a", "b"}, {"b", "a"}, {"a", "c"}, {"c.x", "c.y"}};
    struct names names = {&shape, {renames, COUNT(renames)}};
    assert_string_equal(names_resolve(arena, &names, "a.x", 0), "c.y");
    assert_string_equal(names_resolve(arena, &names, "b", 0), "c");
    assert_string_equal(names_resolve(arena, &names, "ab", 0), "ab");
    assert_string_equal(names_resolve(arena, &names, "a", COUNT(renames)), "a");
    shape = unit_shape(arena, "[{'b':{'x':1}}]"); /* an old file */
    assert_string_equal(names_resolve(arena, &names, "c.y", 0), "c.y");
    names.old = true;
    assert_string_equal(names_resolve(arena, &names, "c.y", 0), "b.x");
}
