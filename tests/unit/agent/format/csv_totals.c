#include "tests/unit/export.h"

TEST(a_last_row_of_totals_is_left_out_with_a_note)
{
    static const struct csv_example examples[] = {
        {STOCK "Total,12,3.75\n", STOCK_RECORDS, {"left out totals on line 4"}},
        {STOCK ",,\nGrand total:,12,\n\n,,\n", STOCK_RECORDS, {"left out totals on line 5"}},
        {STOCK ",Total,3.75", STOCK_RECORDS, {"left out totals on line 4"}},
        {STOCK "Total (2 rows),12,1.88\n", STOCK_RECORDS, {"left out totals on line 4"}},
        {STOCK "Total,2,3.76\n", STOCK_RECORDS, {"left out totals on line 4"}},
        {"id;sum\nA;1.200,50 €\nB;-0,25 €\nSumme;1.200,25 €\n",
         "A,1.200,50 €|B,-0,25 €",
         {"left out totals on line 4"}},
        {"id,sum\nA,\"$1,200.50\"\nB,($0.25)\nTOTAL,\"$1,200.25\"\n",
         "A,$1,200.50|B,($0.25)",
         {"left out totals on line 4"}},
    };
    csv_check(arena, examples, COUNT(examples));
}

TEST(a_record_that_resembles_totals_is_loaded)
{
    static const struct csv_example examples[] = {
        {STOCK "Total,3,9\n", STOCK_RECORDS "|Total,3,9"},
        {STOCK "C,12,3.75\n", STOCK_RECORDS "|C,12,3.75"},
        {STOCK "Total,3,9\nC,1,1\n", STOCK_RECORDS "|Total,3,9|C,1,1"},
        {STOCK "Total,12,3.75\n", STOCK_RECORDS "|Total,12,3.75", .reading.footer_rows = {true, 0}},
        {"id,name,qty\n1,a,5\n2,b,7\n3,Total,12\n", "1,a,5|2,b,7|3,Total,12"},
        {"id,qty\nA,0\nB,0\nTotal,0\n", "A,0|B,0|Total,0"},
        {"id,town,qty\nShell,Hague,5\nTotal,Paris,5\n", "Shell,Hague,5|Total,Paris,5"},
        {"id,area,qty\nSoap,N,2\nBrush,N,3\nColgate Total,S,5\n",
         "Soap,N,2|Brush,N,3|Colgate Total,S,5"},
        {"id,claims\nA,0\nB,1\nTotal Wine,1\n", "A,0|B,1|Total Wine,1"},
    };
    csv_check(arena, examples, COUNT(examples));
}

#define FOUR "id,name,qty,price\nA,a,5,1.5\nB,b,7,2.25\nC,c,1,1\nD,d,2,4\n"
#define FOUR_RECORDS "A,a,5,1.5|B,b,7,2.25|C,c,1,1|D,d,2,4"

TEST(likely_totals_and_notes_name_their_setting)
{
    static const struct csv_example examples[] = {
        {FOUR ",,15,8.75\n", FOUR_RECORDS, {"bad line 6", "holds the sums", "`footerRows: 1`"}},
        {FOUR ",,15,\n", FOUR_RECORDS, {"bad line 6", "holds the sums"}},
        {FOUR "All,,15,8.75\n", FOUR_RECORDS, {"bad line 6", "holds the sums"}},
        {FOUR "E,,15,3\n", FOUR_RECORDS "|E,,15,3"},
        {FOUR "Total,,14,7\n", FOUR_RECORDS, {"bad line 6", "labelled as a total"}},
        {FOUR ",,,\nPrinted today,,,\n", FOUR_RECORDS, {"bad line 7", "as a note"}},
        {FOUR "E,,,\n", FOUR_RECORDS "|E,,,"},
        {FOUR "Gesamt,,15,8.75\n\nPrinted today,,,\n",
         FOUR_RECORDS,
         {"left out totals on line 6"},
         .reading.footer_rows = {true, 1}},
        {FOUR "Gesamt,,15,8.75\nE,e,1,1\n", FOUR_RECORDS "|E,e,1,1", {"bad line 6", "subtotal"}},
        {"id,name,qty\nTotal,,15\nA,a,5\nB,b,7\nC,c,3\n",
         "A,a,5|B,b,7|C,c,3",
         {"bad line 2", "`skipRows: 1`"}},
    };
    csv_check(arena, examples, COUNT(examples));
}

TEST(a_total_with_a_wrong_sum_is_a_bad_row_unless_a_filter_may_take_it)
{
    static const struct csv_example examples[] = {
        {STOCK "Total,12,99\n", STOCK_RECORDS, {"bad line 4", "labelled as a total"}},
        {STOCK "Total,12,99\n", STOCK_RECORDS "|Total,12,99", .reading.filtered = true},
        {STOCK "Total,3,9\n",
         STOCK_RECORDS,
         {"bad line 4", "labelled as a total"},
         .reading.habits.totals = true},
        {STOCK "Subtotal,12,3.75\nC,1,1\n", STOCK_RECORDS "|C,1,1", {"bad line 4", "subtotal"}},
    };
    csv_check(arena, examples, COUNT(examples));
}
