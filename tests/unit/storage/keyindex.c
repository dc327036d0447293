#include "storage/keyindex.h"

#include <stdlib.h>

#include "tests/unit/unit.h"

enum { IDS = 12000 };

/* What the index must hold: a digest for each id, or 0. */
struct twin {
    struct keyindex_entry entries[IDS];
    size_t vanished;
};

static int by_hash(const void *a, const void *b)
{
    uint64_t first = ((const struct keyindex_entry *)a)->hash,
             second = ((const struct keyindex_entry *)b)->hash;
    return (first > second) - (first < second);
}

static bool count_vanished(void *twin, const char *id, struct err *err)
{
    ((struct twin *)twin)->vanished += id[0] == 'i';
    return err_none(err);
}

static size_t count_blocks(struct store *store)
{
    size_t count = 0;
    for (struct key at = {0};
         store_next(store, key_of(TABLE_INDEX, "r"), &at, NULL, &(struct err){0});)
        count++;
    return count;
}

static void update(struct store *store, struct twin *twin, uint64_t generation, size_t share,
                   bool sweeps, uint64_t *seed)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct err err = {0};
    struct keyindex *index =
        keyindex_open(&arena, store,
                      &(struct keyindex_update){"r", generation - 1, generation,
                                                sweeps ? count_vanished : NULL, .context = twin},
                      &err);
    assert_non_null(index);
    size_t live = 0, gone = 0;
    twin->vanished = 0;
    for (struct keyindex_entry *entry = twin->entries, old; entry < twin->entries + IDS; entry++) {
        live += entry->raw != 0;
        if (unit_random(seed, IDS) >= share) {
            gone += sweeps && entry->raw;
            entry->raw = sweeps ? 0 : entry->raw;
            continue;
        }
        assert_true(keyindex_find(index, entry->hash, entry->id, &old, &err));
        assert_int_equal(old.raw, entry->raw);
        entry->raw = generation;
        assert_true(keyindex_put(index, entry, &err));
    }
    assert_true(keyindex_finish(index, &err));
    assert_int_equal(keyindex_count(index), live);
    assert_int_equal(twin->vanished, gone);
}

static void keep(struct store *store, uint64_t generation)
{
    store_begin(store);
    keyindex_keep(store, "r", generation);
    assert_true(store_commit(store, &(struct err){0}));
}

TEST(the_index_follows_a_model_and_shares_untouched_blocks)
{
    struct store *store = unit_store(arena);
    struct twin *twin = arena_alloc(arena, sizeof *twin);
    for (size_t i = 0; i < IDS; i++) {
        const char *id = arena_printf(arena, "id-%020zu", i);
        twin->entries[i] = (struct keyindex_entry){keyindex_hash(id), id};
    }
    qsort(twin->entries, IDS, sizeof *twin->entries, by_hash);

    static const size_t shares[] = {0, 3, 300, IDS / 2, IDS};
    uint64_t seed = 1, generation = 1;
    for (; generation < 40; generation++) {
        update(store, twin, generation, shares[unit_random(&seed, COUNT(shares))],
               unit_random(&seed, 3) == 0, &seed);
        keep(store, generation);
    }
    update(store, twin, generation, IDS, false, &seed);
    keep(store, generation);
    size_t before = count_blocks(store);
    update(store, twin, generation + 1, 2, false, &seed);
    assert_true(before >= 8 && count_blocks(store) <= before + 5);
    keep(store, generation);
    assert_int_equal(count_blocks(store), before);
}
