/* What a text shows of its notation. The values that it casts to are in mapping/cast.c. */
#include "agent/record/date.h"

#include "tests/unit/unit.h"

static const char *described(struct arena *arena, const char *text, enum date_order order)
{
    static const char *const clues[] = {
        [ORDER_UNSET] = "", [ORDER_DMY] = " dmy", [ORDER_MDY] = " mdy", [ORDER_YMD] = " ymd"};
    SCOPED(buf_free) struct buf day = {0};
    struct date date;
    if (!date_read(str_of(text), order, &date))
        return "no date";
    if (date.ambiguous)
        return "ambiguous";
    date_write(&date, &day);
    return arena_printf(arena, "%s%s%s%s%s%s%s", buf_text(&day), order ? "" : clues[date.clue],
                        date.short_year ? " short" : "", date.timed ? " timed" : "",
                        date.zoned ? " zoned" : "", date.code ? " code" : "",
                        date.compact ? " compact" : "");
}

TEST(a_date_shows_its_order_and_what_else_it_might_be)
{
    static const struct {
        const char *text, *expected;
        enum date_order order;
    } examples[] = {
        {"2026-03-25", "2026-03-25"},
        {"25/03/2026", "2026-03-25 dmy"},
        {"3/25/2026", "2026-03-25 mdy"},
        {"02/02/2026", "2026-02-02"},
        {"01/02/2026", "ambiguous"},
        {"01/02/2026", "2026-02-01", ORDER_DMY},
        {"01/02/2026", "2026-01-02", ORDER_MDY},
        {"25/03/2026", "no date", ORDER_MDY},
        {"25/03/69", "1969-03-25 dmy short"},
        {"26-03-25", "ambiguous"},
        {"26-03-25", "2026-03-25 short", ORDER_YMD},
        {"10-SET-20", "2020-09-10 short code"},
        {"20260325", "2026-03-25 compact"},
        {"2026-03-25 00:00", "2026-03-25 timed"},
        {"2026-03-25T08:30Z", "2026-03-25 timed zoned"},
        {"2000-02-29", "2000-02-29"},
        {"1900-02-29", "no date"},
        {"2026-04-31", "no date"},
        {"", "no date"},
    };
    for (size_t i = 0; i < COUNT(examples); i++)
        assert_string_equal(described(arena, examples[i].text, examples[i].order),
                            examples[i].expected);
}

TEST(moments_are_written_in_the_years_1_to_9999)
{
    static const struct {
        int64_t utc;
        int microseconds;
        const char *expected;
    } examples[] = {
        {0, 0, "1970-01-01T00:00:00Z"},
        {-1, 250000, "1969-12-31T23:59:59.250000Z"},
        {-62135596800, 0, "0001-01-01T00:00:00Z"},
        {-62135596801, 0, ""},
        {253402300799, 0, "9999-12-31T23:59:59Z"},
        {253402300800, 0, ""},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        SCOPED(buf_free) struct buf out = {0};
        bool written = date_write_moment(examples[i].utc, examples[i].microseconds, &out);
        assert_int_equal(written, examples[i].expected[0] != '\0');
        assert_string_equal(buf_text(&out), examples[i].expected);
    }
}
