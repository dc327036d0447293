/* One value as the detectors see it, and the few bytes in which a profile keeps it. */
#pragma once

#include "agent/record/record.h"
#include "config/config.h"

/* These three are stored: never renumber. */
enum cell_kind { CELL_UNKNOWN, CELL_NULL, CELL_TEXT, CELL_NUMBER, CELL_DATE, CELL_KINDS };

/* What sorts of character it has. */
enum {
    FORM_UPPER = 1,
    FORM_LOWER = 2,
    FORM_DIGIT = 4,
    FORM_SPACE = 8,
    FORM_AT = 16,
    FORM_DASH = 32,
    FORM_POINT = 64,
    FORM_COLON = 128,
};

enum {
    TRAIT_PADDED = 1,      /* 00123 */
    TRAIT_FRACTION = 2,    /* 12.5, but not 12.0 */
    TRAIT_BROKEN = 4,      /* wrongly decoded */
    TRAIT_PLACEHOLDER = 8, /* such as "unknown", which may be meant as text */
    TRAIT_UNFIT = 16,      /* for its column */
    TRAIT_SECRET = 32,     /* it has no text and no number */
    TRAIT_PARTIAL = 64,    /* only the start of its text was kept */
};

struct cell {
    struct str text;
    double number;   /* seconds since 1970 for a date, and NAN for text */
    uint32_t digest; /* seeded, and the same for 12.5 and 12.50; 0 for null */
    uint32_t folded; /* likewise, and the same in upper and lower case */
    uint8_t kind, form, traits;
    uint8_t length; /* in characters, up to 255 */
};

struct cell_reader {
    enum date_order order;
    enum decimal_mark mark;
    uint64_t seed;
};

/* Borrows the value's text. */
struct cell cell_read(const struct cell_reader *, struct value);
void cell_hide(struct cell *);

static inline bool cell_is_filled(const struct cell *cell)
{
    return cell->kind > CELL_NULL;
}

/* Whether it is of that kind, and its number is known. */
static inline bool cell_is(const struct cell *cell, enum cell_kind kind)
{
    return cell->kind == kind && !(cell->traits & TRAIT_SECRET);
}

/* Empty if nothing is known. Any bytes can be recalled. */
struct kept_cell {
    uint8_t len;
    char bytes[39];
};

struct kept_cell cell_keep(const struct cell *, const struct cell_reader *);
bool cell_is_kept_as(const struct cell *, const struct kept_cell *); /* by its very text */
struct cell cell_recall(const struct kept_cell *, const struct cell_reader *);
