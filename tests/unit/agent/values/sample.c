#include "agent/values/sample.h"

#include "tests/unit/unit.h"

static struct value_sample *sample_of(struct arena *arena, size_t count, size_t width,
                                      bool backward)
{
    text_list key = {0};
    texts_add(arena, &key, "a.id");
    struct value_sample *sample = value_sample_open(arena, &key);
    for (size_t i = 0; i < count; i++) {
        SCOPED(arena_free) struct arena scratch = {0};
        const char *json = arena_printf(&scratch, "{'pad': '%*s', 'a': {'id': %zu}}", (int)width,
                                        "", backward ? count - 1 - i : i);
        value_sample_offer(sample, unit_value(&scratch, json).bytes);
    }
    return sample;
}

TEST(a_sample_is_bounded_and_does_not_depend_on_the_order_of_records)
{
    static const struct {
        size_t count, width, fewest, most;
    } cases[] = {{0, 1, 0, 0}, {5, 1, 5, 5}, {3000, 1, 500, 1000}, {300, 20000, 50, 110}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        SCOPED(buf_free) struct buf first = {0}, second = {0}, third = {0};
        struct value_sample *sample = sample_of(arena, cases[i].count, cases[i].width, false);
        assert_in_range(value_sample_records(arena, sample).len, cases[i].fewest, cases[i].most);
        value_sample_write(sample, &first);
        value_sample_write(sample_of(arena, cases[i].count, cases[i].width, true), &second);
        assert_true(str_equal(buf_str(&first), buf_str(&second)));

        struct value_sample *again = sample_of(arena, 0, 0, false);
        for (struct str rest = buf_str(&first); rest.len;)
            value_sample_offer(again, str_take_sized(&rest));
        value_sample_write(again, &third);
        assert_true(str_equal(buf_str(&first), buf_str(&third)));
    }
}
