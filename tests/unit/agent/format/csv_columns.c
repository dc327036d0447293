#include "tests/unit/export.h"

#define UNDER_HEADER(rows) "id,qty,price\n" rows "A,5,1.5\nB,7,2.25\n"

TEST(units_under_the_header_need_a_setting)
{
    static const struct {
        const char *text;
        uint16_t rows;
    } examples[] = {
        {UNDER_HEADER("code,pcs,EUR\n"), 1},   {UNDER_HEADER(",count,each\n"), 1},
        {UNDER_HEADER("text,[1],(net)\n"), 1}, {UNDER_HEADER("name,kg,\n"), 1},
        {UNDER_HEADER(",2025,2026\n"), 1},     {UNDER_HEADER("text,count,each\nmin,avg,max\n"), 2},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        const char *setting = arena_printf(arena, "`skipRows: %d`", examples[i].rows);
        const struct csv_example both[] = {
            {examples[i].text, .says = {"bad line 2", setting}},
            {examples[i].text, STOCK_RECORDS, .reading.skip_rows = {true, examples[i].rows}},
        };
        csv_check(arena, both, COUNT(both));
    }
}

TEST(a_row_of_nothing_but_units_is_left_out)
{
    static const struct csv_example examples[] = {
        {UNDER_HEADER("-,kg,\n"), STOCK_RECORDS, .says = {"left out units on line 2"}},
        {UNDER_HEADER(",pcs,EUR\n"), STOCK_RECORDS, .says = {"left out units on line 2"}},
        {UNDER_HEADER("---,---,---\n"), STOCK_RECORDS, .says = {"left out units on line 2"}},
    };
    csv_check(arena, examples, COUNT(examples));
}

TEST(a_first_record_with_words_in_it_is_a_record)
{
    static const struct csv_example examples[] = {
        {UNDER_HEADER("C,n/a,#DIV/0!\n"), "C,n/a,#DIV/0!|" STOCK_RECORDS},
        {UNDER_HEADER("C,pending,pending\n"), "C,pending,pending|" STOCK_RECORDS},
        {UNDER_HEADER("C,some,3\n"), "C,some,3|" STOCK_RECORDS},
        {UNDER_HEADER("C,pcs,EUR\n"), "C,pcs,EUR|" STOCK_RECORDS, .reading.skip_rows = {true, 0}},
    };
    csv_check(arena, examples, COUNT(examples));
}
