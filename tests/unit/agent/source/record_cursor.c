#include "agent/source/record_cursor.h"

#include "platform/base/clock.h"
#include "tests/unit/unit.h"

#define NOON (1772366400 * CLOCK_SECOND) /* of 2026-03-01 */

static struct record_cursor start(struct arena *arena, const char *position)
{
    static const struct config_resource resource = {.cursor = "at"};
    struct source_call *call = arena_alloc(arena, sizeof *call);
    *call = (struct source_call){arena, .resource = &resource, .position = position};
    texts_add(arena, &call->cursor, resource.cursor);
    return record_cursor_start(arena, call, 1, (struct lookback){0}, NOON);
}

/* What is sent after a read of an hour, which had the first of `values` on its first page. */
static const char *since_after(struct arena *arena, const char *position, const char *values)
{
    struct record_cursor cursor = start(arena, position);
    struct unit unit = {0};
    struct str rest = unit_value(arena, values).bytes;
    for (bool first = true; rest.len; first = false) {
        SCOPED(buf_free) struct buf record = {0};
        member_put(&record, (struct member){STR("at"), value_take(&rest)});
        record_cursor_see(&cursor, buf_str(&record), first);
    }
    assert_true(record_cursor_finish(&cursor, CLOCK_HOUR - 1, &unit, &(struct err){0}));
    return start(arena, unit.position).since;
}

TEST(a_bare_top_is_a_position_unless_it_has_hidden_records)
{
    assert_string_equal(start(arena, "2026-03-01T11:00:00Z").since, "2026-03-01T10:55:00Z");
    assert_string_equal(start(arena, "41").since, "41");
    assert_string_equal(start(arena, "k41").since, "k41");
    assert_null(start(arena, "4000000000").since);
    assert_null(start(arena, "n/a").since);
    assert_null(start(arena, "9999-99-99").since);
    assert_null(start(arena, "01/02/2026").since);
}

TEST(an_api_goes_on_from_before_its_read)
{
    static const char *const cases[][3] = {
        {NULL, "[5, 9]", "5"},
        {"7", "[5, 9]", "7"},
        {"9\n5", "[6, 9]", "9"},
        {"7", "[]", "7"},
        {NULL, "[1, 999999999]", "1"},
        {NULL, "[1, 2147483647]", "1"},
        {"9", "[10, 999999999]", "10"},
        {NULL, "['2026-03-01 01:00', '2026-03-01 04:30']", "2026-03-01 03:25"},
        {NULL, "['2026-03-01 04:00', '2026-03-01 04:30']", "2026-03-01 03:55"},
        {NULL, "['2026-01-01 01:00', '2026-01-01 04:30']", "2026-01-01 04:25"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(since_after(arena, cases[i][0], cases[i][1]), cases[i][2]);
}

TEST(a_stray_value_does_not_move_an_api_on)
{
    static const char *const strays[] = {"4000000000", "1772366000000", "99999999999999999999",
                                         "'n/a'",      "'z9'",          "null"};
    for (size_t i = 0; i < COUNT(strays); i++)
        assert_string_equal(
            since_after(arena, NULL, arena_printf(arena, "[%s, 1700000300]", strays[i])),
            "1700000000");
    assert_null(since_after(arena, "41", "['2026-01-01', '2026-01-02']"));
    assert_null(since_after(arena, NULL, "['25/01/2026', '01/02/2026']"));
}
