/* What one run teaches the baseline about a field, and about the order of fields. */
#pragma once

#include "agent/shape/shape.h"

struct merged {
    struct field field;
    bool retyped, resettled;
    const char *note;
};

/* A field that shows another date order or decimal mark than was settled, or NULL. */
const char *learn_turned(const struct shape *baseline, const struct shape *run);

/* `turned` is what learn_turned gave. */
struct merged learn_field(struct arena *, const struct field *was, const struct field *now,
                          const char *turned);

/* A field that the baseline sees for the first time. `missed` records went by without it. */
struct field learn_new_field(struct arena *, const struct field *now, uint64_t missed);

/* Sorts `next`, which has fields of both shapes, and arranges it. The baseline's order holds unless
 * the run has clearly changed it, because optional fields turn up in any order. */
void learn_order(struct arena *, struct shape *next, const struct shape *baseline,
                 const struct shape *run);
