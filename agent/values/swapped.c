/* SWAPPED: fields hold each other's values. They form a ring, as a pair or a shuffle does, or a
 * chain of at least two sure steps, as a shift along the row does. A leak needs neither. */
#include "agent/values/detector.h"

enum { EXAMPLES = 4, SHUFFLED = 3 };

typedef LIST(struct compared_field *) field_set;

/* All that are joined to this one by their sources, in the order of the run. */
static field_set gather(struct comparison *comparison, const struct compared_field *first,
                        bool *seen)
{
    struct compared_field *fields = comparison->fields.at;
    bool *joined = arena_alloc(comparison->arena, comparison->fields.len);
    for (const struct compared_field *at = first; at && !joined[at - fields]; at = at->source)
        joined[at - fields] = true;
    for (bool grew = true; grew;) {
        grew = false;
        list_each (field, &comparison->fields)
            if (!joined[field - fields] && field->source && joined[field->source - fields])
                grew = joined[field - fields] = true;
    }
    field_set set = {0};
    list_each (field, &comparison->fields) {
        seen[field - fields] |= joined[field - fields];
        if (joined[field - fields])
            *list_add(comparison->arena, &set) = field;
    }
    return set;
}

/* In "today, yesterday, the day before" each takes its neighbour's value, run after run, and the
 * first gets a new one like the rest. After a real shift it has none, or a stranger's. */
static bool is_rolling(const field_set *set, struct compared_field *head)
{
    list_each (each, set) {
        const struct compared_field *field = *each;
        if (field->source && (field->values.kind != head->values.kind ||
                              comparison_earlier(*each)->kind != head->values.kind))
            return false;
    }
    ptrdiff_t step = 0;
    bool regular = true;
    list_each (each, set) {
        if (!(*each)->source)
            continue;
        regular &= !step || (*each)->source - *each == step;
        step = (*each)->source - *each;
    }
    return (regular || set->len <= SHUFFLED) && head->values.len &&
           comparison_earlier(head)->kind == head->values.kind &&
           (head->values.kind != CELL_TEXT || head->measures[MEASURE_STRANGE] < 0.5);
}

static bool stands(const field_set *set)
{
    struct compared_field *head = NULL;
    size_t sure = 0, weak = 0, strong = 0, heeded = 0, varied = 0;
    list_each (each, set) {
        struct compared_field *field = *each;
        if (field->leaks)
            return true;
        head = field->source ? head : field;
        sure += field->source && field->is_sure;
        weak += field->is_weak;
        strong += !field->is_weak && (field->is_sure || field->by_history);
        heeded += field->source && !field->is->ignored && !field->is->retyped;
        varied += field->values.repeats.distinct > 1;
    }
    return heeded && varied && (head ? sure >= 2 && !is_rolling(set, head) : strong || !weak);
}

/* Marks and counts the rows that have the source's value. `kept` gains those with their own. */
static size_t mark_swapped(struct compared_field *field, bool *kept)
{
    size_t count = 0;
    for (size_t i = 0; i < field->rows; i++) {
        const struct cell *now = &field->now[i], *was = &field->before[i];
        const struct cell *theirs = &field->source->before[i];
        bool paired = was->kind != CELL_UNKNOWN;
        bool stayed = paired && swapped_stayed(now, was, theirs);
        bool same = stayed || (paired && now->digest == was->digest);
        /* A value that moves freely may land near its old one by chance. */
        kept[i] |= stayed && cell_is_filled(now) && now->number != 0 &&
                   (now->digest == was->digest || field->is_sure);
        if (!field->leaks)
            field->marked[i] = field->by_history ? cell_is_filled(now) && !same : paired && !same;
        count += field->marked[i];
    }
    return count;
}

static struct value_finding describe(struct comparison *comparison, const field_set *set)
{
    struct arena *arena = comparison->arena;
    struct value_finding finding = {.kind = FINDING_SWAPPED, .by_key = true};
    bool *kept = arena_alloc(arena, comparison->rows.len), hidden = false, ring = true;
    list_each (each, set) {
        finding.leaks |= (*each)->leaks;
        hidden |= (*each)->hidden;
        ring &= (*each)->source != NULL;
    }
    list_each (each, set) {
        struct compared_field *field = *each;
        /* The first field of a shift has lost its values, and is left to the other detectors. */
        if (!field->source && !field->is->hidden)
            continue;
        field->has_finding = true;
        texts_add(arena, &finding.fields, field->is->name);
        texts_add(arena, &finding.holds, (field->source ? field->source : field)->is->name);
        if (!field->source)
            continue;
        size_t records = mark_swapped(field, kept);
        finding.records = records > finding.records ? records : finding.records;
        finding.by_key &= !field->by_history && has_pairs(field);
        finding.of = field->pairs > finding.of ? field->pairs : finding.of;
        if (!hidden && finding.examples.len < EXAMPLES)
            add_examples(field, &finding, set->len > 2 ? 1 : 2);
        /* However it was traced, a hidden field's values are now in the open. */
        finding.leaks |= field->source->is->hidden && !field->is->hidden;
    }
    for (size_t i = 0; i < comparison->rows.len; i++)
        finding.kept += kept[i];
    if (!finding.by_key || finding.records > finding.of)
        finding.of = comparison->rows.len;
    finding.text = finding.leaks ? "a hidden field's values have turned up in another field"
                   : ring        ? "hold each other's values"
                                 : "hold the values of other fields";
    return finding;
}

void swapped_find(struct comparison *comparison, finding_list *findings)
{
    bool *seen = arena_alloc(comparison->arena, comparison->fields.len);
    list_each (field, &comparison->fields) {
        if (!field->source || seen[field - comparison->fields.at])
            continue;
        field_set set = gather(comparison, field, seen);
        if (stands(&set))
            *list_add(comparison->arena, findings) = describe(comparison, &set);
    }
}
