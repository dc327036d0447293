/* FLATTENED: a field that varied now has one value in far more records than it did.
 *
 * A value that programs put in for want of one, such as 0 or 1900-01-01, counts in a part of the
 * records. Any other must fill nearly all, since work is closed and prices are set in bulk. */
#include "agent/values/detector.h"

enum { FEWEST_DISTINCT = 3, MANY_RECORDS = 50, FEW_CODES = 12 };

static const double PART = 0.25, NEW_PART = 0.35, NEARLY_ALL = 0.9;
static const double EARLY_DATE = 2 * 86400.0, LATE_DATE = 4e9; /* 1970 and 2096 */

static bool is_default(const struct cell *cell)
{
    if (cell_is(cell, CELL_DATE))
        return cell->number < EARLY_DATE || cell->number > LATE_DATE;
    double size = fabs(cell->number);
    return cell->traits & TRAIT_PLACEHOLDER || cell->number == 0 || cell->number == -1 ||
           size == 999 || size == 9999 || size == 99999;
}

static bool holds(const struct cell *before, const struct cell *now, const void *context)
{
    (void)before;
    return now->digest == ((const struct cell *)context)->digest;
}

/* A stamp that one job has put on every record. */
static bool is_recent(const struct compared_field *field, const struct cell *cell)
{
    const struct numbers *earlier = &field->earlier->numbers;
    return cell->kind == CELL_DATE && !is_default(cell) &&
           !(cell->number < numbers_quantile(earlier, 0.9) &&
             cell->number < (double)field->comparison->run->time - EARLY_DATE);
}

bool flattened_find(struct compared_field *field, struct value_finding *finding)
{
    const struct population *values = &field->values, *earlier = comparison_earlier(field);
    const struct cell *common = NULL;
    for (size_t i = 0; i < values->len && !common; i++)
        if (values->cells[i]->digest == values->repeats.commonest)
            common = values->cells[i];
    if (!common || common->traits & TRAIT_UNFIT || is_recent(field, common) ||
        earlier->repeats.distinct < (field->rows < MANY_RECORDS ? FEWEST_DISTINCT : 2) ||
        (field->movement->resets && common->number == 0))
        return false;
    double share = field->measures[MEASURE_COMMONEST];
    double was = share_of(numbers_count(&earlier->digests, common->digest), earlier->len);
    bool complete = field->comparison->run->complete;
    bool is_code = was > 0 && earlier->repeats.distinct <= FEW_CODES;
    /* Where many records were 0 already, as in small counts, more of them is no wonder. */
    bool part_counts = is_default(common) && was < PART;
    if ((!part_counts && !(share >= NEARLY_ALL)) || (is_code && !complete && !is_default(common)) ||
        share_of(earlier->repeats.most, earlier->len) >= NEARLY_ALL)
        return false;

    const char *text = !is_default(common) ? "varied, and now holds one value"
                                           : "varied, and now holds a stand-in such as zero";
    size_t records = mark_changes(field, holds, common);
    /* Where all values are new each time, any record may be the next to have this one. */
    double chance = 0.01 + (was + 1 / (double)earlier->len) *
                               share_of(field->changed - records, field->pairs - records);
    if (many_moved(field, records, field->pairs, field->movement->most[MOVED_TO_COMMONEST], PART) &&
        share - was >= PART && beyond_chance(field->comparison, records, field->pairs, chance))
        return found_by_key(field, finding, records, text);
    return goes_by_history(field) && share - was >= NEW_PART &&
           share_leapt(field, MEASURE_COMMONEST, values->len, PART) &&
           found_by_history(field, finding, mark_rows(field, holds, common), text);
}
