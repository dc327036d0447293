/* One change of meaning. Only its examples hold a record's value. */
#pragma once

#include "platform/base/mem.h"

/* From the most specific. Stored: never renumber. */
enum finding_kind {
    FINDING_SWAPPED,
    FINDING_SCALED,
    FINDING_JUMPED,
    FINDING_DATES,
    FINDING_FLATTENED,
    FINDING_BLANKED,
    FINDING_UNFIT,
    FINDING_RECODED,
    FINDING_GARBLED,
    FINDING_VOLUME,
    FINDING_REPEATED,
    FINDING_CHECK, /* this and the rest are no detector's, and always hold a run */
    FINDING_LAYOUT,
};

/* Any of it may be NULL: there is no key, the record is new, or the value is null. */
struct finding_example {
    const char *key, *field, *before, *after;
    bool is_new;
};

struct value_finding {
    enum finding_kind kind;
    text_list fields;     /* none for FINDING_VOLUME */
    uint64_t records, of; /* those it shows in, of those compared; for a volume, now and usually */
    const char *text;     /* such as "about 100 times its last value" */
    LIST(struct finding_example) examples; /* a few; none of a hidden field, and no hidden key */

    double factor;   /* of FINDING_SCALED. Exactly a power of ten or -1 if it is close to one */
    text_list holds; /* of FINDING_SWAPPED: for each field, the one whose values it now has */
    bool by_key;     /* records were compared with their own earlier values */
    uint64_t kept;   /* compared records that kept their old value, zero aside */
    bool leaks;      /* a hidden field's values have turned up in a field that is not hidden */
};

typedef LIST(struct value_finding) finding_list;
