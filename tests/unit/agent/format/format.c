/* Files as people save them give the typed rows of a clean one, with no note and no drift. */
#include "agent/record/render.h"
#include "tests/unit/export.h"

enum { ID, NAME, AMOUNT, PAID, DUE, SEEN, FIELDS, RECORDS = 3 };

static const char *const names[FIELDS] = {"id", "name", "amount", "paid", "due", "seen"};
static const char *const kinds[] = {"csv", "tsv", "json", "jsonl"};

/* The fields that are not written as in the clean file. */
struct spelling {
    const char *name;
    const char *cells[FIELDS][RECORDS];
};

static const struct spelling clean = {
    "clean",
    {
        [ID] = {"1", "2", "3"},
        [NAME] = {"Bolt, 5; x|y", "Nut 5\" § C:\\n", "Pin"},
        [AMOUNT] = {"1234567.5", "-20.25", "1200"},
        [PAID] = {"true", "false", "true"},
        [DUE] = {"2026-03-25", "2026-01-02", "1999-12-05"},
        [SEEN] = {"2026-03-25 14:30:00", "2026-01-02 00:05:00", "2025-10-05 12:00:00"},
    }};

#define ROWS(first, third)                                                                         \
    "1,Bolt, 5; x|y," first ",1,2026-03-25,2026-03-25T14:30:00Z|"                                  \
    "2,Nut 5\" § C:\\n,-20.25,0,2026-01-02,2026-01-02T00:05:00Z|"                                 \
    "3,Pin," third ",1,1999-12-05,2025-10-05T12:00:00Z"

/* A number keeps the zeros that it was written with. */
static bool are_clean(const char *rows)
{
    return text_equal(rows, ROWS("1234567.5", "1200")) ||
           text_equal(rows, ROWS("1234567.50", "1200.00"));
}

static void put_cell(struct buf *out, const char *cell, char delimiter)
{
    bool quoted = strchr(cell, delimiter) || strchr(cell, '"');
    buf_add(out, quoted ? STR("\"") : STR(""));
    for (; *cell; cell++)
        buf_add(out, *cell == '"' ? STR("\"\"") : (struct str){cell, 1});
    buf_add(out, quoted ? STR("\"") : STR(""));
}

static const char *cell_of(const struct spelling *spelling, size_t field, size_t record)
{
    return (spelling->cells[field][0] ? spelling : &clean)->cells[field][record];
}

static void put_table(struct buf *out, const struct spelling *spelling, char delimiter)
{
    for (size_t line = 0; line <= RECORDS; line++) {
        for (size_t field = 0; field < FIELDS; field++) {
            put_cell(out, line ? cell_of(spelling, field, line - 1) : names[field], delimiter);
            buf_add(out, field + 1 < FIELDS ? (struct str){&delimiter, 1} : STR("\n"));
        }
    }
}

/* A document has a line for each field. */
static void put_json(struct buf *out, const struct spelling *spelling, bool document)
{
    buf_add(out, document ? STR("[\n") : STR(""));
    for (size_t record = 0; record < RECORDS; record++) {
        for (size_t field = 0; field < FIELDS; field++) {
            buf_printf(out, "%s%s\"%s\": ", field ? "," : "{", document ? "\n " : " ",
                       names[field]);
            render_json(out,
                        (struct value){VALUE_STRING, str_of(cell_of(spelling, field, record))});
        }
        buf_add(out, document && record + 1 < RECORDS ? STR("},\n") : STR("}\n"));
    }
    buf_add(out, document ? STR("]\n") : STR(""));
}

static const char *written(struct arena *arena, const struct spelling *spelling, const char *format)
{
    SCOPED(buf_free) struct buf out = {0};
    if (text_equal(format, "csv") || text_equal(format, "tsv"))
        put_table(&out, spelling, text_equal(format, "csv") ? ',' : '\t');
    else
        put_json(&out, spelling, text_equal(format, "json"));
    return arena_text(arena, buf_str(&out));
}

