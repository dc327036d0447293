/* Whose values a field has, if not its own. By key, they are much closer to what another field of
 * the same record was. Among new records, they are unlike its own earlier values and like those of
 * another, or two fields that were always in one order are now in the other. */
#include "agent/values/detector.h"

enum {
    ROWS_TRIED = 48,  /* for each pair of fields, of which there may be a million */
    MANY_FIELDS = 16, /* among more that have changed, a near match comes by chance */
    MOST_BY_HISTORY = 64,
    FEWEST_WON = 6,
    FEW_VALUES = 4,
};

static const double CLOSER = 0.6, MUCH_CLOSER = 0.25, VERY_CLOSE = 0.05, MOST = 0.8, PART = 0.15;
static const double UNLIKE = 0.55, ALIKE = 0.45, WANDERING = 0.7;
static const double YEAR = 365 * 86400.0;

/* From 0 to 1. */
static double gap_of(const struct cell *a, const struct cell *b)
{
    if (a->digest == b->digest)
        return 0;
    if (a->kind != b->kind || isnan(a->number) || isnan(b->number))
        return 1;
    double gap = fabs(a->number - b->number);
    return gap /
           (a->kind == CELL_DATE ? gap + YEAR / 12 : fabs(a->number) + fabs(b->number) + 1e-300);
}

bool swapped_stayed(const struct cell *now, const struct cell *was, const struct cell *theirs)
{
    return gap_of(now, was) < VERY_CLOSE * gap_of(now, theirs);
}

/* Only of numbers can that be denied. */
static bool has_moved_far(const struct compared_field *field)
{
    return !(field->moved[MOVED_FAR] <= fmax(1.5 * field->movement->most[MOVED_FAR], 0.02));
}

/* How far a field is from the other's old values, as a share of how far it is from its own. More
 * than 1 if too few records bear that out. */
static double match_by_key(const struct compared_field *field, const struct compared_field *other)
{
    size_t tried = 0, won = 0, exact = 0, kept = 0;
    double own = 0, cross = 0;
    for (size_t i = 0; i < field->rows && tried < ROWS_TRIED; i++) {
        const struct cell *now = &field->now[i], *was = &field->before[i];
        const struct cell *theirs = &other->before[i];
        if (was->kind == CELL_UNKNOWN || theirs->kind == CELL_UNKNOWN)
            continue;
        if (now->digest == was->digest || swapped_stayed(now, was, theirs)) {
            kept += was->digest != theirs->digest;
            continue;
        }
        double from_own = gap_of(now, was), from_theirs = gap_of(now, theirs);
        tried++;
        won += from_theirs < from_own;
        exact += from_theirs == 0 && cell_is_filled(now);
        own += from_own;
        cross += from_theirs;
        if (tried - won > ROWS_TRIED / 4 || (tried == FEWEST_WON && won < 2))
            return 2;
    }
    /* Flags and small counts take each other's values by chance. */
    bool few = field->values.repeats.distinct <= FEW_VALUES;
    bool is_exact = share_of(exact, tried) >= MOST;
    double least = (is_exact || cross < VERY_CLOSE * own) && !few ? PART : MOST;
    bool unusual = is_exact || has_moved_far(field);
    if (won < (few ? FEWEST_RECORDS : FEWEST_WON) || share_of(won, tried) < MOST ||
        share_of(won, won + kept) < least || !unusual)
        return 2;
    return cross / own;
}

static bool has_moved(const struct compared_field *field)
{
    return has_pairs(field) && field->changed >= FEWEST_WON && field->values.len;
}

/* The closest matches choose first, since nearly equal columns compete for one source. */
static void trace_by_key(struct comparison *comparison, bool *taken, double limit)
{
    size_t moved = 0;
    list_each (field, &comparison->fields)
        moved += has_moved(field);
    const double limits[] = {0.001, VERY_CLOSE, limit};
    bool *hopeless = arena_alloc(comparison->arena, comparison->fields.len);
    for (size_t round = 0; round < COUNT(limits); round++) {
        for (size_t i = 0; i < comparison->fields.len; i++) {
            struct compared_field *field = &comparison->fields.at[i], *best = NULL;
            if (field->source || hopeless[i] || !has_moved(field))
                continue;
            double least = 1;
            list_each (other, &comparison->fields) {
                if (other == field || taken[other - comparison->fields.at] || !has_pairs(other) ||
                    other->changed < FEWEST_WON)
                    continue;
                double match = match_by_key(field, other);
                best = match < least ? other : best;
                least = fmin(least, match);
            }
            hopeless[i] = least > limit;
            if (least > limits[round])
                continue;
            field->source = best;
            field->is_sure = least <= MUCH_CLOSER / (moved > MANY_FIELDS ? 2 : 1);
            taken[best - comparison->fields.at] = true;
        }
    }
}

/* Series that wander cross each other now and then. */
static bool wanders(const struct compared_field *field)
{
    return field->usual->runs && field->usual->of[MEASURE_STRANGE].high > WANDERING;
}

/* By the bound on Kolmogorov and Smirnov's distance. The other field of the pair adds the rest. */
static bool is_chance_free(const struct compared_field *field, double distance)
{
    double now = (double)field->values.len, earlier = (double)field->earlier->len;
    return 3 * distance * distance * now * earlier / (now + earlier) >
           surprise_needed(field->comparison);
}

