/* The detectors, one to a file, and the tests that they share.
 *
 * A finding needs a change that is large, which a constant in its file says, and one that is not
 * chance, which the budget says. */
#pragma once

#include <math.h>

#include "agent/values/comparison.h"

/* Of one field. It fills in the counts and the text, and marks the rows that show it. */
typedef bool field_detector(struct compared_field *, struct value_finding *);
field_detector scaled_find, dates_find, flattened_find, blanked_find, unfit_find, garbled_find,
    recoded_find, jumped_find;

/* Of the whole run. */
bool volume_find(const struct comparison *, struct value_finding *);
bool repeated_find(const struct comparison *, struct value_finding *);

/* These two set the `source` of each field that has another's values. */
void leaked_trace(struct comparison *);
void swapped_trace(struct comparison *);

/* Whether a value is its old one, or very much closer to that than to another field's. */
bool swapped_stayed(const struct cell *now, const struct cell *was, const struct cell *theirs);

/* Makes one finding of each set of fields that were traced to each other. */
void swapped_find(struct comparison *, finding_list *);

/* All that the detectors find, news or not. */
finding_list detectors_run(struct comparison *);

/* The budget: -log of the chance that one test may have, so that all the run's fields share one. */
double surprise_needed(const struct comparison *);
bool beyond_chance(const struct comparison *, size_t hits, size_t tries, double chance);

static inline bool has_pairs(const struct compared_field *field)
{
    return field->pairs >= FEWEST_RECORDS;
}

/* Whether there is a history to go by, and the records' own earlier values do not say better. */
bool goes_by_history(const struct compared_field *);

/* Whether a share of `of` values lies beyond its usual span, by at least `step`. */
bool share_leapt(const struct compared_field *, enum measure, size_t of, double step);
bool share_sank(const struct compared_field *, enum measure, size_t of, double step);

/* Whether `hits` of `of` compared records is far more than `usual`, and `step` more at least. */
bool many_moved(const struct compared_field *, size_t hits, size_t of, double usual, double step);

/* Each marks the rows that pass the test, and counts them. */
typedef bool cell_test(const struct cell *before, const struct cell *now, const void *context);
size_t mark_rows(struct compared_field *, cell_test *, const void *context);
size_t mark_changes(struct compared_field *, cell_test *, const void *context);

/* Marks the values that have the trait. */
size_t mark_trait(struct compared_field *, unsigned trait);

/* Each fills in a finding and returns true. */
bool found_by_key(const struct compared_field *, struct value_finding *, size_t records,
                  const char *text);
bool found_by_history(const struct compared_field *, struct value_finding *, size_t records,
                      const char *text);

/* Adds up to `most` of the marked rows. */
void add_examples(const struct compared_field *, struct value_finding *, size_t most);

/* A digest of the typed column that a field feeds. What did not fit another type says nothing. */
uint32_t unfit_type(const struct compared_field *);
