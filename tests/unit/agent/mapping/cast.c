#include "agent/mapping/cast.h"

#include "tests/unit/unit.h"

struct example {
    const char *type, *text, *expected;
};

static void check_holding(struct arena *arena, struct conventions conventions, unsigned holds,
                          const struct example *examples, size_t count)
{
    static const char *const results[CAST_RESULTS] = {"",      "null",  "",      "misfit", "order?",
                                                      "mark?", "hour?", "zone?", "epoch?"};
    for (const struct example *example = examples; example < examples + count; example++) {
        SCOPED(buf_free) struct buf out = {0};
        struct cast cast = {
            .conventions = conventions, .json = json_parser_open(arena), .holds = holds};
        assert_null(column_type_parse(arena, example->type, &cast.type));
        buf_add(&out, str_of(results[cast_value(
                          &cast, (struct value){VALUE_CELL, str_of(example->text)}, &out)]));
        if (!text_equal(buf_text(&out), example->expected))
            fail_msg("%s as %s gave %s, not %s", example->text, example->type, out.at,
                     example->expected);
    }
}

static void check(struct arena *arena, struct conventions conventions,
                  const struct example *examples, size_t count)
{
    check_holding(arena, conventions, 0, examples, count);
}

TEST(numbers)
{
    static const struct example examples[] = {
        {"number", "1.10", "1.10"},
        {"number", "1.234,56", "1234.56"},
        {"number", "$1,234.50", "1234.50"},
        {"number", "(20.25)", "-20.25"},
        {"number", "($20.25)", "-20.25"},
        {"number", "20.25-", "-20.25"},
        {"number", "-€ 3,5", "-3.5"},
        {"number", "1 234,5 €", "1234.5"},
        {"number", "1'234.5", "1234.5"},
        {"number", "12,34,567", "1234567"},
        {"number", " +007 ", "7"},
        {"number", ".5", "0.5"},
        {"number", "5.", "5"},
        {"number", " $-   ", "0"},
        {"number", "Fr. 20.-", "misfit"},
        {"number", "–1 234,50 kr.", "-1234.50"},
        {"number", "\\1,200,000", "1200000"},
        {"number", "0.123", "0.123"},
        {"number", "1234,567", "1234.567"},
        {"number", "1.5E+3", "1500"},
        {"number", "-12.5e-3", "-0.0125"},
        {"number", "1.2345e2", "123.45"},
        {"number", " ", "null"},
        {"number", "1,234", "mark?"},
        {"number", "1.234", "mark?"},
        {"number", "1,2,3", "misfit"},
        {"number", "1 2", "misfit"},
        {"number", "--1", "misfit"},
        {"number", "(1", "misfit"},
        {"number", "5%", "misfit"},
        {"number", ".", "misfit"},
        {"number", "-", "misfit"},
        {"number", "1e", "misfit"},
        {"number", "NaN", "misfit"},
        {"number", "1e99999999999", "misfit"},
        {"integer", "12.00", "12"},
        {"integer", "12.5", "misfit"},
        {"integer", "1e3", "1000"},
        {"integer", "-9223372036854775808", "-9223372036854775808"},
        {"integer", "9223372036854775808", "misfit"},
        {"number(5,2)", "999.9900", "999.99"},
        {"number(5,2)", "1000", "misfit"},
        {"number(5,2)", "0.001", "misfit"},
        {"number(2,2)", "0.25", "0.25"},
        {"float", "1e400", "misfit"},
        {"float", "1e-400", "misfit"},
    };
    check(arena, (struct conventions){0}, examples, COUNT(examples));
    static const struct example commas[] = {
        {"number", "1,234", "1.234"}, {"number", "1.234", "1234"}, {"number", "1.5", "misfit"}};
    check(arena, (struct conventions){.mark = MARK_COMMA}, commas, COUNT(commas));
}

