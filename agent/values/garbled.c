/* GARBLED: values have been damaged in one of four known ways: wrongly decoded, cut at one length,
 * stripped of leading zeros, or rounded to whole numbers. */
#include "agent/values/detector.h"

enum { FEWEST_BROKEN = 3, SHORTEST_CUT = 3 };

static const double SOME = 0.1, MOST = 0.7, NEARLY_ALL = 0.9;

static const char DECODED[] = "text is wrongly decoded";
static const char CUT[] = "text is cut short";
static const char UNPADDED[] = "codes have lost their leading zeros";
static const char ROUNDED[] = "numbers have lost their decimals";

static size_t count_bytes(struct str text, bool ascii)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += ascii ? text.at[i] == '?' : (uint8_t)text.at[i] >= 0x80;
    return count;
}

static bool is_misread(const struct cell *before, const struct cell *now, const void *context)
{
    (void)context;
    if (now->traits & TRAIT_BROKEN)
        return !(before->traits & TRAIT_BROKEN);
    return count_bytes(before->text, false) && !count_bytes(now->text, false) &&
           count_bytes(now->text, true) > count_bytes(before->text, true);
}

/* A cut that falls behind a space loses that too. */
static bool is_cut(const struct cell *before, const struct cell *now, const void *length)
{
    size_t common = before->text.len < now->text.len ? before->text.len : now->text.len;
    bool lost_unit = now->kind == CELL_NUMBER && now->length + 1 == before->length;
    return before->kind == CELL_TEXT && cell_is_filled(now) && !lost_unit &&
           now->length < before->length && now->length + 1 >= *(const uint8_t *)length &&
           (!common || !memcmp(before->text.at, now->text.at, common));
}

static bool is_unpadded(const struct cell *before, const struct cell *now, const void *context)
{
    (void)context;
    return before->traits & ~now->traits & TRAIT_PADDED && now->kind == CELL_NUMBER &&
           (before->number == now->number || now->traits & TRAIT_SECRET);
}

/* It may have moved a little as well. */
static bool is_rounded(const struct cell *before, const struct cell *now, const void *context)
{
    (void)context;
    return before->traits & ~now->traits & TRAIT_FRACTION && now->kind == CELL_NUMBER &&
           !(fabs(now->number - before->number) >= 1 + SOME * fabs(before->number));
}

static bool is_full(const struct cell *before, const struct cell *now, const void *length)
{
    (void)before;
    return now->length == *(const uint8_t *)length;
}

static bool is_number(const struct cell *before, const struct cell *now, const void *context)
{
    (void)before, (void)context;
    return now->kind == CELL_NUMBER;
}

static size_t count_before(const struct compared_field *field, unsigned trait)
{
    size_t count = 0;
    for (size_t i = 0; i < field->rows; i++)
        count += (field->before[i].traits & trait) != 0;
    return count;
}

static bool find_by_key(struct compared_field *field, struct value_finding *finding)
{
    size_t records = mark_changes(field, is_misread, NULL);
    if (records >= FEWEST_BROKEN && records > count_before(field, TRAIT_BROKEN))
        return found_by_key(field, finding, records, DECODED);
    records = mark_changes(field, is_unpadded, NULL);
    if (records >= FEWEST_BROKEN && share_of(records, count_before(field, TRAIT_PADDED)) >= MOST)
        return found_by_key(field, finding, records, UNPADDED);
    records = mark_changes(field, is_rounded, NULL);
    if (field->measures[MEASURE_FRACTION] == 0 &&
        many_moved(field, records, field->pairs, 0, SOME) &&
        share_of(records, count_before(field, TRAIT_FRACTION)) >= MOST &&
        !(field->usual->of[MEASURE_FRACTION].low < SOME && field->usual->runs) &&
        field->earlier->repeats.distinct >= FEWEST_BROKEN)
        return found_by_key(field, finding, records, ROUNDED);
    records = mark_changes(field, is_cut, &field->values.longest);
    return field->values.longest >= SHORTEST_CUT && field->earlier->repeats.distinct > 1 &&
           share_of(records, field->changed) >= MOST - SOME &&
           many_moved(field, records, field->pairs, 0, SOME / 2) &&
           found_by_key(field, finding, records, CUT);
}

static bool find_by_history(struct compared_field *field, struct value_finding *finding)
{
    const struct population *values = &field->values;
    const double *measures = field->measures;
    if (values->repeats.distinct < FEWEST_RECORDS / 2)
        return false;
    if (values->kind == CELL_TEXT)
        return measures[MEASURE_LONGEST] < NEARLY_ALL * field->usual->of[MEASURE_LONGEST].low &&
               share_leapt(field, MEASURE_FULL, values->len, 0.25) &&
               found_by_history(field, finding, mark_rows(field, is_full, &values->longest), CUT);
    /* Numbers that count up outgrow their zeros too, but keep their length. */
    size_t shorter = 0;
    for (size_t i = 0; i < values->len; i++)
        shorter += values->cells[i]->length < field->earlier->shortest;
    bool unpadded = measures[MEASURE_PADDED] == 0 && field->usual->of[MEASURE_PADDED].high > 0 &&
                    field->earlier->shortest == field->earlier->longest &&
                    shorter >= FEWEST_BROKEN &&
                    beyond_chance(field->comparison, shorter, values->len,
                                  1 / ((double)field->earlier->len + 2));
    bool rounded =
        measures[MEASURE_FRACTION] == 0 && share_sank(field, MEASURE_FRACTION, values->len, 0.4);
    return values->kind == CELL_NUMBER && (unpadded || rounded) &&
           found_by_history(field, finding, mark_rows(field, is_number, NULL),
                            unpadded ? UNPADDED : ROUNDED);
}

bool garbled_find(struct compared_field *field, struct value_finding *finding)
{
    comparison_earlier(field);
    if (has_pairs(field) && field->changed && find_by_key(field, finding))
        return true;
    size_t broken = mark_trait(field, TRAIT_BROKEN);
    if (broken >= FEWEST_BROKEN && share_leapt(field, MEASURE_BROKEN, field->values.len, 0))
        return found_by_history(field, finding, broken, DECODED);
    return goes_by_history(field) && find_by_history(field, finding);
}
