#include "agent/shape/drift.h"

#include <inttypes.h>
#include <math.h>

#include "agent/shape/learn.h"
#include "agent/shape/mixed_names.h"

enum { EMPTIED_RECORDS = 20 };

/* The chance below which a field's absence is no longer put down to luck. */
#define UNLIKELY 1e-9

/* What became of a field of the run or of the baseline, as far as its children care. */
enum fate { KEPT, KEPT_MAP, CHANGED, GONE };

struct work {
    struct arena *arena;
    const struct comparison *given;
    struct shape baseline; /* under the names that the pairings give it */
    struct map originals;  /* from those names to the index in the baseline as given */
    struct map fates;
    const char *turned;
    struct drift drift;
};

const char *const change_kind_names[] = {"REMOVED", "EMPTIED", "RENAMED", "TYPE", "ADDED"};
const char *const use_names[] = {"key", "cursor", "filter", "drop", "hash", "rename", "column"};

const char *change_name(const struct change *change)
{
    return change->was ? change->was->name : change->now->name;
}

const char *drift_paired_name(struct arena *arena, const struct comparison *given, const char *name)
{
    const struct pairing *closest = NULL;
    list_each (pairing, &given->pairings)
        if (name && shape_within(given->baseline, name, pairing->from) &&
            (!closest || strlen(pairing->from) > strlen(closest->from)))
            closest = pairing;
    return closest ? shape_moved(arena, given->baseline, name, closest->from, closest->to) : name;
}

static void apply_pairings(struct work *work)
{
    const struct shape *given = work->given->baseline;
    list_each (field, &given->fields) {
        struct field renamed = *field;
        renamed.name = drift_paired_name(work->arena, work->given, field->name);
        renamed.parent = drift_paired_name(work->arena, work->given, field->parent);
        size_t twin = map_get(&work->originals, 0, str_of(renamed.name));
        if (twin != MAP_NONE && renamed.name == field->name)
            continue;
        map_put(work->arena, &work->originals, 0, str_of(renamed.name),
                (size_t)(field - given->fields.at));
        const struct field *now = shape_find(work->given->run, renamed.name);
        if (now)
            renamed.parent = now->parent;
        /* The new name may have stood beside the old one. The old field's story wins. */
        struct field *slot = NULL;
        list_each (earlier, &work->baseline.fields)
            if (twin == MAP_NONE || text_equal((slot = earlier)->name, renamed.name))
                break;
        *(slot ? slot : list_add(work->arena, &work->baseline.fields)) = renamed;
    }
    shape_index(work->arena, &work->baseline);
}

static const struct field *original(const struct work *work, const struct field *field)
{
    return &work->given->baseline->fields.at[map_get(&work->originals, 0, str_of(field->name))];
}

static enum fate fate_of(const struct work *work, const char *name)
{
    size_t fate = name ? map_get(&work->fates, 0, str_of(name)) : MAP_NONE;
    return fate == MAP_NONE ? KEPT : (enum fate)fate;
}

static void set_fate(struct work *work, const char *name, enum fate fate)
{
    map_put(work->arena, &work->fates, 0, str_of(name), fate);
}

static bool is_key(const struct use *use)
{
    return use->kind == USE_KEY;
}

/* Whether the configuration uses the field, or what is inside it, in that way. */
static bool is_used(const struct work *work, const struct field *was,
                    bool (*as)(const struct use *))
{
    list_each (use, &work->given->uses)
        if (as(use) && shape_within(work->given->baseline, use->field, original(work, was)->name))
            return true;
    return false;
}

static bool is_any(const struct use *use)
{
    return use;
}

/* What is in a map comes and goes, so only what the configuration uses is compared. */
static enum fate fate_above(const struct work *work, const struct field *was)
{
    const enum fate fate = fate_of(work, was->parent);
    return fate != KEPT_MAP ? fate : is_used(work, was, is_any) ? KEPT : CHANGED;
}

static struct change *add_change(struct work *work, enum change_kind kind, const struct field *was,
                                 const struct field *now, const char *note)
{
    struct change *change = list_add(work->arena, &work->drift.changes);
    *change = (struct change){
        .kind = kind, .was = was ? original(work, was) : NULL, .now = now, .note = note};
    return change;
}

/* Unless its parent has changed. */
static void report(struct work *work, enum change_kind kind, const struct field *was,
                   const struct field *now, const char *note)
{
    if (fate_above(work, was) == KEPT)
        (void)add_change(work, kind, was, now, note);
}

