#include "tests/unit/export.h"

TEST(footers_other_than_totals_need_a_setting)
{
    static const struct {
        const char *text;
        uint16_t rows;
    } examples[] = {
        {STOCK "Total,12,99\n", 1},
        {STOCK "\n2 rows\n", 1},
        {STOCK "End\n\"Printed\" today\n\n", 2},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        const struct csv_example both[] = {
            {examples[i].text, .says = {"bad line", "`footerRows"}},
            {examples[i].text, STOCK_RECORDS, .reading.footer_rows = {true, examples[i].rows}},
        };
        csv_check(arena, both, COUNT(both));
    }
}

TEST(rows_behind_a_stray_quote_are_not_left_out_as_one)
{
    static const struct csv_example examples[] = {
        {"id,qty\nA,\"5\nB,7\nEnd\n", .says = {"bad line 2"}, .reading.skip_rows = {true, 1}},
        {"id,qty\nA,\"5\nB,7\nEnd\n", .says = {"bad line 2"}, .reading.footer_rows = {true, 1}},
    };
    csv_check(arena, examples, COUNT(examples));
}
