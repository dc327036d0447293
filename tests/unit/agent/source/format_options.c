#include "tests/unit/export.h"

TEST(wrong_settings_of_a_format_are_named)
{
    static const struct {
        const char *settings, *words;
    } examples[] = {
        {"quote: true", "`quote` must be false, or one character"},
        {"escape: ab", "`escape` must be one character"},
        {"escape: ';', delimiter: ';'", "`delimiter` must differ"},
        {"footerRows: 1001", "at most 1,000"},
        {"path: r.jsonl, skipRows: 1", "`skipRows` is only for `format: csv`"},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        const char *problems = unit_problems(arena, examples[i].settings);
        if (!strstr(problems, examples[i].words))
            fail_msg("%s gave: %s", examples[i].settings, problems);
    }
}
