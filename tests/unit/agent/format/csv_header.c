#include "tests/unit/export.h"

#define WORDS "pump,north,on,auto\nfan,south,off,auto\nmixer,east,on,manual\n"

TEST(a_doubtful_header_is_refused)
{
    static const struct {
        const char *text, *words;
    } examples[] = {
        {"tag,area,,\n" WORDS, "line 1 could be a title, or a header"},
        {"tag,area\n" WORDS, "line 1 could be a title, or a header"},
        {"tag,area,,\r\r\npump,north,on,auto\r\r\nfan,south,off,auto\r\r\nmixer,east,on,"
         "manual\r\r\n",
         "line 1 could be a title, or a header"},
        {"7,,,\n" WORDS, "line 1 could be a title, or a record"},
        {WORDS, "row of data"},
        {"pump,2026-03-01\nfan,2026-03-02\n", "row of data"},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        struct csv_example example = {examples[i].text,
                                      .says = {"[read.header]", examples[i].words, "`headerRow"},
                                      .keyless = true};
        csv_check(arena, &example, 1);
    }
}

TEST(a_title_is_passed_over_with_a_note_if_nothing_confirms_it)
{
    static const struct csv_example examples[] = {
        {"Plant,North,,\ntag,area,qty,mode\npump,north,5,auto\n", "pump,north,5,auto",
         .keyless = true},
        {"Plant report,,,\ntag,area,state,mode\npump,north,on,auto\n",
         "pump,north,on,auto",
         {"guessed header on line 2"},
         .keyless = true},
    };
    csv_check(arena, examples, COUNT(examples));
}
