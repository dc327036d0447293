/* An exact factor, such as 0.01, 2.54 or -1: a column's `scale`. */
#pragma once

#include "config/option.h"

/* `digits` times ten to the `exponent`. All zero stands for none. */
struct factor {
    int64_t digits; /* without zeros at its end */
    int exponent;
};

/* False unless it is a plain decimal other than 0, of up to 9 digits between 1e-30 and 1e30. A
 * factor of 1 is none. */
bool factor_parse(const char *text, struct factor *);

/* NULL for none. */
const char *factor_text(struct arena *, struct factor);

/* Times a power of ten, and perhaps -1. */
struct factor factor_shift(struct factor, int places, bool negate);

#define FACTOR_RULE "a decimal number other than 0 of up to 9 digits, such as 0.01 or -1"

option_fn option_factor; /* struct factor */
