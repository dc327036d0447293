#include "agent/shape/drift.h"

#include <fnmatch.h>

/* Only * and ? are special, because `items[].sku` is an ordinary name. */
static bool glob_matches(const char *glob, const char *name, bool any_case)
{
    SCOPED(buf_free) struct buf pattern = {0};
    for (; *glob; glob++) {
        if (*glob == '[' || *glob == '\\')
            buf_char(&pattern, '\\');
        buf_char(&pattern, *glob);
    }
    return fnmatch(buf_text(&pattern), name, any_case ? FNM_CASEFOLD : 0) == 0;
}

bool drift_ignores(const struct shape *shape, const struct field *field, const text_list *globs)
{
    for (; field; field = field->parent ? shape_find(shape, field->parent) : NULL)
        list_each (glob, globs)
            if (glob_matches(*glob, field->name, shape->listed))
                return true;
    return false;
}

bool drift_brings_field(const struct comparison *given, const char *outside)
{
    list_each (now, &given->run->fields)
        if (!shape_may_have(given->baseline, now->name) &&
            !(outside && shape_within(given->run, now->name, outside)))
            return given->baseline->fields.len;
    return false;
}

static bool loses(const struct change *change, const struct use *use,
                  const struct comparison *given)
{
    if (!use_is_vital(use) || !change->was || (change->pairing && change->pairing->approved))
        return false;
    const char *name = change->was->name, *below = shape_within(given->baseline, use->field, name);
    list_each (pairing, &given->pairings) /* it has moved out, and is reported by itself */
        if (below && below[0] && pairing != change->pairing &&
            shape_within(given->baseline, use->field, pairing->from))
            return false;
    if (change->kind == CHANGE_TYPE)
        return below && below[0];
    if (below && (change->kind != CHANGE_EMPTIED || use->kind == USE_KEY))
        return true;
    /* Values that left a protected field, or a part of one, may have gone to the new field. */
    return (below || (use_hides(use) && shape_within(given->baseline, name, use->field))) &&
           drift_brings_field(given, use->field);
}

bool drift_has_returned(const struct comparison *given, const struct field *now)
{
    list_each (rename, &given->followed)
        if (text_equal(rename->from, now->name))
            return true;
    return false;
}

/* Whether a header's `name` is `stem`, or `stem` with a number behind it. */
static bool is_of_stem(const char *name, struct str stem)
{
    const char *rest = strncasecmp(name, stem.at, stem.len) == 0 ? name + stem.len : NULL;
    return rest &&
           (!rest[0] || (rest[0] == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]));
}

/* Columns that share a name, or have none, are told apart by their order. With one more or fewer,
 * there is no telling which is which. */
static bool shifts(const struct change *change, const struct comparison *given,
                   const text_list *ignore)
{
    const struct field *field = change->kind == CHANGE_ADDED     ? change->now
                                : change->kind == CHANGE_REMOVED ? change->was
                                                                 : NULL;
    const char *end = field && field->numbered ? strrchr(field->name, '_') : NULL;
    if (!end)
        return false;
    list_each (was, &given->baseline->fields) {
        if (!is_of_stem(was->name, (struct str){field->name, (size_t)(end - field->name)}) ||
            !shape_find(given->run, was->name))
            continue;
        bool matters = !drift_ignores(given->baseline, was, ignore);
        list_each (use, &given->uses)
            matters |= text_equal(use->field, was->name);
        if (matters)
            return true;
    }
    return false;
}

static bool settings_block(const struct change *change, const struct config_drift *settings)
{
    if (change->pairing)
        return !change->pairing->approved && drift_blocks(settings, settings->block_renamed);
    if (change->kind == CHANGE_ADDED)
        return settings->block_added == SETTING_ON;
    return drift_blocks(settings, change->kind == CHANGE_TYPE ? settings->block_retyped
                                                              : settings->block_removed);
}

/* Returns whether the change is to be reported. */
static bool judge_change(struct arena *arena, struct change *change, const struct comparison *given,
                         const struct config_drift *settings)
{
    bool named = change->pairing && change->pairing->approved;
    list_each (use, &given->uses) {
        if (!change->lost && loses(change, use, given))
            change->lost = use;
        if (!shape_within(given->baseline, use->field, change_name(change)))
            continue;
        named = true;
        if (use->column)
            texts_add(arena, &change->columns, use->column);
    }
    bool returned = change->kind == CHANGE_ADDED && drift_has_returned(given, change->now);
    if (returned)
        change->note = "this name was renamed earlier, and is back";
    if ((change->shifts = shifts(change, given, &settings->ignore)))
        change->note = "the header has more or fewer columns of this name, so the others may now "
                       "hold different values";
    bool vital = change->lost || returned || change->shifts;
    change->pauses = vital || settings_block(change, settings);
    return named || vital ||
           (change->was && !drift_ignores(given->baseline, change->was, &settings->ignore)) ||
           (!change->was && !drift_ignores(given->run, change->now, &settings->ignore));
}

bool drift_is_unknown(const struct comparison *given, const struct use *use)
{
    if (!use_is_vital(use) || shape_may_have(given->run, use->field) ||
        shape_may_have(given->baseline, use->field) || texts_have(&given->retired, use->field))
        return false;
    return (use->kind == USE_KEY && given->keyless) || given->run->listed ||
           shape_near(given->run, use->field) || drift_brings_field(given, NULL);
}

/* A vital field that even the baseline lacks is a slip in the configuration, or was renamed before
 * this state began. It is lost all the same. */
static void add_unknown(struct arena *arena, struct drift *drift, const struct comparison *given)
{
    list_each (use, &given->uses) {
        if (!given->run->records || !drift_is_unknown(given, use))
            continue;
        struct field *was = arena_alloc(arena, sizeof *was);
        const struct field *near = shape_near(given->run, was->name = use->field);
        *list_add(arena, &drift->changes) = (struct change){
            .kind = CHANGE_REMOVED,
            .was = was,
            .lost = use,
            .pauses = true,
            .note = near ? arena_printf(arena, "no run has had it. Did you mean `%s`?", near->name)
                         : "no run has had it"};
    }
}

void drift_judge(struct arena *arena, struct drift *drift, const struct comparison *given,
                 const struct config_drift *settings)
{
    size_t kept = 0;
    list_each (change, &drift->changes)
        if (judge_change(arena, change, given, settings))
            drift->changes.at[kept++] = *change;
    drift->changes.len = kept;
    add_unknown(arena, drift, given);
    list_each (change, &drift->changes)
        drift->pauses |= change->pauses;
}
