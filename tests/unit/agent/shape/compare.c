#include "agent/shape/drift.h"

#include "tests/unit/export.h"

static struct drift compare(struct arena *arena, const struct shape *baseline, const char *json)
{
    struct shape *run = arena_alloc(arena, sizeof *run);
    *run = unit_shape(arena, json);
    return drift_compare(arena, &(struct comparison){baseline, run});
}

static const char *order_of(struct arena *arena, const struct shape *shape)
{
    text_list names = shape_names(arena, shape, false);
    return texts_join(arena, &names, " ");
}

TEST(optional_fields_keep_their_place_and_the_version)
{
    struct shape first =
        compare(arena, &(struct shape){0}, "[{'a':1,'x':1,'z':1},{'a':1,'y':1,'z':1}]").next;
    struct shape second = compare(arena, &first, "[{'a':1,'y':1,'z':1},{'a':1,'z':1}]").next;
    assert_string_equal(shape_hash(arena, &first), shape_hash(arena, &second));

    struct drift third = compare(arena, &second, "[{'z':1,'a':null}]");
    assert_int_equal(third.changes.len, 0);
    assert_string_not_equal(shape_hash(arena, &third.next), shape_hash(arena, &second));
    assert_true(shape_find(&third.next, "z") < shape_find(&third.next, "a"));
}

TEST(children_stand_behind_their_parents)
{
    struct shape shape = unit_shape(arena, "[{'a':{'x':1},'b':[{'y':[1]}]},{'a':{'w':1}}]");
    assert_string_equal(order_of(arena, &shape), "a a.x a.w b b[] b[].y b[].y[]");
}

TEST(an_object_that_keeps_gaining_keys_becomes_one_field)
{
    struct shape shape = {0};
    size_t last_changes = 0;
    for (int run = 0; run < 3; run++) {
        text_list records = {0};
        for (int i = 0; i < 90; i++)
            texts_add(arena, &records, arena_printf(arena, "{'m':{'k%d':1}}", run * 90 + i));
        struct drift drift =
            compare(arena, &shape, arena_printf(arena, "[%s]", texts_join(arena, &records, ",")));
        shape = drift.next;
        last_changes = drift.changes.len;
    }
    assert_string_equal(order_of(arena, &shape), "m");
    assert_int_equal(last_changes, 0);
}

/* One field of a source that never changes: how often it is there, null, and of its other type. */
struct habit {
    const char *name, *usual, *other;
    size_t present, null, mixed; /* in a thousand */
};

static void write_members(struct buf *out, const struct habit *habits, size_t count, uint64_t *seed)
{
    for (const struct habit *habit = habits; habit < habits + count; habit++) {
        if (unit_random(seed, 1000) >= habit->present)
            continue;
        const char *value = unit_random(seed, 1000) < habit->null    ? "null"
                            : unit_random(seed, 1000) < habit->mixed ? habit->other
                                                                     : habit->usual;
        buf_printf(out, ",'%s':%s", habit->name, value);
    }
}

static struct shape draw_run(struct arena *arena, const struct habit habits[12], size_t records,
                             uint64_t *seed)
{
    SCOPED(buf_free) struct buf json = {0};
    for (size_t i = 0; i < records; i++) {
        buf_printf(&json, "%s{'id':%zu", i ? "," : "", i);
        write_members(&json, habits, 6, seed);
        if (unit_random(seed, 2)) {
            buf_add(&json, STR(",'inner':{'k':1"));
            write_members(&json, habits + 6, 3, seed);
            buf_char(&json, '}');
        }
        buf_add(&json, STR(",'list':["));
        for (size_t left = unit_random(seed, 3); left; left--) {
            buf_add(&json, STR("{'k':1"));
            write_members(&json, habits + 9, 3, seed);
            buf_add(&json, left > 1 ? STR("},") : STR("}"));
        }
        buf_add(&json, STR("]}"));
    }
    return unit_shape(arena, arena_printf(arena, "[%s]", buf_text(&json)));
}

static void draw_habits(struct arena *arena, struct habit habits[12], uint64_t *seed)
{
    static const char *const values[] = {"1", "2.5", "'text'", "true", "{'x':1}", "[1]"};
    static const size_t present[] = {1000, 1000, 900, 500, 100, 20, 2},
                        null[] = {0, 0, 5, 300, 950, 1000};
    for (size_t i = 0; i < 12; i++) {
        struct habit *habit = &habits[i];
        *habit = (struct habit){
            arena_printf(arena, "f%zu", i), values[unit_random(seed, COUNT(values))],
            values[unit_random(seed, COUNT(values))], present[unit_random(seed, COUNT(present))],
            null[unit_random(seed, COUNT(null))]};

        /* A second type that the first records did not show is drift, so these are common. */
        habit->mixed =
            habit->present >= 500 && habit->null <= 300 && unit_random(seed, 2) ? 300 : 0;
    }
}

TEST(an_unchanged_source_never_pauses)
{
    static const size_t sizes[] = {0, 1, 1, 2, 5, 20, 25, 60};
    uint64_t seed = 1;
    for (int source = 0; source < 40; source++) {
        SCOPED(arena_free) struct arena life = {0};
        struct habit habits[12];
        struct shape baseline = {0};
        draw_habits(&life, habits, &seed);
        for (int turn = 0; turn <= 100; turn++) {
            struct shape run = draw_run(
                &life, habits, turn ? sizes[unit_random(&seed, COUNT(sizes))] : 400, &seed);
            struct comparison comparison = {&baseline, &run};
            struct drift drift = drift_compare(&life, &comparison);
            drift_judge(&life, &drift, &comparison, &(struct config_drift){0});
            list_each (change, &drift.changes)
                if (change->pauses)
                    fail_msg("source %d, run %d: %s %s", source, turn,
                             change_kind_names[change->kind], change_name(change));
            baseline = drift.next;
        }
    }
}

TEST(a_code_among_numbers_pauses_only_if_the_cast_would_change_it)
{
    static const struct {
        const char *type, *cell;
        bool pauses;
    } examples[] = {
        {"string", "02134"},        {"number", "+5"},
        {"number", "007.50"},       {"number", "\"+1,234,567\""},
        {"number", "1.5E+3"},       {"number", "02134", true},
        {"number", "4102E3", true}, {"number", "+4917612345678", true},
    };
    for (size_t i = 0; i < COUNT(examples); i++) {
        const struct config_resource *resource = unit_resource(
            arena, arena_printf(arena, "output: {fields: {v: %s}}", examples[i].type));
        struct loaded first =
            unit_load(arena, resource, &(struct shape){0}, "csv", "id,v\n1,90210\n");
        struct loaded later = unit_load(arena, resource, &first.drift.next, "csv",
                                        arena_printf(arena, "id,v\n1,%s\n", examples[i].cell));
        if (later.drift.pauses != examples[i].pauses || later.misfits)
            fail_msg("%s as %s", examples[i].cell, examples[i].type);
    }
}
