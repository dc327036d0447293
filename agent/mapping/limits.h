/* Where a destination holds less or more than Siphon's own types do. All zero means nowhere. */
#pragma once

#include "config/column.h"

enum {
    HOLDS_FLOAT_INFINITY = 1,
    HOLDS_NUMBER_INFINITY = 2, /* in a `number` of no declared size */
    HOLDS_NAN = 4,
    HOLDS_FAR_TIMES = 8, /* infinity, and years before 1 or after 9999 */
    HOLDS_TICKS = 16,    /* a seventh digit of a second */
    HOLDS_ANY_TEXT = 32, /* in a column of any type */
};

struct limits {
    unsigned holds;
    unsigned precision, scale; /* of a `number` that declares none, or more */
    bool utf16;                /* string(n) counts UTF-16 units and not characters */
    size_t id_units;           /* an id of more UTF-16 units is digested */

    /* The bytes that a row has for its typed texts. Each takes its length in UTF-16, or only
     * `text_pointer` if it is longer than that and so rests elsewhere. */
    size_t text_room, text_pointer;
};

static inline struct column_type limits_narrow(const struct limits *limits, struct column_type type)
{
    bool beyond = limits->precision && (!type.size || type.size > limits->precision);
    return type.kind == COLUMN_NUMBER && beyond
               ? (struct column_type){COLUMN_NUMBER, limits->precision, limits->scale}
               : type;
}

/* The length in UTF-16 of UTF-8 text. */
static inline size_t limits_units(struct str text)
{
    size_t units = 0;
    for (size_t i = 0; i < text.len; i++)
        units += (size_t)((text.at[i] & 0xc0) != 0x80) + ((uint8_t)text.at[i] >= 0xf0);
    return units;
}
