/* JUMPED: many records have moved far more than the field ever has, a total that only grew has
 * fallen, or the field's old values are back on other records. All three need keys. */
#include "agent/values/detector.h"

enum { SETTLED_RUNS = 4, TOTAL_RISES = 5 };

static const double TIMES_USUAL = 4;
static const double LEAST_MOVE = M_LN2, UNTRIED_MOVE = M_LN10;
static const double LEAST_FALL = 0.08; /* a republished day or a correction is less */
static const double MANY = 0.3, MOST = 0.5, NEARLY_ALL = 0.9;

struct limit {
    const struct compared_field *field;
    double move;
};

static bool are_numbers(const struct cell *before, const struct cell *now)
{
    return cell_is(before, CELL_NUMBER) && cell_is(now, CELL_NUMBER);
}

/* A first figure in place of a zero is no jump. */
static bool moved_far(const struct cell *before, const struct cell *now, const void *context)
{
    const struct limit *limit = context;
    return are_numbers(before, now) && before->number != 0 &&
           fabs(measure_move(limit->field, before->number, now->number)) > limit->move;
}

static bool fell(const struct cell *before, const struct cell *now, const void *context)
{
    const struct limit *limit = context;
    return are_numbers(before, now) &&
           measure_move(limit->field, before->number, now->number) < -limit->move;
}

static bool is_anothers(const struct cell *before, const struct cell *now, const void *earlier)
{
    (void)before;
    return population_has(earlier, now);
}

static bool is_filled(const struct cell *before, const struct cell *now, const void *context)
{
    (void)before, (void)context;
    return cell_is_filled(now);
}

/* Whether records are as far from their own old values as from any other's. Ranks that move a few
 * places are not, and nor are dates that advance. */
static bool is_unrelated(const struct compared_field *field)
{
    double own = 0, other = 0;
    const struct cell *last = NULL;
    for (size_t i = 0; i < field->rows; i++) {
        const struct cell *before = &field->before[i], *now = &field->now[i];
        if (!field->marked[i] || isnan(before->number) || isnan(now->number))
            continue;
        own += last ? fabs(measure_move(field, before->number, now->number)) : 0;
        other += last ? fabs(measure_move(field, last->number, now->number)) : 0;
        last = before;
    }
    return own >= MOST * other;
}

/* Among the few records of a sample, the values of a large table's other records are not known.
 * There it must do that a steady field has changed nearly everywhere, and looks as it did. */
static size_t mark_misplaced(struct compared_field *field)
{
    const struct population *earlier = comparison_earlier(field);
    const struct usual_movement *usual = field->movement;
    bool varied = 2 * earlier->repeats.distinct > earlier->len;
    size_t records = mark_changes(field, is_anothers, earlier);
    if (varied && share_of(records, field->changed) >= NEARLY_ALL &&
        share_of(earlier->repeats.once, earlier->len) > 0.7 &&
        many_moved(field, records, field->pairs, usual->most[MOVED_SHARE], MANY))
        return records;
    records = mark_changes(field, is_filled, NULL);
    bool steady = usual->runs >= SETTLED_RUNS && field->comparison->run->complete;
    bool alike = field->measures[MEASURE_STRANGE] < MANY && earlier->repeats.distinct > 3 &&
                 (earlier->kind == CELL_TEXT
                      ? !varied || field->comparison->run->records > earlier->len
                      : numbers_apart(&field->values.numbers, &earlier->numbers) < MANY / 2);
    bool sampled = field->comparison->run->records > 2 * earlier->len;
    return steady && alike && (sampled || usual->moves >= SETTLED_RUNS) &&
                   many_moved(field, records, field->pairs, usual->most[MOVED_SHARE], 0.6)
               ? records
               : 0;
}

bool jumped_find(struct compared_field *field, struct value_finding *finding)
{
    const struct usual_movement *usual = field->movement;
    if (!has_pairs(field) || !field->changed || comparison_earlier(field)->repeats.distinct < 3)
        return false;
    size_t records = mark_misplaced(field);
    if (records && is_unrelated(field))
        return found_by_key(field, finding, records, "values that belong to other records");
    if (usual->resets || usual->runs < SETTLED_RUNS)
        return false;

    struct limit limit = {.field = field, .move = LEAST_FALL};
    records = mark_changes(field, fell, &limit);
    /* A rate may rise for some days by chance, where a count hardly does. */
    unsigned rises = field->usual->of[MEASURE_FRACTION].high > 0 ? 2 * TOTAL_RISES : TOTAL_RISES;
    if (usual->rises >= rises && 2 * usual->rises > usual->moves &&
        many_moved(field, records, field->pairs, usual->most[MOVED_DOWN], MANY) &&
        usual->most[MOVED_DOWN] < MANY)
        return found_by_key(field, finding, records, "has fallen, though it only ever grew");

    bool tried = usual->moves >= SETTLED_RUNS;
    limit.move = fmax(tried ? LEAST_MOVE : UNTRIED_MOVE, TIMES_USUAL * usual->most[MOVED_FAR]);
    records = mark_changes(field, moved_far, &limit);
    return many_moved(field, records, field->pairs, 0.05, MANY) &&
           found_by_key(field, finding, records, "has moved far more than it ever has");
}
