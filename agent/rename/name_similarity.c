#include "agent/rename/name_similarity.h"

#include <math.h>

#include "platform/base/text.h"

enum { MOST_WORDS = 12 };

text_list name_similarity_words(struct arena *arena, const char *name)
{
    text_list words = {0};
    for (const char *at = text_snake_case(arena, name); *at && words.len < MOST_WORDS;) {
        size_t len = char_is_digit(*at) ? strspn(at, "0123456789") : strcspn(at, "_0123456789");
        texts_add(arena, &words, arena_text(arena, (struct str){at, len}));
        at += len + (at[len] == '_');
    }
    return words;
}

static bool is_one_of(const char *word, const char *spaced)
{
    size_t len = strlen(word);
    for (const char *at = spaced; (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[len] == ' ')
            return true;
    return false;
}

/* `created_at` and `updated_at` share a word, but not one that says what they are. */
static double weight_of(const char *word)
{
    return is_one_of(
               word,
               " at on id no nr num number code key name date dt time ts is has flag of the value ")
               ? 0.3
               : 1;
}

/* "qty" of "quantity" */
static bool abbreviates(const char *brief, const char *word)
{
    if (*brief != *word)
        return false;
    for (; *brief && *word; word++)
        brief += *brief == *word;
    return !*brief;
}

static double word_similarity(const char *a, const char *b)
{
    const char *shorter = strlen(a) <= strlen(b) ? a : b, *longer = shorter == a ? b : a;
    size_t len = strlen(shorter);
    if (text_equal(a, b))
        return 1;
    if (char_is_digit(*a) || len < 2)
        return 0;
    if ((len >= 3 && strncmp(a, b, len) == 0) || (len >= 5 && text_distance(a, b) == 1) ||
        (is_one_of(a, " no nr num number ") && is_one_of(b, " no nr num number ")))
        return 0.9;
    return abbreviates(shorter, longer) ? 0.8 : 0;
}

/* How much of `a` is found in `b`. `*apart` says whether a weighty word of `a` is not. */
static double cover(const text_list *a, const text_list *b, bool *apart)
{
    double found = 0, total = 0;
    list_each (word, a) {
        double best = 0;
        list_each (other, b)
            best = fmax(best, word_similarity(*word, *other));
        found += best * weight_of(*word);
        total += weight_of(*word);
        *apart |= weight_of(*word) == 1 && best == 0;
    }
    return total > 0 ? found / total : 0;
}

static bool same_letters(const text_list *a, const text_list *b)
{
    SCOPED(arena_free) struct arena arena = {0};
    return a->len && b->len && a->at[0][0] == b->at[0][0] &&
           text_equal(texts_join(&arena, a, ""), texts_join(&arena, b, ""));
}

struct name_similarity name_similarity_of(const text_list *a, const text_list *b)
{
    if (same_letters(a, b))
        return (struct name_similarity){1};
    bool a_apart = false, b_apart = false;
    double score = (cover(a, b, &a_apart) + cover(b, a, &b_apart)) / 2;
    bool contrast = score > 0 && a_apart && b_apart;
    return (struct name_similarity){contrast ? score / 2 : score, contrast};
}
