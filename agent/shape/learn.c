#include "agent/shape/learn.h"

#include <stdlib.h>

static bool flips(unsigned was, unsigned now)
{
    return clues_settle(was) && clues_settle(now) && clues_settle(was) != clues_settle(now);
}

/* A few odd values must not overturn what was settled, unless they are reviewed. If no value of the
 * run depends on the answer, they unsettle it. */
static unsigned merge_clues(unsigned was, unsigned now, bool convincing, struct merged *merged)
{
    if (!clues_settle(now))
        return clues_settle(was) ? was : (was | now) & CLUE_DOUBT;
    if (flips(was, now) && !merged->retyped && !(now & CLUE_DOUBT && convincing))
        return now & CLUE_DOUBT ? was : 0;
    merged->resettled |= was == CLUE_DOUBT;
    return 1U << clues_settle(now);
}

static void merge_types(const struct field *was, const struct field *now, struct merged *merged)
{
    struct field *field = &merged->field;
    if (!now->types)
        return;
    if (!was->types) {
        field->types = now->types;
        field->dated = now->dated;
    } else if (was->dated && now->in_run.casts & TYPE_DATE) {
        /* 03/04 would turn from March into April without a sign, so this is drift. */
        merged->retyped = clues_settle(was->notation.orders) &&
                          now->notation.orders >> 1 & ~(was->notation.orders >> 1) &&
                          !(now->in_run.convincing && clues_settle(now->notation.orders));
        merged->note =
            merged->retyped ? "day and month have changed places; see `dateOrder`" : NULL;
    } else if (was->types == TYPE_NUMBER && now->in_run.casts & TYPE_NUMBER) {
        merged->retyped =
            flips(was->notation.marks, now->notation.marks) && !now->in_run.convincing;
        merged->note = merged->retyped ? "the decimal mark has changed; see `decimalMark`" : NULL;
    } else if (was->dated || !(now->in_run.casts & was->types || !(now->types & ~was->types))) {
        merged->retyped = true;
        field->types = now->types | (now->types & was->types ? was->types : 0);
        field->dated = now->dated;
    }
}

const char *learn_turned(const struct shape *baseline, const struct shape *run)
{
    list_each (was, &baseline->fields) {
        const struct field *now = shape_find(run, was->name);
        if (now && (was->dated ? flips(was->notation.orders, now->notation.orders)
                               : was->types == TYPE_NUMBER &&
                                     flips(was->notation.marks, now->notation.marks)))
            return was->name;
    }
    return NULL;
}

/* What was settled cannot be trusted for values that all read either way, if the file looks as if
 * it came from another locale. */
static void doubt(struct arena *arena, const struct field *was, const struct field *now,
                  const char *turned, struct merged *merged)
{
    bool respelled = was->notation.gaps && now->notation.gaps & ~was->notation.gaps;
    if (now->notation.orders == CLUE_DOUBT && now->in_run.casts & TYPE_DATE &&
        was->notation.orders != CLUE_DOUBT && (respelled || (turned && was->notation.orders))) {
        merged->field.notation.orders = CLUE_DOUBT;
        merged->note = "day and month may have changed places, so set `dateOrder`";
    } else if (now->notation.marks == CLUE_DOUBT && now->in_run.casts & TYPE_NUMBER && turned &&
               clues_settle(was->notation.marks)) {
        merged->field.notation.marks = CLUE_DOUBT;
        merged->note = "the decimal mark may have changed, so set `decimalMark`";
    } else {
        return;
    }
    merged->retyped = true;
    if (turned)
        merged->note =
            arena_printf(arena, "`%s` is written as in another locale; %s", turned, merged->note);
}

static void merge_placeholders(struct arena *arena, const struct field *was,
                               const struct field *now, struct field *field)
{
    field->meant = !now->types ? was->meant : now->meant & (was->types ? was->meant : now->meant);
    field->placeholders = (text_list){0};
    const text_list *lists[] = {&was->placeholders, &now->placeholders};
    for (size_t i = 0; i < COUNT(lists) && field->meant; i++)
        list_each (text, lists[i])
            if (!texts_have(&field->placeholders, *text) &&
                field->placeholders.len < SHAPE_PLACEHOLDERS_MOST)
                texts_add(arena, &field->placeholders, *text);
}

