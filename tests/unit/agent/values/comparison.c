#include "agent/values/values.h"
#include "tests/unit/unit.h"

static void put_text(struct buf *out, const char *name, const char *text)
{
    member_put(out, (struct member){str_of(name), {VALUE_CELL, str_of(text)}});
}

/* Records such as {id, p: [{email, city}]}. */
static struct value_run make_run(struct arena *arena, bool swapped)
{
    text_list key = {0};
    texts_add(arena, &key, "id");
    struct value_sample *sample = value_sample_open(arena, &key);
    struct value_run run = {.sample = sample, .records = 20, .complete = true, .seed = 7};
    *list_add(arena, &run.fields) = (struct value_field){.name = "id", .key = true};
    *list_add(arena, &run.fields) =
        (struct value_field){.name = "p[].email", .hidden = true, .ignored = true};
    *list_add(arena, &run.fields) = (struct value_field){.name = "p[].city", .ignored = true};
    for (size_t i = 0; i < run.records; i++) {
        SCOPED(buf_free) struct buf element = {0};
        SCOPED(buf_free) struct buf array = {0};
        SCOPED(buf_free) struct buf record = {0};
        put_text(&element, swapped ? "city" : "email", arena_printf(arena, "p%zu@example.com", i));
        put_text(&element, swapped ? "email" : "city", i % 2 ? "Oslo" : "Lyon");
        value_put(&array, (struct value){VALUE_OBJECT, buf_str(&element)});
        member_put(&record, (struct member){STR("p"), {VALUE_ARRAY, buf_str(&array)}});
        put_text(&record, "id", arena_printf(arena, "%zu", i));
        value_sample_offer(sample, buf_str(&record));
    }
    return run;
}

TEST(a_leak_is_found_inside_an_array)
{
    struct profile *profile = profile_open(arena, STR(""));
    struct value_run good = make_run(arena, false), bad = make_run(arena, true);
    profile_learn(profile, &good, &(finding_list){0}, false);
    assert_int_equal(values_judge(arena, profile, &good).len, 0);
    finding_list findings = values_judge(arena, profile, &bad);
    assert_true(findings.len == 1 && findings.at[0].leaks);
    assert_string_equal(texts_join(arena, &findings.at[0].fields, ","), "p[].email,p[].city");
}