/* Both as a resource's first file, and after a clean one. */
static void reads_as_clean(struct arena *arena, const char *name, const char *format,
                           const char *text)
{
    const struct config_resource *resource =
        unit_resource(arena, "output: {fields: {id: string, name: string, amount: 'number(12,2)', "
                             "paid: boolean, due: date, seen: timestamp}}");
    const struct shape none = {0};
    struct loaded before =
        unit_load(arena, resource, &none, format, written(arena, &clean, format));
    struct loaded first = unit_load(arena, resource, &none, format, text);
    struct loaded later = unit_load(arena, resource, &before.drift.next, format, text);
    if (first.said[0] || !are_clean(first.rows))
        fail_msg("%s, at first:\n%s\ngave %s %s", name, text, first.rows, first.said);
    if (later.said[0] || !are_clean(later.rows) || later.drift.changes.len)
        fail_msg("%s, later:\n%s\ngave %s %s", name, text, later.rows, later.said);
}

TEST(spellings_read_as_the_clean_file)
{
    static const struct spelling spellings[] = {
        {"decimal comma", {[AMOUNT] = {"1234567,5", "-20,25", "1200"}}},
        {"thousands", {[AMOUNT] = {"1,234,567.5", "-20.25", "1,200"}}},
        {"thousands points", {[AMOUNT] = {"1.234.567,5", "-20,25", "1.200"}}},
        {"thousands spaces", {[AMOUNT] = {"1\u202f234\u202f567,5", "-20,25", "1\u202f200"}}},
        {"thousands apostrophes", {[AMOUNT] = {"CHF 1'234'567.5", "CHF -20.25", "CHF 1'200"}}},
        {"dollars in brackets", {[AMOUNT] = {" $1,234,567.50 ", "($20.25)", " $1,200.00 "}}},
        {"euros", {[AMOUNT] = {"1.234.567,50\u00a0€", "-20,25\u00a0€", "1.200,00\u00a0€"}}},
        {"trailing minus", {[AMOUNT] = {"1234567.5", "20.25-", "1200"}}},
        {"leading zeros", {[AMOUNT] = {"+0001234567.50", "-0000000020.25", "+0000001200.00"}}},
        {"exponents", {[AMOUNT] = {"1.23456750E+6", "-2.02500000E+1", "1.20000000E+3"}}},
        {"day first",
         {[DUE] = {"25/03/2026", "02/01/2026", "05/12/1999"},
          [SEEN] = {"25/03/2026 14:30:00", "02/01/2026 00:05:00", "05/10/2025 12:00:00"}}},
        {"month first",
         {[DUE] = {"3/25/2026", "1/2/2026", "12/5/1999"},
          [SEEN] = {"3/25/2026 14:30", "1/2/2026 0:05", "10/5/2025 12:00"}}},
        {"dotted",
         {[DUE] = {"25.03.2026", "02.01.2026", "05.12.1999"},
          [SEEN] = {"25.03.2026 14:30:00", "02.01.2026 00:05:00", "05.10.2025 12:00:00"}}},
        {"two-digit years",
         {[DUE] = {"25.03.26", "02.01.26", "05.12.99"},
          [SEEN] = {"25.03.26 14:30:00", "02.01.26 00:05:00", "05.10.25 12:00:00"}}},
        {"year first",
         {[DUE] = {"2026/03/25", "2026/01/02", "1999/12/05"},
          [SEEN] = {"2026/03/25 14:30:00", "2026/01/02 00:05:00", "2025/10/05 12:00:00"}}},
        {"compact",
         {[DUE] = {"20260325", "20260102", "19991205"},
          [SEEN] = {"20260325143000", "20260102000500", "20251005120000"}}},
        {"month names",
         {[DUE] = {"March 25, 2026", "January 2, 2026", "December 5, 1999"},
          [SEEN] = {"March 25, 2026 14:30:00", "January 2, 2026 00:05:00",
                    "October 5, 2025 12:00:00"}}},
        {"short month names",
         {[DUE] = {"25-Mar-26", "02-Jan-26", "05-Dec-99"},
          [SEEN] = {"25-Mar-26 14:30:00", "02-Jan-26 00:05:00", "05-Oct-25 12:00:00"}}},
        {"12-hour clock",
         {[DUE] = {"03/25/2026", "01/02/2026", "12/05/1999"},
          [SEEN] = {"03/25/2026 2:30 PM", "01/02/2026 12:05 AM", "10/05/2025 12:00 PM"}}},
        {"utc",
         {[DUE] = {"2026-03-25", "2026-01-02", "1999-12-05"},
          [SEEN] = {"2026-03-25T14:30:00.000Z", "2026-01-02T00:05:00.000Z",
                    "2025-10-05T12:00:00.000Z"}}},
        {"offsets",
         {[SEEN] = {"2026-03-25T11:00:00-03:30", "2026-01-01T20:35:00-03:30",
                    "2025-10-05T08:30:00-03:30"}}},
        {"no/Yes", {[PAID] = {"Yes", "no", "Yes"}}},
        {"FALSE/TRUE", {[PAID] = {"TRUE", "FALSE", "TRUE"}}},
        {"0/1", {[PAID] = {"1", "0", "1"}}},
        {"N/y", {[PAID] = {"y", "N", "y"}}},
        {"FALSCH/WAHR", {[PAID] = {"WAHR", "FALSCH", "WAHR"}}},
    };
    for (size_t i = 0; i < COUNT(spellings); i++)
        for (size_t k = 0; k < COUNT(kinds); k++)
            reads_as_clean(arena, spellings[i].name, kinds[k],
                           written(arena, &spellings[i], kinds[k]));
}