/* A field whose values another has taken is under suspicion already, and needs less proof. */
static void trace_by_history(struct comparison *comparison, struct compared_field *field,
                             bool *taken)
{
    bool robbed = taken[field - comparison->fields.at];
    double own = field->measures[MEASURE_STRANGE];
    double usual = field->usual->runs ? field->usual->of[MEASURE_STRANGE].low : NAN;
    bool open = goes_by_history(field) || field->moved[MOVED_SHARE] > MOST;
    if (field->source || !(robbed ? own > PART : open && own > UNLIKE && !(own < usual + 0.3)))
        return;
    /* Yesterday's column takes today's old values too, and today's new ones are much like them. */
    if (robbed && has_pairs(field) && field->values.kind == comparison_earlier(field)->kind &&
        own <= MOST && !is_chance_free(field, own))
        return;
    double least =
        fmin(ALIKE + 1 / sqrt((double)field->values.len) / 2, own - (robbed ? PART : 0.3));
    list_each (other, &comparison->fields) {
        if (other == field || taken[other - comparison->fields.at] ||
            comparison_earlier(other)->len < FEWEST_WON ||
            (has_pairs(other) && !other->is->key && other->moved[MOVED_SHARE] < ALIKE))
            continue;
        /* Closing a pair is likelier than any other match that is about as good. */
        double distance = population_distance(&field->values, other->earlier) -
                          (other->source == field ? PART : 0);
        if (distance < least) {
            least = distance;
            field->source = other;
        }
    }
    if (!field->source)
        return;
    taken[field->source - comparison->fields.at] = true;
    field->by_history = true;
    field->is_sure =
        own > MOST && (field->values.kind != field->earlier->kind ||
                       field->values.kind == CELL_TEXT || (usual < ALIKE && !wanders(field)));
    double known = isnan(usual) ? ALIKE : field->usual->of[MEASURE_STRANGE].high;
    field->is_weak = field->values.kind == field->earlier->kind &&
                     (wanders(field) || own <= known + PART || !is_chance_free(field, own));
}

/* Whether `low` is below `high` in nearly all of the run's records, or of the latest kept ones. */
static bool is_below(const struct compared_field *low, const struct compared_field *high, bool now)
{
    size_t rows = now ? low->rows : low->comparison->profile->row_count, below = 0, above = 0;
    for (size_t i = rows; i-- && below < 4 * ROWS_TRIED && above <= 1;) {
        struct cell a = now ? low->now[i] : cell_recall(&low->column->cells[i], &low->reader);
        struct cell b = now ? high->now[i] : cell_recall(&high->column->cells[i], &high->reader);
        below += a.number < b.number;
        above += a.number > b.number;
    }
    return above <= below / ROWS_TRIED && beyond_chance(low->comparison, below, below + above, 0.5);
}

static bool may_have_turned(const struct compared_field *field)
{
    if (field->source || !field->values.numbers.len)
        return false;
    return has_pairs(field) ? field->moved[MOVED_SHARE] > MOST && has_moved_far(field)
                            : goes_by_history(field) && !wanders(field);
}

/* Of the fields whose order with this one has turned, the furthest from it. When a low and a high
 * change places, each also passes the price between them. */
static struct compared_field *find_opposite(const struct compared_field *field, const bool *taken)
{
    struct comparison *comparison = field->comparison;
    struct compared_field *best = NULL;
    double widest = -1;
    list_each (other, &comparison->fields) {
        if (other == field || !may_have_turned(other) || taken[other - comparison->fields.at] ||
            other->values.kind != field->values.kind)
            continue;
        double gap = fabs(numbers_quantile(&field->values.numbers, 0.5) -
                          numbers_quantile(&other->values.numbers, 0.5));
        if (gap > widest && numbers_apart(&field->values.numbers, &other->values.numbers) <= MOST &&
            ((is_below(other, field, true) && is_below(field, other, false)) ||
             (is_below(field, other, true) && is_below(other, field, false)))) {
            widest = gap;
            best = other;
        }
    }
    return best;
}

/* Fields such as a start and an end overlap too much for their values alone to tell. */
static void trace_by_order(struct comparison *comparison, bool *taken)
{
    list_each (field, &comparison->fields) {
        if (!may_have_turned(field) || taken[field - comparison->fields.at])
            continue;
        struct compared_field *other = find_opposite(field, taken);
        if (!other || find_opposite(other, taken) != field)
            continue;
        field->source = other;
        other->source = field;
        field->by_history = other->by_history = !has_pairs(field);
        taken[field - comparison->fields.at] = taken[other - comparison->fields.at] = true;
    }
}

void swapped_trace(struct comparison *comparison)
{
    if (comparison->rows.len < FEWEST_RECORDS)
        return;
    bool *taken = arena_alloc(comparison->arena, comparison->fields.len);
    list_each (field, &comparison->fields)
        if (field->source)
            taken[field->source - comparison->fields.at] = true;
    trace_by_key(comparison, taken, MUCH_CLOSER);
    if (comparison->fields.len > MOST_BY_HISTORY)
        return;
    trace_by_order(comparison, taken);
    trace_by_key(comparison, taken, CLOSER);
    for (int round = 0; round < 2; round++)
        list_each (field, &comparison->fields)
            trace_by_history(comparison, field, taken);
}
