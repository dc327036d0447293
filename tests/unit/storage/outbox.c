#include "storage/outbox.h"

#include <stdio.h>

#include "tests/unit/unit.h"

enum { MOST = 400, RUNS = 70 };

struct export
{
    size_t len, values[MOST];
};

static const struct outbox_limits roomy = {1 << 30, 1 << 30};

/* Lines leave gaps, and the origin changes part of the way through. */
static struct outbox_record record_at(const struct export *export, size_t i, char text[32])
{
    (void)snprintf(text, 32, "record %zu", export->values[i]);
    return (struct outbox_record){str_of(text), i < 150 ? "first" : "second", i + i / 90};
}

static struct outbox_writer *begin_run(struct arena *arena, struct store *store, uint64_t sequence)
{
    struct outbox_writer *writer = outbox_write(arena, store, "a", sequence, roomy);
    assert_true(outbox_follow(writer, sequence - 1, &(struct err){0}));
    return writer;
}

static uint64_t end_run(struct store *store, struct outbox_writer *writer,
                        const struct export *export)
{
    struct err err = {0};
    char text[32];
    for (size_t i = 0; i < export->len; i++) {
        struct outbox_record record = record_at(export, i, text);
        assert_true(outbox_add(writer, &record, &err));
    }
    store_begin(store);
    uint64_t bytes = outbox_finish(writer);
    assert_true(store_commit(store, &err));
    return bytes;
}

static void expect_run(struct store *store, uint64_t sequence, const struct export *export)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct outbox_reader *reader = outbox_read(&arena, store, "a", sequence, export->len);
    struct outbox_record found;
    struct err err = {0};
    char text[32];
    for (size_t i = 0; outbox_next(reader, &found, &err); i++) {
        struct outbox_record expected = record_at(export, i, text);
        assert_true(str_equal(found.record, expected.record));
        assert_string_equal(found.origin, expected.origin);
        assert_int_equal(found.line, expected.line);
    }
    assert_true(err_none(&err));
}

static uint64_t usage(struct store *store)
{
    uint64_t bytes;
    assert_true(outbox_usage(store, NULL, &bytes, &(struct err){0}));
    return bytes;
}

static void remove_run(struct store *store, uint64_t sequence)
{
    store_begin(store);
    outbox_remove(store, "a", sequence);
    assert_true(store_commit(store, &(struct err){0}));
    uint64_t kept = usage(store);
    store_begin(store);
    outbox_recount(store, "a");
    assert_true(store_commit(store, &(struct err){0}));
    assert_int_equal(usage(store), kept);
}

static void expect_empty(struct store *store)
{
    const enum key_table tables[] = {TABLE_RECORDS, TABLE_LINK, TABLE_USAGE, TABLE_USAGE_SUM};
    for (size_t i = 0; i < COUNT(tables); i++)
        assert_false(
            store_next(store, key_of(tables[i], NULL), &(struct key){0}, NULL, &(struct err){0}));
}

static struct export fresh(uint64_t *seed, size_t len, size_t kinds)
{
    struct export export = {len};
    for (size_t i = 0; i < len; i++)
        export.values[i] = unit_random(seed, kinds);
    return export;
}

/* Replaces a stretch by another: new records, repeated ones, or none. */
static void edit(struct export *export, uint64_t *seed)
{
    const struct export old = *export;
    size_t at = unit_random(seed, old.len + 1), gone = unit_random(seed, 4);
    export->len = at;
    for (size_t added = unit_random(seed, 5); added-- && export->len < MOST;)
        export->values[export->len++] = old.len && unit_random(seed, 2)
                                            ? old.values[unit_random(seed, old.len)]
                                            : unit_random(seed, SIZE_MAX);
    for (size_t i = at + gone * gone * gone; i < old.len && export->len < MOST; i++)
        export->values[export->len++] = old.values[i];
}

TEST(runs_come_back_as_written_whichever_others_are_removed)
{
    struct store *store = unit_store(arena);
    struct export *exports = arena_alloc(arena, (RUNS + 1) * sizeof *exports);
    bool removed[RUNS + 1] = {0};
    uint64_t seed = 1;
    for (uint64_t run = 1; run <= RUNS; run++) {
        SCOPED(arena_free) struct arena briefly = {0};
        exports[run] =
            run % 25 == 1 ? fresh(&seed, 300, run > 50 ? 9 : SIZE_MAX) : exports[run - 1];
        edit(&exports[run], &seed);
        exports[run].len *= run != 48;
        (void)end_run(store, begin_run(&briefly, store, run), &exports[run]);
    }
    for (size_t turn = 0; turn < RUNS; turn++) {
        uint64_t run = turn * 37 % RUNS + 1;
        remove_run(store, run);
        removed[run] = true;
        for (run = 1; run <= RUNS; run++)
            if (!removed[run])
                expect_run(store, run, &exports[run]);
    }
    expect_empty(store);
}

TEST(a_base_that_is_delivered_during_the_read_stays_for_it)
{
    struct store *store = unit_store(arena);
    struct export export = fresh(&(uint64_t){1}, MOST, SIZE_MAX);
    uint64_t whole = end_run(store, begin_run(arena, store, 1), &export);
    struct outbox_writer *writer = begin_run(arena, store, 2);
    remove_run(store, 1);
    export.values[3] = export.values[MOST - 1]; /* which must not draw the walk to the end */
    assert_true(end_run(store, writer, &export) < whole / 10);
    expect_run(store, 2, &export);

    (void)begin_run(arena, store, 3); /* and is killed */
    remove_run(store, 2);
    remove_run(store, 3);
    expect_empty(store);
}

TEST(a_run_that_shares_nothing_lets_its_base_go)
{
    struct store *store = unit_store(arena);
    uint64_t seed = 1;
    struct export first = fresh(&seed, MOST, SIZE_MAX), second = fresh(&seed, MOST, SIZE_MAX);
    (void)end_run(store, begin_run(arena, store, 1), &first);
    uint64_t bytes = end_run(store, begin_run(arena, store, 2), &second);
    remove_run(store, 1);
    assert_int_equal(usage(store), bytes);
    expect_run(store, 2, &second);
}

TEST(a_lost_base_is_damage_to_the_runs_that_share_it_but_not_to_new_ones)
{
    struct store *store = unit_store(arena);
    struct export export = fresh(&(uint64_t){1}, MOST, SIZE_MAX);
    struct err err = {0};
    (void)end_run(store, begin_run(arena, store, 1), &export);
    (void)end_run(store, begin_run(arena, store, 2), &export);
    store_begin(store);
    store_delete(store, key_at(TABLE_RECORDS, "a", 1));
    assert_true(store_commit(store, &err));
    assert_false(
        outbox_next(outbox_read(arena, store, "a", 2, MOST), &(struct outbox_record){0}, &err));
    assert_string_equal(err.code, "state.damaged");

    (void)end_run(store, begin_run(arena, store, 3), &export);
    expect_run(store, 3, &export);
}
