#include "agent/format/csv_kind.h"
#include "agent/format/csv_rows.h"
#include "tests/unit/unit.h"

/* Each row as its cells in angle brackets, or as "bad". Write ' for ". */
static const char *split(struct arena *arena, struct csv_dialect dialect, const char *written)
{
    char *text = arena_text(arena, str_of(written));
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    struct csv_rows *rows = csv_rows_open(arena, input_of_text(arena, str_of(text)), dialect, 1);
    text_list seen = {0};
    struct err err = {0};
    for (struct csv_row row; csv_rows_next(rows, &row, &err);) {
        text = arena_text(arena, row.problem ? STR("bad") : STR(""));
        while (!row.problem && row.cells.len) {
            struct str cell = str_take_sized(&row.cells);
            text = arena_printf(arena, "%s<%.*s>", text, (int)cell.len, cell.at);
        }
        for (char *quote = text; (quote = strchr(quote, '"'));)
            *quote = '\'';
        texts_add(arena, &seen, text);
    }
    assert_true(err_none(&err));
    return texts_join(arena, &seen, " ");
}

TEST(cells_are_split_as_each_dialect_says)
{
    const struct csv_dialect usual = {',', '"'}, padded = {',', '"', .padded = true}, plain = {','},
                             escaped = {',', '"', '\\'}, text = {',', '\0', '\\'};
    assert_string_equal(split(arena, usual, "a, b ,\n,,\n'x,''y''\r\n',5' pipe,''"),
                        "<a>< b ><> <x,'y'\r\n><5' pipe><>");
    assert_string_equal(split(arena, usual, "'a' ,b\nc,d\n'e\nf"), "bad <c><d> bad");
    assert_string_equal(split(arena, padded, " a ,\t' b, ' , c\n"), "<a>< b, ><c>");
    assert_string_equal(split(arena, plain, "'a,b'\\\n'c' d"), "<'a><b'\\> <'c' d>");
    assert_string_equal(split(arena, escaped, "'a\\'\\\\','b\\\nc''',\\N,'C:\\new'"),
                        "<a'\\><b\nc'><\\N><C:\\new>");
    assert_string_equal(split(arena, escaped, "a\\,b\\\nc,\\\\,\\\\host\\dir\\,d\ne\\\n"),
                        "<a,b\nc><\\><\\\\host\\dir\\><d> bad");
    assert_string_equal(split(arena, text, "'a\\tb\\n\\\\n,\\N,\\,"), "<'a\tb\n\\n><\\N><,>");
}

TEST(a_cell_that_holds_whole_rows_is_told_from_one_of_several_lines)
{
    static const char *const swallowing[] = {"1,'Big,10\n2,cap,20\r\n\r\n3,5',30", "1,',10\n2,',20",
                                             "'a,1\nb',2", "a,'x\nb,y'", "1,'a,b','x,1\n2,c,5',2"};
    static const char *const true_cells[] = {"1,'12 Main St, Apt 4\nSalem, OR',555",
                                             "1,'a\nb,c'",
                                             "1,'a\nb',2",
                                             "'Price,\nEUR',qty",
                                             "1,'a,b\nc\nd,e',2",
                                             "'a\nb'"};
    struct csv_dialect usual = {',', '"'}, trusted = {',', '"', .trusted = true};
    for (size_t i = 0; i < COUNT(swallowing); i++) {
        assert_string_equal(split(arena, usual, swallowing[i]), "bad");
        assert_string_not_equal(split(arena, trusted, swallowing[i]), "bad");
    }
    for (size_t i = 0; i < COUNT(true_cells); i++)
        assert_string_not_equal(split(arena, usual, true_cells[i]), "bad");
    assert_string_equal(split(arena, usual, "a,'x\ny'\nb,'x\nc,y'"), "<a><x\ny> <b><x\nc,y>");
}

TEST(a_label_of_totals_is_a_whole_word)
{
    assert_int_equal(csv_label_of(STR(" GRAND  Total :")), CSV_TOTAL);
    assert_int_equal(csv_label_of(STR("Итого")), CSV_TOTAL);
    assert_int_equal(csv_label_of(STR("Total (3 rows)")), CSV_WITH_TOTAL);
    assert_int_equal(csv_label_of(STR("March total")), CSV_WITH_TOTAL);
    assert_int_equal(csv_label_of(STR("TotalEnergies")), CSV_NO_TOTAL);
}
