/* The similarity of a field that the run lacks and one that is new in it, from 0 to 1. */
#pragma once

#include "agent/rename/evidence.h"
#include "agent/shape/drift.h"

struct candidate {
    const struct field *field;
    uint32_t fingerprint;
    text_list words;
    const char *parent; /* as the run names it */
    const char *after;  /* the nearest field before it that both shapes have */
    size_t offset;      /* how far behind that one it stands */
    size_t depth;
    bool reported; /* as removed or added. Otherwise only its values can pair it */
    bool taken;
};

struct similarity {
    double score, name, type, position;
    struct agreement agreement;
    struct resemblance resemblance;
    enum volatility volatility;
    bool by_children;
};

struct similarity similarity_of(struct evidence *, const struct sample *,
                                const struct candidate *was, const struct candidate *now);

/* Whether the values of the same records bear it out. */
bool similarity_is_proven(const struct similarity *);

/* What two fields of one name say for their parents being the same. */
double similarity_as_child(const struct similarity *);

/* "same value in 490 of 499 records; similar name; same type" */
const char *similarity_explain(struct arena *, const struct similarity *);