TEST(line_ends_and_marks_read_as_the_clean_file)
{
    static const struct {
        const char *name, *start, *line_end, *after_second_line, *end;
    } ways[] = {
        {"crlf", "", "\r\n", "", "\r\n"},
        {"bare cr", "", "\r", "", "\r"},
        {"byte-order mark", "\ufeff", "\n", "", "\n"},
        {"blank lines", "\n \n", "\n", "\n\t\n", "\n\n\n"},
        {"no final newline", "", "\n", "", ""},
        {"ctrl-z", "", "\n", "", "\n\x1a"},
    };
    for (size_t i = 0; i < COUNT(ways); i++) {
        for (size_t k = 0; k < COUNT(kinds); k++) {
            SCOPED(buf_free) struct buf text = {0};
            size_t lines = 0;
            buf_add(&text, str_of(ways[i].start));
            for (const char *at = written(arena, &clean, kinds[k]); at[1]; at++) {
                if (*at == '\n')
                    buf_printf(&text, "%s%s", ways[i].line_end,
                               ++lines == 2 ? ways[i].after_second_line : "");
                else
                    buf_char(&text, *at);
            }
            buf_add(&text, str_of(ways[i].end));
            reads_as_clean(arena, ways[i].name, kinds[k], buf_text(&text));
        }
    }
}

#define HEAD "id,name,amount,paid,due,seen\n"
#define ONE "1,\"Bolt, 5; x|y\",1234567.5,true,2026-03-25,2026-03-25 14:30:00\n"
#define TWO "2,\"Nut 5\"\" § C:\\n\",-20.25,false,2026-01-02,2026-01-02 00:05:00\n"
#define THREE "3,Pin,1200,true,1999-12-05,2025-10-05 12:00:00\n"
#define TABLE HEAD ONE TWO THREE

