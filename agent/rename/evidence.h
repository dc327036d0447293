/* What the values say about a field of the baseline and a field of the run being the same. */
#pragma once

#include "agent/rename/sample.h"

/* Hands each record of the run to `visit`. May be called more than once. */
struct scan {
    bool (*run)(void *context, void (*visit)(void *visitor, struct str record), void *visitor,
                struct err *);
    void *context;
};

/* One field under its old and its new name, as fingerprint_field gives them. */
struct link {
    uint32_t was, now;
};

/* Fields that together tell which record of the run is which of the sample. */
typedef LIST(struct link) link_list;

/* From the same records, where those could be found. */
struct agreement {
    size_t compared, same; /* records in which either has a value */
    double excess;         /* the share that agree, less what chance would give; from 0 to 1 */
    double weight;         /* from 0 for values that prove nothing to 1 */
};

/* From the two fields as wholes. Each is from 0 to 1. */
struct resemblance {
    double forms;   /* their values look alike */
    double telling; /* and share values or a form that unrelated fields would not */
};

/* Reads the run once. Each of `fields` has only its old or only its new name.
 * Lives in the arena. NULL on failure. */
struct evidence *evidence_gather(struct arena *, const struct sample *, const struct scan *,
                                 const link_list *fields, struct err *);

struct resemblance evidence_resemblance(struct evidence *, struct link);

/* The share of the sampled records in which the field has a value of its own. */
double evidence_distinctness(struct evidence *, uint32_t was);

/* Reads the run once more, and pairs records by the best of `anchors`, judged by how well the
 * `witnesses` then agree. With `trusted` the first needs no such proof. */
bool evidence_pair(struct evidence *, const link_list *anchors, size_t count, bool trusted,
                   const link_list *witnesses, struct err *);

struct agreement evidence_agreement(struct evidence *, struct link);
