#include "agent/record/placeholder.h"

#include "tests/unit/unit.h"

TEST(placeholders_are_told_from_text)
{
    static const struct {
        const char *text;
        bool placeholder, word;
    } examples[] = {
        {"n/a", true},
        {" N/A ", true},
        {"NaN", true},
        {"NULL", true},
        {"\\N", true},
        {"#DIV/0!", true},
        {"#WERT!", true},
        {"#NV", true},
        {"####", true},
        {"NA", true, true},
        {"None", true, true},
        {"—", true, true},
        {"Nan", true, true},
        {"Null", true, true},
        {""},
        {"0"},
        {"#1"},
        {"#hashtag"},
        {"#ABCDEFGHIJKL"},
        {"n/a yet"},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        struct str text = str_of(examples[i].text);
        if (placeholder_is(text) != examples[i].placeholder ||
            placeholder_is_word(text) != examples[i].word)
            fail_msg("`%s`", examples[i].text);
    }
}
