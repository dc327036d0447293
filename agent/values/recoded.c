/* RECODED: codes that were common have gone and unknown ones stand in their place, or many names
 * that had stood still have been replaced, or the values have taken a form that they never had. */
#include "agent/values/detector.h"

enum { SETTLED_RUNS = 3, COMMON = 3 /* records with one code */ };

static const double SOME = 0.08, MANY = 0.25, MOST = 0.7;

static bool has_text(const struct cell *before, const struct cell *now)
{
    return cell_is_filled(now) && (before->kind == CELL_TEXT || now->kind == CELL_TEXT);
}

static bool is_replaced_code(const struct cell *before, const struct cell *now, const void *context)
{
    const struct compared_field *field = context;
    return has_text(before, now) && !population_has(field->earlier, now) &&
           !population_has(&field->values, before) &&
           numbers_count(&field->earlier->digests, before->digest) >= COMMON;
}

static bool is_respelt(const struct cell *before, const struct cell *now)
{
    return now->text.len && now->text.len == before->text.len &&
           !strncasecmp(now->text.at, before->text.at, now->text.len);
}

static bool has_new_form(const struct cell *before, const struct cell *now, const void *earlier)
{
    return has_text(before, now) && (!population_has_form(earlier, now) || is_respelt(before, now));
}

/* What has digits may be a version or a token, which is there to change. */
static bool is_new_name(const struct cell *before, const struct cell *now, const void *earlier)
{
    return has_text(before, now) && !population_has(earlier, now) &&
           !(before->form & now->form & FORM_DIGIT);
}

static bool is_strange(const struct cell *before, const struct cell *now, const void *earlier)
{
    (void)before;
    return cell_is_filled(now) && !population_admits(earlier, now);
}

static bool find_by_key(struct compared_field *field, struct value_finding *finding)
{
    const struct usual_movement *usual = field->movement;
    double moves = usual->most[MOVED_SHARE];
    /* In an increment every record has changed, so its usual moves say little. */
    double strange = field->usual->runs ? fmax(field->usual->of[MEASURE_STRANGE].high, 0) : moves;
    size_t records = mark_changes(field, is_replaced_code, field);
    if (2 * field->earlier->repeats.distinct <= field->earlier->len &&
        many_moved(field, records, field->pairs, fmin(moves, strange), SOME))
        return found_by_key(field, finding, records, "its codes have been replaced by new ones");
    records = mark_changes(field, has_new_form, field->earlier);
    if (many_moved(field, records, field->pairs, fmin(moves, strange), 2 * MANY))
        return found_by_key(field, finding, records, "is written in a new way");
    records = mark_changes(field, is_new_name, field->earlier);
    return usual->runs >= SETTLED_RUNS && field->comparison->run->complete &&
           many_moved(field, records, field->pairs, moves, MANY) &&
           found_by_key(field, finding, records, "values that stood still have been replaced");
}

/* The share of the earlier values that the run is too large to lack by chance. */
static double share_gone(const struct compared_field *field)
{
    const struct population *earlier = field->earlier, *values = &field->values;
    size_t gone = 0;
    for (size_t i = 0; i < earlier->len; i++)
        gone += !population_has(values, earlier->cells[i]);
    double share = share_of(gone, earlier->len);
    return beyond_chance(field->comparison, values->len, values->len, 1 - 0.99 * share) ? share : 0;
}

static bool find_by_history(struct compared_field *field, struct value_finding *finding)
{
    const struct population *earlier = field->earlier, *values = &field->values;
    if (earlier->kind != CELL_TEXT && values->kind != CELL_TEXT)
        return false;
    size_t records = mark_rows(field, is_strange, earlier);
    double share = share_of(records, values->len);
    bool closed = population_is_closed(earlier) && earlier->kind == CELL_TEXT;
    /* A second snapshot has no span of strangeness yet. */
    bool leapt = isnan(field->usual->of[MEASURE_STRANGE].high)
                     ? share >= MANY && beyond_chance(field->comparison, records, values->len, SOME)
                     : share_leapt(field, MEASURE_STRANGE, values->len, 2 * SOME);
    if (!leapt || !(closed ? share_gone(field) >= share / 2 : share >= MOST))
        return false;
    size_t reformed = 0;
    for (size_t i = 0; i < values->len; i++)
        reformed += !population_has_form(earlier, values->cells[i]);
    /* Periods and batches such as 2026-W07 follow each other. */
    bool numbered = earlier->cells[0]->form & FORM_DIGIT;
    return ((closed && !numbered) || share_of(reformed, records) >= MOST) &&
           found_by_history(field, finding, records,
                            closed ? "its codes have been replaced by new ones"
                                   : "is written in a new way");
}

bool recoded_find(struct compared_field *field, struct value_finding *finding)
{
    const struct population *earlier = comparison_earlier(field);
    bool was_constant = earlier->repeats.distinct == 1 ||
                        (field->usual->runs && field->usual->of[MEASURE_COMMONEST].high > 0.99);
    if (earlier->len < FEWEST_RECORDS || (was_constant && field->values.repeats.distinct <= 2))
        return false;
    return (has_pairs(field) && field->changed && find_by_key(field, finding)) ||
           (goes_by_history(field) && find_by_history(field, finding));
}
