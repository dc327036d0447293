/* Numbers and truth values as people write them: 1.234,56 and $1,234.50 and (20.25) and yes. */
#pragma once

#include "config/config.h"
#include "platform/base/buf.h"

struct number {
    bool negative;
    struct str whole, fraction; /* `whole` still has its group separators */
    int exponent;
    bool ambiguous;         /* such as 1,234 without a settled mark; the digits then mean nothing */
    enum decimal_mark clue; /* the only mark under which this reads */
    bool code;  /* reads as a number but looks like a code: 00123, +4917, 12E3, 555 123 456 */
    bool lossy; /* so much so that its number is another value: 00123, 12E3, +4917612345 */
};

/* The result borrows from `text`, or with full-width digits lasts until the next call. */
bool number_read(struct str text, enum decimal_mark, struct number *);

/* In plain decimal: no exponent, no separators, and the fraction's digits as they were. */
void number_write(const struct number *, struct buf *out);

/* The same, multiplied exactly. */
void number_write_times(const struct number *, struct factor, struct buf *out);

/* Whether it is written like 1.23457E+11, which stands for more digits than it has. */
bool number_is_rounded(struct str text);

/* `plain` tells true, false, yes and no from the likes of 1 and n, which may mean other things. */
bool boolean_read(struct str text, bool *truth, bool *plain);