struct merged learn_field(struct arena *arena, const struct field *was, const struct field *now,
                          const char *turned)
{
    struct merged merged = {.field = *was};
    struct field *field = &merged.field;
    merge_types(was, now, &merged);
    merge_placeholders(arena, was, now, field);
    field->numbered = now->numbered;
    field->notation.firsts |= now->notation.firsts;
    field->notation.lasts |= now->notation.lasts;
    field->notation.short_decades = now->dated && !now->notation.short_decades
                                        ? 0
                                        : was->notation.short_decades | now->notation.short_decades;
    field->notation.offsets |= now->notation.offsets;
    field->notation.codes =
        now->notation.codes > was->notation.codes ? now->notation.codes : was->notation.codes;
    field->parent = now->parent;
    field->nullable |= now->nullable;
    field->timed |= now->timed;
    field->open = now->open || (was->open && !now->catalog.declared);
    field->in_run.vacant = now->in_run.vacant && (was->in_run.vacant || !was->types);
    field->catalog.declared = now->catalog.declared;
    field->catalog.allows_null = now->catalog.allows_null;
    field->notation.orders =
        merge_clues(was->notation.orders, now->notation.orders, now->in_run.convincing, &merged);
    field->notation.marks =
        merge_clues(was->notation.marks, now->notation.marks, now->in_run.convincing, &merged);
    field->notation.gaps =
        now->notation.gaps |
        (flips(was->notation.orders, now->notation.orders) ? 0 : was->notation.gaps);
    doubt(arena, was, now, turned, &merged);
    field->present += now->present;
    field->chances += was->missed + now->chances;
    field->missed = 0;
    return merged;
}

struct field learn_new_field(struct arena *arena, const struct field *now, uint64_t missed)
{
    return learn_field(arena, &(struct field){.name = now->name, .missed = missed}, now, NULL)
        .field;
}

static bool is_steady(const struct field *field)
{
    return field && field->present == field->chances;
}

static bool is_reordered(struct arena *arena, const struct shape *baseline, const struct shape *run)
{
    const struct field **last = arena_alloc(arena, (run->fields.len + 1) * sizeof *last);
    list_each (now, &run->fields) {
        const struct field *was = shape_find(baseline, now->name);
        if (!is_steady(was) || !is_steady(now))
            continue;
        size_t parent =
            now->parent ? (size_t)(shape_find(run, now->parent) - run->fields.at) + 1 : 0;
        if (last[parent] && was < last[parent])
            return true;
        last[parent] = was;
    }
    return false;
}

static int compare_ranks(const void *a, const void *b, void *ranks)
{
    size_t first = map_get(ranks, 0, str_of(((const struct field *)a)->name));
    size_t second = map_get(ranks, 0, str_of(((const struct field *)b)->name));
    return (first > second) - (first < second);
}

void learn_order(struct arena *arena, struct shape *next, const struct shape *baseline,
                 const struct shape *run)
{
    SCOPED(arena_free) struct arena briefly = {0};
    bool reordered = run->listed || is_reordered(&briefly, baseline, run);
    const struct shape *leading = reordered ? run : baseline, *other = reordered ? baseline : run;

    /* Fields of the other shape go behind the field that they followed there. */
    struct map ranks = {0};
    size_t rank = 0, spacing = other->fields.len + 1;
    list_each (field, &leading->fields)
        map_put(&briefly, &ranks, 0, str_of(field->name), rank += spacing);
    rank = 0;
    list_each (field, &other->fields) {
        size_t known = map_get(&ranks, 0, str_of(field->name));
        rank = known == MAP_NONE ? rank + 1 : known;
        map_put(&briefly, &ranks, 0, str_of(field->name), rank);
    }
    if (next->fields.len)
        qsort_r(next->fields.at, next->fields.len, sizeof *next->fields.at, compare_ranks, &ranks);
    shape_arrange(arena, next);
}
