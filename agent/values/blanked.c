/* BLANKED: far more records than usual have lost their value, or far more new ones have none. */
#include "agent/values/detector.h"

static const double LOST = 0.12, NEW_NULLS = 0.3;

static bool is_null(const struct cell *before, const struct cell *now, const void *context)
{
    (void)before, (void)context;
    return !cell_is_filled(now) && !(now->traits & TRAIT_UNFIT);
}

bool blanked_find(struct compared_field *field, struct value_finding *finding)
{
    size_t had = 0, gained = 0;
    for (size_t i = 0; i < field->rows; i++) {
        had += cell_is_filled(&field->before[i]);
        gained += field->before[i].kind == CELL_NULL && cell_is_filled(&field->now[i]);
    }
    /* Notes that come and go are lost by some records as others gain them. */
    size_t lost = mark_changes(field, is_null, NULL);
    /* Where all values are new each time, any record may be the next to have none. */
    double chance = share_of(field->pairs - had + 1, field->pairs + 2) *
                    share_of(field->changed - lost, field->pairs - lost);
    if (had >= FEWEST_RECORDS && beyond_chance(field->comparison, lost, had, fmax(chance, 0.01)) &&
        lost > 2 * gained && share_of(lost - gained, field->pairs) >= LOST / 2 &&
        many_moved(field, lost, had, field->movement->most[MOVED_TO_NULL], LOST))
        return found_by_key(field, finding, lost, "had a value, and is now empty");
    return goes_by_history(field) && share_leapt(field, MEASURE_NULLS, field->rows, NEW_NULLS) &&
           found_by_history(field, finding, mark_rows(field, is_null, NULL),
                            "is empty far more often than usual");
}
