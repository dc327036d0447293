#include "agent/record/placeholder.h"

enum { LONGEST = 12 };

static bool is_among(struct str text, const char *const *words)
{
    for (; *words; words++)
        if (str_equal_folded(text, *words))
            return true;
    return false;
}

/* Excel's errors, which it writes in its own language: #VALUE!, #WERT!, #NV, or just ####. */
static bool is_formula_error(struct str text)
{
    for (size_t i = 1; i < text.len; i++)
        if ((text.at[i] < 'A' || text.at[i] > 'Z') && !strchr("#/0!?_¡¿", text.at[i]))
            return false;
    return text.len >= strlen("#NV") && text.at[0] == '#';
}

bool placeholder_is_word(struct str text)
{
    static const char *const words[] = {"na",    "none", "nil", "missing", "undefined", "unknown",
                                        "error", "tbd",  "-",   "--",      "---",       "–",
                                        "—",     "?",    ".",   NULL};
    return is_among(text, words) || str_equal(text, STR("Nan")) || str_equal(text, STR("Null"));
}

bool placeholder_is(struct str text)
{
    static const char *const marks[] = {"n/a", "n.a.", "k.a.", "nan", "nat", "null", "\\N", NULL};
    text = str_trim(text);
    return text.len <= LONGEST &&
           (is_among(text, marks) || placeholder_is_word(text) || is_formula_error(text));
}
