#include "config/factor.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_DIGITS = 999999999, MOST_PLACES = 30 };

struct factor factor_shift(struct factor factor, int places, bool negate)
{
    int64_t digits = factor.digits ? factor.digits : 1;
    factor = (struct factor){negate ? -digits : digits, factor.exponent + places};
    return factor.digits == 1 && !factor.exponent ? (struct factor){0} : factor;
}

bool factor_parse(const char *text, struct factor *factor)
{
    const bool negative = text[0] == '-';
    const char *point = strchr(text, '.');
    int64_t digits = 0;
    int zeros = 0; /* since the last other digit */
    if (strlen(text) > MOST_PLACES + 3)
        return false;
    for (const char *c = text + negative; *c; c++) {
        if (c == point)
            continue;
        if (!char_is_digit(*c))
            return false;
        for (zeros++; *c != '0' && zeros && digits <= MOST_DIGITS; zeros--)
            digits *= 10;
        digits += *c - '0';
    }
    *factor =
        factor_shift((struct factor){digits, zeros}, point ? -(int)strlen(point + 1) : 0, negative);
    return digits && digits <= MOST_DIGITS;
}

const char *factor_text(struct arena *arena, struct factor factor)
{
    if (!factor.digits)
        return NULL;
    const char *sign = factor.digits < 0 ? "-" : "";
    int places = factor.exponent < 0 ? -factor.exponent : 0;
    const char *digits = arena_printf(arena, "%0*" PRId64 "%.*d", places + 1,
                                      (int64_t)llabs(factor.digits), factor.exponent + places, 0);
    int whole = (int)strlen(digits) - places;
    return arena_printf(arena, "%s%.*s%s%s", sign, whole, digits, places ? "." : "",
                        digits + whole);
}

void option_factor(struct loader *loader, const struct option *option, const struct node *node,
                   void *to)
{
    if (!factor_parse(node->text, to))
        node_problem(loader, node, "`%s` must be " FACTOR_RULE ", not `%s`", option->key,
                     node->text);
}