static void compare_absent(struct work *work, const struct field *was, bool news)
{
    const struct shape *run = work->given->run;
    const struct field *parent = was->parent ? shape_find(run, was->parent) : NULL;
    struct field kept = *was;
    if (!work->given->repeated)
        kept.missed += parent ? parent->in_run.holds : was->parent ? 0 : run->records;
    double share = (double)was->present / (double)was->chances;
    bool sure = shape_lists(run, was) || pow(1 - share, (double)kept.missed) < UNLIKELY;
    bool lost = (news && is_used(work, was, use_is_vital)) ||
                (work->given->keyless && is_used(work, was, is_key));
    if (fate_above(work, was) == GONE || (parent && parent->open && !is_used(work, was, is_any)) ||
        (parent && parent->types && !parent->in_run.holds && fate_above(work, was) == CHANGED)) {
        set_fate(work, was->name, GONE);
    } else if ((sure || lost) && field_is_shown(was)) {
        report(work, CHANGE_REMOVED, was, NULL, sure ? NULL : "optional, but this run lacks it");
        set_fate(work, was->name, GONE);
    } else {
        set_fate(work, was->name, fate_above(work, was));
        *list_add(work->arena, &work->drift.next.fields) = kept;
    }
}

/* 1 and 20260325 look like numbers, but under a boolean or a date column they never were. */
static bool only_looked_numeric(const struct work *work, const struct field *was,
                                const struct field *now)
{
    bool fed = false;
    if (was->types != TYPE_NUMBER || now->types == TYPE_NUMBER ||
        !shape_lists(work->given->run, now))
        return false;
    list_each (use, &work->given->uses) {
        if (use->kind != USE_COLUMN || !text_equal(use->field, original(work, was)->name))
            continue;
        if (use->casts == TYPE_NUMBER || !(use->casts & now->in_run.casts))
            return false;
        fed = true;
    }
    return fed;
}

static bool brings_codes(const struct work *work, const struct field *was, const struct field *now)
{
    bool news =
        now->in_run.code_line && (was->types == TYPE_NUMBER || was->notation.codes == CODES_NONE);
    list_each (use, &work->given->uses)
        if (news && use->casts == TYPE_NUMBER && text_equal(use->field, original(work, was)->name))
            return true;
    return false;
}

/* Once `nulls` lists all that made it text, a field takes the type that it was meant to have. */
static struct field without_placeholders(const struct work *work, struct field was,
                                         const struct field *now)
{
    bool listed = was.placeholders.len && was.meant & now->meant && field_is_as_meant(now);
    list_each (text, &was.placeholders)
        listed &= texts_have(&work->given->nulls, *text);
    was.types = listed && !field_is_as_meant(&was) ? 0 : was.types;
    return was;
}

static const char *explain_retype(struct arena *arena, const struct field *now)
{
    if (now->in_run.odd_setting)
        return arena_printf(arena, "line %" PRIu64 " does not read under `%s`",
                            now->in_run.odd_line, now->in_run.odd_setting);
    return now->in_run.odd_line
               ? arena_printf(arena, "from line %" PRIu64 "; `nulls` can list placeholders",
                              now->in_run.odd_line)
               : NULL;
}

static void compare_present(struct work *work, const struct field *was, const struct field *now,
                            bool news)
{
    const struct field meant = without_placeholders(work, *was, now);
    struct merged merged = learn_field(work->arena, &meant, now, work->turned);
    merged.retyped &= !only_looked_numeric(work, was, now);
    bool codes = !merged.retyped && brings_codes(work, was, now);
    if (codes) {
        merged.retyped = true;
        merged.field.types = TYPE_STRING;
        merged.note = arena_printf(
            work->arena,
            "line %" PRIu64 " has a code such as 02134 or 12E3, which only a `string` column keeps",
            now->in_run.code_line);
    }
    bool dwindled = was->present == was->chances && now->present < now->chances;
    bool vacant = !now->types || now->in_run.vacant;
    bool emptied =
        (vacant && !was->nullable && now->present >= EMPTIED_RECORDS && !work->given->excerpt) ||
        (vacant && was->types && !was->in_run.vacant && news && is_used(work, was, use_is_vital)) ||
        (!now->in_run.filled && work->given->keyless && is_used(work, was, is_key));
    if (dwindled && shape_lists(work->given->run, now))
        report(work, CHANGE_REMOVED, was, NULL, "missing from the header of some files");
    else if (dwindled && news && is_used(work, was, use_is_vital))
        report(work, CHANGE_REMOVED, was, NULL, "missing from some records, beside a new field");
    else if (emptied)
        report(work, CHANGE_EMPTIED, was, now, NULL);
    if (merged.retyped) {
        struct field *shown = arena_alloc(work->arena, sizeof *shown);
        *shown = merged.field;
        if (codes)
            add_change(work, CHANGE_TYPE, was, shown, merged.note)->codes = true;
        else
            report(work, CHANGE_TYPE, was, shown,
                   merged.note ? merged.note : explain_retype(work->arena, now));
    } else if (texts_have(&work->given->respelled, was->name)) {
        report(work, CHANGE_TYPE, was, now,
               "the key of known records is spelled another way, as 7 or 7.0 for 007. Accepting "
               "gives them new rows, and marks the old ones as deleted");
    }
    const enum fate fate =
        merged.retyped || emptied || !was->types ? CHANGED : fate_above(work, was);
    const bool in_map = was->open || now->open || fate_of(work, was->parent) == KEPT_MAP;
    set_fate(work, was->name, fate == KEPT && in_map ? KEPT_MAP : fate);
    work->drift.resettled |= merged.resettled || codes;
    *list_add(work->arena, &work->drift.next.fields) = merged.field;
}