TEST(layouts_read_as_the_clean_file)
{
    static const struct {
        const char *name, *text;
    } layouts[] = {
        {"semicolons", "id;name;amount;paid;due;seen\n"
                       "1;\"Bolt, 5; x|y\";1234567.5;true;2026-03-25;2026-03-25 14:30:00\n"
                       "2;\"Nut 5\"\" § C:\\n\";-20.25;false;2026-01-02;2026-01-02 00:05:00\n"
                       "3;Pin;1200;true;1999-12-05;2025-10-05 12:00:00\n"},
        {"tabs", "id\tname\tamount\tpaid\tdue\tseen\n"
                 "1\tBolt, 5; x|y\t1234567.5\ttrue\t2026-03-25\t2026-03-25 14:30:00\n"
                 "2\t\"Nut 5\"\" § C:\\n\"\t-20.25\tfalse\t2026-01-02\t2026-01-02 00:05:00\n"
                 "3\tPin\t1200\ttrue\t1999-12-05\t2025-10-05 12:00:00\n"},
        {"pipes", "id|name|amount|paid|due|seen\n"
                  "1|\"Bolt, 5; x|y\"|1234567.5|true|2026-03-25|2026-03-25 14:30:00\n"
                  "2|\"Nut 5\"\" § C:\\n\"|-20.25|false|2026-01-02|2026-01-02 00:05:00\n"
                  "3|Pin|1200|true|1999-12-05|2025-10-05 12:00:00\n"},
        {"sep line", "sep=;\r\n"
                     "id;name;amount;paid;due;seen\n"
                     "1;\"Bolt, 5; x|y\";1234567.5;true;2026-03-25;2026-03-25 14:30:00\n"
                     "2;\"Nut 5\"\" § C:\\n\";-20.25;false;2026-01-02;2026-01-02 00:05:00\n"
                     "3;Pin;1200;true;1999-12-05;2025-10-05 12:00:00\n"},
        {"quoted",
         "\"id\",\"name\",\"amount\",\"paid\",\"due\",\"seen\"\n"
         "\"1\",\"Bolt, 5; x|y\",\"1234567.5\",\"true\",\"2026-03-25\",\"2026-03-25 14:30:00\"\n"
         "\"2\",\"Nut 5\"\" § C:\\n\",\"-20.25\",\"false\",\"2026-01-02\",\"2026-01-02 00:05:00\"\n"
         "\"3\",\"Pin\",\"1200\",\"true\",\"1999-12-05\",\"2025-10-05 12:00:00\"\n"},
        {"spaces after commas",
         "\"id\", \"name\", \"amount\", \"paid\", \"due\", \"seen\"\n"
         "\"1\", \"Bolt, 5; x|y\", \"1234567.5\", \"true\", \"2026-03-25\", \"2026-03-25 "
         "14:30:00\"\n"
         "\"2\", \"Nut 5\"\" § C:\\n\", \"-20.25\", \"false\", \"2026-01-02\", \"2026-01-02 "
         "00:05:00\"\n"
         "\"3\", \"Pin\", \"1200\", \"true\", \"1999-12-05\", \"2025-10-05 12:00:00\"\n"},
        {"spaces unless quoted",
         "id, name, amount, paid, due, seen\n"
         "1,\"Bolt, 5; x|y\", 1234567.5, true, 2026-03-25, 2026-03-25 14:30:00\n"
         "2,\"Nut 5\"\" § C:\\n\", -20.25, false, 2026-01-02, 2026-01-02 00:05:00\n"
         "3, Pin, 1200, true, 1999-12-05, 2025-10-05 12:00:00\n"},
        {"all-comma rows", HEAD ONE ",,,,,\n"
                                    " , ,\n" TWO THREE ",,,,,\n"},
        {"title rows", "Stock report\n"
                       "Exported 2026-03-25, nightly\n"
                       "\n" TABLE},
        {"padded title", "Stock report,,,,,\n"
                         ",,,,,\n" TABLE},
        {"wide title", "Exported,2026-03-01,a,b,c,d\n"
                       "\n" TABLE},
        {"trailing columns",
         "id,name,amount,paid,due,seen,,\n"
         "1,\"Bolt, 5; x|y\",1234567.5,true,2026-03-25,2026-03-25 14:30:00,,\n"
         "2,\"Nut 5\"\" § C:\\n\",-20.25,false,2026-01-02,2026-01-02 00:05:00,,\n"
         "3,Pin,1200,true,1999-12-05,2025-10-05 12:00:00,,\n"},
        {"joined exports", HEAD ONE "\ufeffid,name,amount,paid,due,seen\n" TWO THREE},
        {"header in capitals", "ID,NAME,AMOUNT,PAID,DUE,SEEN\n" ONE TWO THREE},
        {"header with spaces",
         " id\u00a0, name\u00a0, amount\u00a0, paid\u00a0, due\u00a0, seen\u00a0\n" ONE TWO THREE},
        {"another order", "seen,due,paid,amount,name,id\n"
                          "2026-03-25 14:30:00,2026-03-25,true,1234567.5,\"Bolt, 5; x|y\",1\n"
                          "2026-01-02 00:05:00,2026-01-02,false,-20.25,\"Nut 5\"\" § C:\\n\",2\n"
                          "2025-10-05 12:00:00,1999-12-05,true,1200,Pin,3\n"},
    };
    for (size_t i = 0; i < COUNT(layouts); i++) {
        reads_as_clean(arena, layouts[i].name, "csv", layouts[i].text);
        reads_as_clean(arena, layouts[i].name, "tsv", layouts[i].text);
    }
}
