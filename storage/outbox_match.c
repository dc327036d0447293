/* Walks a base beside the run that is being read. Where the two differ, a table of fixed size says
 * where in the base to go on. Its hashes only suggest: a match is always compared byte for byte. */
#include "platform/base/hash.h"
#include "storage/outbox_private.h"

enum { LANDMARKS = 1 << 16, LEAP = 16 };

struct landmark {
    uint64_t hash, ordinal;
};

struct matcher {
    struct outbox_reader *reader;
    struct outbox_record next;
    bool ended;
    struct err failure;
    uint64_t ordinal, matched; /* of `next` and of the last match, from 1 */
    uint64_t misses;           /* since that match */
    struct landmark *landmarks;
};

/* A base that cannot be read just ends there, so that damage does not spread to new runs. */
static void advance(struct matcher *matcher)
{
    matcher->ended = !outbox_step(matcher->reader, &matcher->next, &matcher->failure);
    matcher->ordinal++;
}

struct matcher *matcher_open(struct arena *arena, struct store *store, const char *resource,
                             uint64_t base)
{
    struct matcher *matcher = arena_alloc(arena, sizeof *matcher);
    matcher->reader = outbox_read(arena, store, resource, base, 0);
    advance(matcher);
    return matcher;
}

/* The highest hash keeps a slot, which spreads the landmarks evenly over a base of any size. */
static void survey(struct matcher *matcher)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct outbox_reader *base = matcher->reader;
    struct matcher *walk = matcher_open(&arena, base->store, base->resource, base->sequence);
    matcher->landmarks = arena_alloc(base->arena, LANDMARKS * sizeof *matcher->landmarks);
    for (; !walk->ended; advance(walk)) {
        uint64_t hash = hash_bytes(walk->next.record, 0);
        struct landmark *slot = &matcher->landmarks[hash % LANDMARKS];
        if (hash > slot->hash)
            *slot = (struct landmark){hash, walk->ordinal};
    }
}

/* There is no way back, so one record that has moved up must not draw the walk far ahead. The
 * longer nothing has matched, the further it may leap. */
static void catch_up(struct matcher *matcher, struct str record)
{
    if (!matcher->landmarks)
        survey(matcher);
    uint64_t hash = hash_bytes(record, 0);
    const struct landmark *slot = &matcher->landmarks[hash % LANDMARKS];
    if (slot->hash != hash || slot->ordinal > matcher->ordinal + LEAP * (matcher->misses + 1))
        return;
    while (!matcher->ended && matcher->ordinal < slot->ordinal)
        advance(matcher);
}

static bool is_next(const struct matcher *matcher, struct str record)
{
    return !matcher->ended && str_equal(matcher->next.record, record);
}

bool matcher_find(struct matcher *matcher, struct str record, struct match *match)
{
    if (!matcher->ended && !is_next(matcher, record))
        catch_up(matcher, record);
    if (!is_next(matcher, record)) {
        matcher->misses++;
        return false;
    }
    *match = (struct match){matcher->ordinal - matcher->matched - 1, matcher->next.line};
    matcher->matched = matcher->ordinal;
    matcher->misses = 0;
    advance(matcher);
    return true;
}
