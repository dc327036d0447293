/* SCALED: the records that moved far all moved by one factor, or the size of new records' values
 * lies far outside that of every earlier run.
 *
 * The smaller the factor, the closer the records must agree on it. */
#include "agent/values/detector.h"

enum { FEWEST_DISTINCT = 3, SETTLED_RUNS = 3 };

static const double LEAST_FACTOR = 1.5; /* prices that all move stay below it */
static const double LARGE_FACTOR = 8;   /* counts on a busy day stay below it */
static const double HUGE_FACTOR = 30;
static const double EXACT = 0.01;
static const double AGREEING = 0.8, LEAST_SHARE = 0.15;

struct scaling {
    double shift, slack; /* logs */
    bool flips;
};

static bool has_ratio(const struct cell *before, const struct cell *now)
{
    return cell_is(before, CELL_NUMBER) && cell_is(now, CELL_NUMBER) && before->number != 0 &&
           now->number != 0;
}

static double shift_of(const struct cell *before, const struct cell *now)
{
    return log(fabs(now->number / before->number));
}

static bool flips(const struct cell *before, const struct cell *now)
{
    return (before->number < 0) != (now->number < 0);
}

/* What the new value may have lost by being rounded, as a share of it. */
static double rounding_of(const struct cell *cell)
{
    double step = 1;
    for (int places = 0; places < 6 && fabs(remainder(cell->number, step)) > step / 1000; places++)
        step /= 10;
    return fmin(step / 2 / fabs(cell->number), 0.1);
}

static bool agrees(const struct cell *before, const struct cell *now, const void *context)
{
    const struct scaling *scaling = context;
    if (!has_ratio(before, now) || flips(before, now) != scaling->flips)
        return false;
    double off = fabs(shift_of(before, now) - scaling->shift);
    return off <= scaling->slack || (scaling->shift < 0 && off <= rounding_of(now));
}

/* The nearest power of ten, if it is within `slack`. Of the negative ones only -1 counts. */
static double factor_of(struct scaling scaling, double slack)
{
    double power = round(scaling.shift / M_LN10), sign = scaling.flips ? -1 : 1;
    if (fabs(scaling.shift - power * M_LN10) > slack || scaling.flips != (power == 0))
        return sign * exp(scaling.shift);
    return sign * (power < 0 ? 1 / pow(10, -power) : pow(10, power));
}

static bool is_round(double factor)
{
    return factor == -1 || (factor > 0 && fabs(remainder(log10(factor), 1)) < 1e-9);
}

/* A total that is reset falls by any factor, and then doubles. */
static bool is_reset(const struct compared_field *field, double factor)
{
    return field->movement->resets && factor > 0 &&
           (!is_round(factor) || fabs(log10(factor)) < 1.5);
}

/* How far records may be from the common factor, beyond exactly on it. */
static double slack_for(const struct compared_field *field, struct scaling scaling)
{
    const struct usual_movement *usual = field->movement;
    double size = fabs(scaling.shift), far = usual->most[MOVED_FAR];
    if (scaling.flips)
        return size < 0.1 ? 0.1 : EXACT;
    if (size >= log(HUGE_FACTOR) && size > 2 * far)
        return size / 4;
    if (size >= log(LARGE_FACTOR) && size > 3 * far)
        return size / 8;
    if (usual->moves >= SETTLED_RUNS)
        return size > 5 * far && !usual->rises ? size / 6 : size > 5 * far ? size / 20 : EXACT;
    return size / 25;
}

static size_t count_kept(const struct compared_field *field, double shift)
{
    double near = field->movement->most[MOVED_SHARE] > 0.5 || field->changed == field->pairs
                      ? fmin(fabs(shift) / 8, field->movement->most[MOVED_FAR])
                      : 0;
    size_t kept = 0;
    for (size_t i = 0; i < field->rows; i++)
        kept += has_ratio(&field->before[i], &field->now[i]) &&
                !flips(&field->before[i], &field->now[i]) &&
                fabs(shift_of(&field->before[i], &field->now[i])) <= near;
    return kept;
}

