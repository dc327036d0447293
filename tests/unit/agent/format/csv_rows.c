#include "agent/format/csv_rows.h"

#include "tests/unit/export.h"

/* Each row as its cells in angle brackets, or as "bad". Write ' for ". */
static const char *split(struct arena *arena, struct csv_dialect dialect, const char *written)
{
    char *text = unit_replace(arena_text(arena, str_of(written)), '\'', '"');
    struct row_source rows = csv_rows_open(arena, input_of_text(arena, str_of(text)), dialect, 1);
    text_list seen = {0};
    struct err err = {0};
    for (struct csv_row row; rows.next(rows.context, &row, &err);) {
        text = arena_text(arena, row.problem ? STR("bad") : STR(""));
        while (!row.problem && row.cells.len) {
            struct str cell = str_take_sized(&row.cells);
            text = arena_printf(arena, "%s<%.*s>", text, (int)cell.len, cell.at);
        }
        texts_add(arena, &seen, unit_replace(text, '"', '\''));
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

TEST(a_quote_that_swallows_rows_is_refused_until_a_setting_decides)
{
    for (const char *mark = ",;\t|"; *mark; mark++) {
        char *text = arena_text(
            arena, STR("id#name#qty\n1#\"Big valve#10\n2#cap#20\n3#pipe 5\"#30\n4#nut#40\n"));
        char *quoted = arena_text(arena, STR("1,Big valve#10\n2#cap#20\n3#pipe 5,30|4,nut,40"));
        for (char *at; (at = strchr(text, '#')) || (at = strchr(quoted, '#'));)
            *at = *mark;
        const struct csv_example examples[] = {
            {text,
             .says =
                 {"bad line 2: a quoted cell holds what look like whole rows (set `quote: false`"}},
            {text, "1,\"Big valve,10|2,cap,20|3,pipe 5\",30|4,nut,40",
             .reading.quote = {true, '\0'}},
            {text, quoted, .reading.quote = {true, '"'}},
        };
        csv_check(arena, examples, COUNT(examples));
    }
}

TEST(the_error_names_the_setting_that_reads_the_file)
{
    static const struct {
        const char *row, *setting, *name;
    } examples[] = {
        {"1,\"Big\" valve", "quote", "\"Big\" valve"},
        {"1,\"Big valve", "quote", "\"Big valve"},
        {"1,\"pipe 5\\\" long\"", "escape", "pipe 5\" long"},
        {"1,\"5\\\", 6\\\" and C:\\\\\"", "escape", "5\", 6\" and C:\\"},
        {"1,\"pipe 5\\\"\"", "escape", "pipe 5\""},
        {"1,nuts\\, bolts", "escape", "nuts, bolts"},
        {"1,two\\\nlines", "escape", "two\nlines"},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        const char *text = arena_printf(arena, "id,name\n%s\n", examples[i].row);
        bool quote = text_equal(examples[i].setting, "quote");
        const struct csv_example both[] = {
            {text, .says = {"bad line", arena_printf(arena, "set `%s: ", examples[i].setting)}},
            {text, arena_printf(arena, "1,%s", examples[i].name),
             .reading = {.quote.set = quote, .escape = quote ? '\0' : '\\'}},
        };
        csv_check(arena, both, COUNT(both));
    }
}

TEST(quotes_in_an_address_and_in_the_header)
{
    static const struct csv_example examples[] = {
        {"id,name,qty\n1,\"12 Main St, Apt 4\nSalem, OR\",5\n", "1,12 Main St, Apt 4\nSalem, OR,5"},
        {"id,\"Big\" name\n1,x\n", .says = {"[read.header]", "`quote: false`"}, .keyless = true},
    };
    csv_check(arena, examples, COUNT(examples));
}