/* A map shows itself over many runs, too, as an object that keeps gaining keys. */
static void open_grown_objects(struct work *work)
{
    size_t *keys = arena_alloc(work->arena, (work->baseline.fields.len + 1) * sizeof *keys);
    const struct shape *shapes[] = {&work->baseline, work->given->run};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        list_each (field, &shapes[i]->fields) {
            const struct field *parent =
                field->parent ? shape_find(shapes[0], field->parent) : NULL;
            size_t at = parent ? (size_t)(parent - work->baseline.fields.at) : 0;
            if (parent && (i == 0 || !shape_find(shapes[0], field->name)) &&
                ++keys[at] >= SHAPE_OPEN_KEYS)
                work->baseline.fields.at[at].open = true;
        }
    }
}

/* Whether `rename` lifts it, so that `fields: auto` is about to give it a column. */
static bool gains_column(const struct work *work, const struct field *now)
{
    bool lifted = false, fed = false;
    list_each (use, &work->given->uses) {
        lifted |= use->kind == USE_RENAME && text_equal(use->field, now->name);
        fed |= use->kind == USE_COLUMN && text_equal(use->field, now->name);
    }
    return lifted && !fed;
}

static void compare_new(struct work *work, const struct field *now)
{
    const enum fate above = fate_of(work, now->parent);
    if (above == KEPT_MAP ? drift_has_returned(work->given, now)
                          : above == KEPT && work->baseline.fields.len && !field_is_elements(now))
        (void)add_change(work, CHANGE_ADDED, NULL, now, NULL);
    /* Earlier records may have had a key that was not sought then. */
    work->drift.resettled |= above == KEPT_MAP && gains_column(work, now) &&
                             !texts_have(&work->given->baseline->sought, now->name);
    set_fate(work, now->name, CHANGED);

    /* A field that is in all of a few records has not shown that it is in every record. */
    const struct field *parent = now->parent ? shape_find(&work->baseline, now->parent) : NULL;
    bool rare = work->baseline.fields.len && !shape_lists(work->given->run, now) &&
                now->present < EMPTIED_RECORDS && (!now->parent || (parent && parent->types));
    uint64_t missed = !rare ? 0 : parent ? parent->present : work->given->baseline->records;
    *list_add(work->arena, &work->drift.next.fields) =
        learn_new_field(work->arena, now, missed >= 10 * now->chances ? missed : 0);
}

static void report_pairings(struct work *work)
{
    list_each (pairing, &work->given->pairings)
        *list_add(work->arena, &work->drift.changes) =
            (struct change){.kind = CHANGE_RENAMED,
                            .was = shape_find(work->given->baseline, pairing->from),
                            .now = shape_find(work->given->run, pairing->to),
                            .pairing = pairing};
}

static void sort_changes(struct work *work)
{
    struct drift found = work->drift;
    work->drift.changes.at = NULL;
    work->drift.changes.len = 0;
    for (enum change_kind kind = CHANGE_REMOVED; kind <= CHANGE_ADDED; kind++)
        list_each (change, &found.changes)
            if (change->kind == kind)
                *list_add(work->arena, &work->drift.changes) = *change;
}

struct drift drift_compare(struct arena *arena, const struct comparison *given)
{
    if (!given->run->records)
        return (struct drift){.next = *given->baseline};
    rename_list paired_names = {0};
    list_each (pairing, &given->pairings)
        *list_add(arena, &paired_names) = (struct rename){pairing->from, pairing->to};
    struct shape joined = mixed_names_join(arena, given->run, &paired_names), *run = &joined;
    struct comparison whole = *given;
    whole.run = run;
    struct work work = {.arena = arena, .given = &whole};
    work.drift.next = shape_emptied(run);
    work.drift.next.records += given->baseline->records;
    /* A primary key that is dropped still tells records apart. */
    if (run->catalogued && !run->key.len)
        list_each (name, &given->baseline->key)
            texts_add(arena, &work.drift.next.key, drift_paired_name(arena, given, *name));
    apply_pairings(&work);
    open_grown_objects(&work);
    report_pairings(&work);
    work.turned = learn_turned(&work.baseline, run);

    struct comparison paired = {.baseline = &work.baseline, .run = run};
    bool news = drift_brings_field(&paired, NULL);
    list_each (was, &work.baseline.fields) {
        const struct field *now = shape_find(run, was->name);
        if (now)
            compare_present(&work, was, now, news);
        else
            compare_absent(&work, was, news);
    }
    list_each (now, &run->fields)
        if (!shape_find(&work.baseline, now->name))
            compare_new(&work, now);
    learn_order(arena, &work.drift.next, &work.baseline, run);
    sort_changes(&work);
    return work.drift;
}