static bool find_by_key(struct compared_field *field, struct value_finding *finding)
{
    struct arena *arena = field->comparison->arena;
    struct numbers shifts = numbers_open(arena, field->pairs);
    size_t ratios = 0, flipped = 0;
    for (size_t i = 0; i < field->rows; i++) {
        const struct cell *before = &field->before[i], *now = &field->now[i];
        if (!has_ratio(before, now))
            continue;
        ratios++;
        flipped += flips(before, now);
        if (flips(before, now) || fabs(shift_of(before, now)) > log(LEAST_FACTOR) / 2)
            shifts.at[shifts.len++] = shift_of(before, now);
    }
    numbers_sort(&shifts);
    struct scaling scaling = {
        .shift = numbers_quantile(&shifts, 0.5), .slack = EXACT, .flips = 2 * flipped > shifts.len};
    if (!shifts.len || (!scaling.flips && fabs(scaling.shift) < log(LEAST_FACTOR) - 1e-9))
        return false;

    size_t records = mark_changes(field, agrees, &scaling);
    bool exact = share_of(records, shifts.len) >= AGREEING;
    double spread = numbers_quantile(&shifts, 0.75) - numbers_quantile(&shifts, 0.25);
    double slack = exact ? EXACT : 0.05 + spread / 2;
    /* A round factor allows a repair, which ratios that differ twofold do not bear out. */
    slack = !exact && spread > M_LN2 ? 0 : fmin(slack + field->movement->most[MOVED_FAR], 0.3);
    finding->factor = factor_of(scaling, slack);
    scaling.slack = fmax(slack_for(field, scaling), EXACT);
    records = mark_changes(field, agrees, &scaling);

    /* Small counts double by chance, so only a round factor may show in a part of the records. */
    bool clear = is_round(finding->factor) && (exact || fabs(scaling.shift) > log(HUGE_FACTOR));
    if (share_of(records, shifts.len) < AGREEING || is_reset(field, finding->factor) ||
        !many_moved(field, records, ratios, 0, clear ? LEAST_SHARE : 0.6) ||
        (!clear && fabs(scaling.shift) < 1.5 * field->movement->most[MOVED_FAR]))
        return false;
    finding->kept = count_kept(field, scaling.shift);
    return found_by_key(field, finding, records,
                        arena_printf(arena, "about %.*g times its last value",
                                     is_round(finding->factor) ? 12 : 3, finding->factor));
}

static bool is_sized(const struct cell *before, const struct cell *now, const void *context)
{
    (void)before, (void)context;
    return cell_is(now, CELL_NUMBER) && now->number != 0;
}

/* The standard error of the log of a middle size, among so many values like these. */
static double error_of(const struct numbers *numbers, size_t count)
{
    double low = numbers_quantile(numbers, 0.25), high = numbers_quantile(numbers, 0.75);
    return (low * high > 0 ? fabs(log(high / low)) : 1.5) / sqrt((double)count);
}

static bool find_by_history(struct compared_field *field, struct value_finding *finding)
{
    const struct population *earlier = comparison_earlier(field);
    struct span usual = field->usual->of[MEASURE_LEVEL];
    double level = field->measures[MEASURE_LEVEL];
    if (isnan(level) || isnan(usual.low) || earlier->kind != CELL_NUMBER)
        return false;
    size_t records = mark_rows(field, is_sized, NULL);
    double error = error_of(&earlier->numbers, records), width = usual.high - usual.low;
    /* A level that has wandered by more than its error may halve, as a market does, and a
     * difference, which has both signs, may come to anything. */
    bool loose = field->usual->runs < SETTLED_RUNS || has_pairs(field) ||
                 fmin(field->measures[MEASURE_NEGATIVE], 1 - field->measures[MEASURE_NEGATIVE]) >
                     LEAST_SHARE;
    bool steady = field->usual->runs >= 2 * SETTLED_RUNS && width < 6 * error;
    double least = loose ? HUGE_FACTOR / 2 : steady ? 1.8 : 4;
    double gap = fmax(level - usual.high, usual.low - level);
    double middle = (usual.low + usual.high) / 2;
    struct scaling scaling = {
        .shift = level - middle,
        .flips = share_leapt(field, MEASURE_NEGATIVE, records, 0.8) ||
                 share_sank(field, MEASURE_NEGATIVE, records, 0.8),
    };
    bool resized = gap > width && fabs(scaling.shift) > fmax(log(least) + error, 5 * error);
    /* A reading that passes through zero changes its sign too, but not with its size kept. */
    if (!resized && !(scaling.flips && gap < 3 * error + 0.05 && width < 6 * error + 0.1))
        return false;
    finding->factor = factor_of(scaling, fmin(0.1 + 3 * error + width / 2, 1));
    finding->kept = count_kept(field, 0);
    return !is_reset(field, finding->factor) &&
           found_by_history(field, finding, records,
                            arena_printf(field->comparison->arena,
                                         "about %.*g times its usual size",
                                         is_round(finding->factor) ? 12 : 2, finding->factor));
}

bool scaled_find(struct compared_field *field, struct value_finding *finding)
{
    if (field->is->key || field->values.kind != CELL_NUMBER ||
        field->values.repeats.distinct < FEWEST_DISTINCT ||
        comparison_earlier(field)->repeats.distinct < FEWEST_DISTINCT)
        return false;
    if (has_pairs(field) && find_by_key(field, finding))
        return true;
    /* Records that come again with wholly new values have only their size to go by. */
    bool unsteady = field->usual->runs && field->moved[MOVED_SHARE] > AGREEING;
    return (has_pairs(field) ? unsteady : goes_by_history(field)) &&
           field->measures[MEASURE_COMMONEST] < 0.6 && find_by_history(field, finding);
}