TEST(dates)
{
    static const struct example examples[] = {
        {"date", "25/03/2026", "2026-03-25"},
        {"date", "3/25/26", "2026-03-25"},
        {"date", "25.03.69", "1969-03-25"},
        {"date", "25-Mar-68", "2068-03-25"},
        {"date", "25 Mar 2026", "2026-03-25"},
        {"date", "Wednesday, March 25th, 2026", "2026-03-25"},
        {"date", "Sept. 1, 2026", "2026-09-01"},
        {"date", "25. MÄRZ 2026", "2026-03-25"},
        {"date", "1er août 2026", "2026-08-01"},
        {"date", "14-juil.-26", "2026-07-14"},
        {"date", "14 jui 2026", "misfit"},
        {"date", "25 de diciembre de 2026", "2026-12-25"},
        {"date", "2026年3月25日", "2026-03-25"},
        {"date", "20260325", "2026-03-25"},
        {"date", "2026/3/5", "2026-03-05"},
        {"date", "02/02/2026", "2026-02-02"},
        {"date", "2024-02-29 23:00", "2024-02-29"},
        {"date", "01/02/2026", "order?"},
        {"date", "2100-02-29", "misfit"},
        {"date", "0000-00-00", "misfit"},
        {"date", "1.2.10", "misfit"},
        {"date", "2026-03-25x", "misfit"},
        {"timestamp", "0001-01-01", "0001-01-01T00:00:00Z"},
        {"timestamp", "2026-03-25T08:30:00.1234567+05:30", "2026-03-25T03:00:00.123456Z"},
        {"timestamp", "2026-03-25 08:30:00-03", "2026-03-25T11:30:00Z"},
        {"timestamp", "Wed, 25 Mar 2026 08:30:00 GMT", "2026-03-25T08:30:00Z"},
        {"timestamp", "3/25/26 12:05 AM", "2026-03-25T00:05:00Z"},
        {"timestamp", "3/25/26 12:05pm", "2026-03-25T12:05:00Z"},
        {"timestamp", "20260325143005", "2026-03-25T14:30:05Z"},
        {"timestamp", "20260325T1430+01", "2026-03-25T13:30:00Z"},
        {"timestamp", "2026-03-25-14.30.05.250000", "2026-03-25T14:30:05.250000Z"},
        {"timestamp", "25-MAR-26 02.30.05.000000 PM", "2026-03-25T14:30:05Z"},
        {"timestamp", "25MAR2026:14:30:05", "2026-03-25T14:30:05Z"},
        {"timestamp", "2026-03-25-05:00", "misfit"},
        {"timestamp", "2026032514", "epoch?"},
        {"timestamp", "2026-03-25 25:00", "misfit"},
        {"timestamp", "2026-03-25 08:30 EST", "misfit"},
        {"timestamp", "9999-12-31T23:00-05:00", "misfit"},
        {"timestamp", "9999-12-31 23:00-05:00", "zone?"},
    };
    check(arena, (struct conventions){.zone = "UTC"}, examples, COUNT(examples));
    static const struct example berlin[] = {
        {"timestamp", "01/02/2026 12:00", "2026-02-01T11:00:00Z"},
        {"timestamp", "29.03.2026 03:00", "2026-03-29T01:00:00Z"},
        {"timestamp", "29.03.2026 02:30", "hour?"},
        {"timestamp", "25.10.2026 02:30", "hour?"},
        {"timestamp", "25.10.2026 02:30Z", "2026-10-25T02:30:00Z"},
        {"date", "03/25/2026", "misfit"},
    };
    check(arena, (struct conventions){ORDER_DMY, .zone = "Europe/Berlin"}, berlin, COUNT(berlin));
}

TEST(other_types)
{
    static const struct example examples[] = {
        {"boolean", "TRUE", "1"},      {"boolean", " no ", "0"},       {"boolean", "2", "misfit"},
        {"string(2)", "日本", "日本"}, {"string(2)", "abc", "misfit"}, {"json", "[1.10]", "[1.10]"},
        {"json", "[1", "\"[1\""},
    };
    check(arena, (struct conventions){0}, examples, COUNT(examples));
}

