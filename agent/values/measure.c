/* The measures of a field in one run, which are both judged and learnt. */
#include <math.h>

#include "agent/values/comparison.h"

enum { FEWEST_VALUES = 6 };

static const double UNIT_SHARE = 0.05; /* of the middle size */
static const double SMALL_COUNT = 3;   /* 1 to 4 is not like 100 to 400 */

static double share_with(const struct compared_field *field, unsigned trait, size_t of)
{
    size_t count = 0;
    for (size_t i = 0; i < field->rows; i++)
        count += (field->now[i].traits & trait) != 0;
    return share_of(count, of);
}

static void measure_numbers(struct compared_field *field)
{
    const struct numbers *numbers = &field->values.numbers;
    struct numbers sizes = numbers_open(field->comparison->arena, numbers->len);
    size_t negative = 0;
    list_each (number, numbers) {
        negative += *number < 0;
        if (*number != 0)
            sizes.at[sizes.len++] = fabs(*number);
    }
    if (sizes.len < FEWEST_VALUES)
        return;
    if (negative)
        numbers_sort(&sizes);
    field->measures[MEASURE_LEVEL] = log(numbers_quantile(&sizes, 0.5));
    field->measures[MEASURE_NEGATIVE] = share_of(negative, sizes.len);
}

static void measure_values(struct compared_field *field)
{
    const struct population *values = &field->values;
    double *measures = field->measures;
    size_t nulls = 0, full = 0;
    for (size_t i = 0; i < field->rows; i++) {
        nulls += !cell_is_filled(&field->now[i]) && !(field->now[i].traits & TRAIT_UNFIT);
        full += field->now[i].length == values->longest;
    }
    measures[MEASURE_NULLS] = share_of(nulls, field->rows);
    if (field->is->cast)
        measures[MEASURE_UNFIT] = share_with(field, TRAIT_UNFIT, field->rows);
    if (values->len < FEWEST_VALUES)
        return;
    measures[MEASURE_COMMONEST] = share_of(values->repeats.most, values->len);
    measures[MEASURE_BROKEN] = share_with(field, TRAIT_BROKEN, values->len);
    measures[MEASURE_PADDED] = share_with(field, TRAIT_PADDED, values->len);
    measures[MEASURE_FRACTION] = share_with(field, TRAIT_FRACTION, values->len);
    measures[MEASURE_LONGEST] = values->longest;
    measures[MEASURE_FULL] = share_of(full, values->len);
    if (values->kind == CELL_NUMBER)
        measure_numbers(field);
    if (comparison_earlier(field)->len >= FEWEST_VALUES)
        measures[MEASURE_STRANGE] = population_distance(values, field->earlier);
}

double measure_move(const struct compared_field *field, double before, double now)
{
    return asinh(now / field->unit) - asinh(before / field->unit);
}

static double find_unit(struct compared_field *field)
{
    const struct population *earlier = comparison_earlier(field);
    double middle = fmax(fabs(numbers_quantile(&earlier->numbers, 0.25)),
                         fabs(numbers_quantile(&earlier->numbers, 0.5)));
    bool whole = true;
    for (size_t i = 0; i < earlier->len; i++)
        whole &= !(earlier->cells[i]->traits & TRAIT_FRACTION);
    return fmax(UNIT_SHARE * middle, whole || !(middle > 0) ? SMALL_COUNT : 0);
}

static void measure_movement(struct compared_field *field)
{
    struct numbers moves = numbers_open(field->comparison->arena, field->pairs);
    size_t filled = 0, emptied = 0, fell = 0, flattened = 0;
    field->unit = find_unit(field);
    for (size_t i = 0; i < field->rows; i++) {
        const struct cell *before = &field->before[i], *now = &field->now[i];
        if (before->kind == CELL_UNKNOWN)
            continue;
        bool changed = before->digest != now->digest;
        field->changed += changed;
        filled += cell_is_filled(before);
        emptied += changed && !cell_is_filled(now);
        flattened += changed && now->digest == field->values.repeats.commonest;
        if (!cell_is(before, CELL_NUMBER) || !cell_is(now, CELL_NUMBER))
            continue;
        fell += now->number < before->number;
        moves.at[moves.len++] =
            changed ? fabs(measure_move(field, before->number, now->number)) : 0;
    }
    numbers_sort(&moves);
    field->moved[MOVED_SHARE] = share_of(field->changed, field->pairs);
    field->moved[MOVED_FAR] = numbers_quantile(&moves, 0.9);
    field->moved[MOVED_DOWN] = share_of(fell, moves.len);
    field->moved[MOVED_TO_NULL] = share_of(emptied, filled);
    field->moved[MOVED_TO_COMMONEST] = share_of(flattened, field->pairs);
}

void measure_field(struct compared_field *field)
{
    field->values = population_of(field->comparison->arena, field->now, field->rows);
    for (size_t i = 0; i < MEASURES; i++)
        field->measures[i] = NAN;
    for (size_t i = 0; i < MOVEMENTS; i++)
        field->moved[i] = NAN;
    if (field->rows >= FEWEST_RECORDS)
        measure_values(field);
    if (field->pairs >= FEWEST_RECORDS)
        measure_movement(field);
}
