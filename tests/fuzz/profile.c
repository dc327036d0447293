/* Any bytes open as a profile, which can then judge and learn a run, and be stored again. */
#include "agent/values/values.h"
#include "tests/fuzz/fuzz.h"

enum { ROWS = 14 };

static struct value_run make_run(struct arena *arena, unsigned choice)
{
    static const char *const names[] = {"id", "a", "b", "c"};
    text_list key = {0};
    texts_add(arena, &key, names[0]);
    struct value_sample *sample = value_sample_open(arena, &key);
    struct value_run run = {.sample = sample, .records = ROWS, .complete = choice & 1, .seed = 7};
    for (size_t i = 0; i < COUNT(names); i++)
        *list_add(arena, &run.fields) =
            (struct value_field){.name = names[i], .key = !i, .hidden = i == 2 && choice & 2};
    SCOPED(buf_free) struct buf record = {0};
    for (unsigned row = 1; row <= ROWS; row++) {
        const char *cells[] = {
            arena_printf(arena, "%u", row), arena_printf(arena, choice & 4 ? "%u00" : "%u", row),
            arena_printf(arena, "name %u", row % 5), arena_printf(arena, "2026-03-%02u", row)};
        record.len = 0;
        for (size_t i = 0; i < COUNT(names); i++)
            member_put(&record,
                       (struct member){.name = str_of(names[i]),
                                       .value = {.kind = VALUE_CELL, .bytes = str_of(cells[i])}});
        value_sample_offer(sample, buf_str(&record));
    }
    return run;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buf_free) struct buf first = {0}, second = {0};
    struct str stored = {(const char *)data, size};
    unsigned choice = fuzz_choose(&stored, 64);
    struct profile *profile = profile_open(&arena, stored);
    struct value_run run = make_run(&arena, choice);
    if (choice & 8)
        profile_hide(profile, "a", run.seed);
    if (choice & 16)
        profile_acknowledge(profile);
    finding_list findings = values_judge(&arena, profile, &run);
    profile_learn(profile, &run, &findings, choice & 32);
    profile_open_findings(&arena, profile);
    fuzz_expect(profile_history(&arena, profile, "a").len > 0);

    profile_write(profile, &first);
    profile_write(profile_open(&arena, buf_str(&first)), &second);
    fuzz_expect(str_equal(buf_str(&first), buf_str(&second)));
    return 0;
}