TEST(native_types)
{
    static const struct example examples[] = {
        {"uuid", "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
        {"uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1", "misfit"},
        {"uuid", "g0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "misfit"},
        {"binary", "0x00Ff", "\\x00ff"},
        {"binary", "\\x", "\\x"},
        {"binary", "\\x0", "misfit"},
        {"binary", "00", "misfit"},
        {"time", "2:30 PM", "14:30:00"},
        {"time", "23:59:59.5", "23:59:59.500000"},
        {"time", "23:59:60", "misfit"},
        {"time", "25:00:00", "misfit"},
        {"time", "08:30:00+01:00", "misfit"},
        {"time", "830", "misfit"},
        {"localtimestamp", "2026-03-29T02:30:00", "2026-03-29 02:30:00"},
        {"localtimestamp", "2026-03-25T08:30:00Z", "2026-03-25 09:30:00"},
        {"localtimestamp", "0000-00-00 00:00:00", "misfit"},
        {"timestamp", "0001-03-01T00:00:00Z", "0001-03-01T00:00:00Z"},
        {"timestamp", "2100-02-28T23:30:00-01:00", "2100-03-01T00:30:00Z"},
    };
    check(arena, (struct conventions){.zone = "Europe/Berlin"}, examples, COUNT(examples));
}

TEST(values_that_could_be_others)
{
    static const struct example open[] = {
        {"date", "26-03-25", "order?"},
        {"date", "25-03-99", "1999-03-25"},
        {"date", "03-25-26", "2026-03-25"},
        {"date", "26-03-26", "2026-03-26"},
        {"date", "25/03/26", "2026-03-25"},
        {"timestamp", "2026-03-25 08:00-12:00", "misfit"},
        {"timestamp", "2026-03-25T08:00-16:30", "misfit"},
        {"timestamp", "2026-03-25 22:00-06:00", "zone?"},
        {"timestamp", "2026-03-25 06:00-10:00", "zone?"},
        {"timestamp", "2026-03-25 08:00-05:00", "2026-03-25T13:00:00Z"},
        {"timestamp", "2026-03-25 22:00-06", "2026-03-26T04:00:00Z"},
        {"timestamp", "2026-03-25T22:00-06:00", "2026-03-26T04:00:00Z"},
        {"timestamp", "2026-03-25 22:00:00-06:00", "2026-03-26T04:00:00Z"},
        {"timestamp", "1774425600", "epoch?"},
        {"number", "－１，２３４．５", "-1234.5"},
        {"number", "1２3", "123"},
        {"date", "２０２６年３月２５日", "2026-03-25"},
    };
    static const struct example year_first[] = {
        {"date", "26-03-25", "2026-03-25"},
        {"date", "99/3/5", "1999-03-05"},
        {"date", "25/03/2026", "2026-03-25"},
        {"date", "01/02/2026", "order?"},
        {"timestamp", "26.03.25 22:00-05:00", "2026-03-26T03:00:00Z"},
    };
    check(arena, (struct conventions){.zone = "UTC"}, open, COUNT(open));
    check(arena, (struct conventions){ORDER_YMD, .zone = "America/Chicago"}, year_first,
          COUNT(year_first));
}

TEST(epochs)
{
    static const struct example seconds[] = {
        {"timestamp", "1774425600.25", "2026-03-25T08:00:00.250000Z"},
        {"timestamp", "-0.5", "1969-12-31T23:59:59.500000Z"},
        {"timestamp", "1774425600000", "misfit"},
        {"timestamp", "1e400", "misfit"},
        {"timestamp", "2026-03-25 09:00", "2026-03-25T08:00:00Z"},
        {"date", "1774481400", "2026-03-26"},
    };
    static const struct example excel[] = {
        {"timestamp", "46106,3333333333", "2026-03-25T07:00:00Z"},
        {"date", "46106.99", "2026-03-25"},
        {"date", "61", "1900-03-01"},
        {"date", "0", "misfit"},
    };
    check(arena, (struct conventions){.zone = "Europe/Berlin", .epoch = EPOCH_SECONDS}, seconds,
          COUNT(seconds));
    check(arena, (struct conventions){.zone = "Europe/Berlin", .epoch = EPOCH_EXCEL}, excel,
          COUNT(excel));
}

TEST(values_beyond_digits)
{
    static const struct example examples[] = {
        {"float", "-inf", "-Infinity"},
        {"float", "nan", "NaN"},
        {"number", "Infinity", "Infinity"},
        {"number(5,2)", "Infinity", "misfit"},
        {"integer", "NaN", "misfit"},
        {"date", "infinity", "Infinity"},
        {"date", "0001-02-29 BC", "0001-02-29 BC"},
        {"date", "0002-02-29 BC", "misfit"},
        {"date", "5874898-01-01", "misfit"},
        {"timestamp", "0001-12-31T23:30:00-01:00 BC", "0001-01-01T00:30:00Z"},
        {"timestamp", "12026-03-25T08:00:00", "12026-03-25T08:00:00Z"},
    };
    check_holding(arena, (struct conventions){.zone = "UTC"}, ~0U, examples, COUNT(examples));
}
