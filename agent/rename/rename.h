/* Finds the removed and added fields that are probably the same.
 *
 * Each delivery leaves a `sample` of records as a `fingerprint` for each value. `evidence` compares
 * a run with that, and `similarity` scores a pair of fields by it and by `name_similarity`. */
#pragma once

#include "agent/rename/evidence.h"
#include "agent/shape/drift.h"

#define RENAME_THRESHOLD 0.6

struct rename_case {
    const struct comparison *comparison; /* its pairings are taken as settled */
    const struct drift *drift;           /* judged, under those pairings */
    const text_list *ignore;
    const struct sample *sample;
    struct scan scan;
};

/* Adds to `guesses`, one to one. Reads the run only if there is something to pair. Fields inside a
 * pair of objects are left for another call, with that pair settled. */
bool rename_guess(struct arena *, const struct rename_case *, pairing_list *guesses, struct err *);
