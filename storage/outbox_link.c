/* Which run is the base of which, and so when a run's records may go.
 *
 * Were each run based on the one before, reading the last would go through them all. Were each
 * based on the first, every change would be stored again with every read. So the base of the run at
 * place N is at N without its lowest bit, as with Subversion's skip-deltas: among N reads, a change
 * is stored, and a record passed on, at most log2(N) times. */
#include "storage/outbox_private.h"

/* The other run is in the key, so that a run with a damaged entry can still be discarded. */
enum relation { BASED_ON, NEEDED_BY, RETIRED };

static struct key relation_key(const char *resource, uint64_t sequence, enum relation relation)
{
    return key_and(key_at(TABLE_LINK, resource, sequence), relation);
}

static bool any_under(struct store *store, struct key prefix)
{
    return store_next(store, prefix, &(struct key){0}, NULL, store_failure(store));
}

static void relate(struct store *store, struct key relation, uint64_t other, uint64_t place)
{
    SCOPED(buf_free) struct buf value = {0};
    buf_varint(&value, place);
    store_put(store, key_and(relation, other), buf_str(&value));
}

bool link_get(struct store *store, const char *resource, uint64_t sequence, struct link *link,
              struct err *err)
{
    SCOPED(buf_free) struct buf value = {0};
    struct key at = {0};
    *link = (struct link){0};
    if (!store_next(store, relation_key(resource, sequence, BASED_ON), &at, &value, err))
        return false;
    *link =
        (struct link){key_last_number(&at), str_take_varint(&(struct str){value.at, value.len})};
    return true;
}

uint64_t link_after(struct store *store, const char *resource, uint64_t sequence, uint64_t previous)
{
    struct err damage = {0}; /* to an earlier run, which must not stop this one */
    struct link link;
    if (previous >= sequence || !any_under(store, key_at(TABLE_RECORDS, resource, previous)))
        return 0;
    (void)link_get(store, resource, previous, &link, &damage);
    uint64_t place = link.place + 1, base = previous;
    while (link.place > (place & (place - 1))) {
        base = link.base;
        (void)link_get(store, resource, base, &link, &damage);
    }
    if (!err_none(&damage))
        return 0;
    relate(store, relation_key(resource, sequence, BASED_ON), base, place);
    relate(store, relation_key(resource, base, NEEDED_BY), sequence, 0);
    return base;
}

/* Returns the run's base if that has left the queue, and nothing else needs it. */
static uint64_t detach(struct store *store, const char *resource, uint64_t sequence)
{
    struct key at = {0};
    bool based = store_next(store, relation_key(resource, sequence, BASED_ON), &at, NULL,
                            store_failure(store));
    store_delete(store, key_at(TABLE_LINK, resource, sequence));
    if (!based)
        return 0;
    uint64_t base = key_last_number(&at);
    struct key needed = relation_key(resource, base, NEEDED_BY);
    store_delete(store, key_and(needed, sequence));
    bool retired = any_under(store, relation_key(resource, base, RETIRED));
    return retired && !any_under(store, needed) ? base : 0;
}

static void erase(struct store *store, const char *resource, uint64_t sequence)
{
    for (; sequence && err_none(store_failure(store));
         sequence = detach(store, resource, sequence)) {
        store_delete(store, key_at(TABLE_RECORDS, resource, sequence));
        usage_set(store, resource, sequence, 0);
    }
}

void link_cut(struct store *store, const char *resource, uint64_t sequence)
{
    erase(store, resource, detach(store, resource, sequence));
    relate(store, relation_key(resource, sequence, BASED_ON), 0, 0);
}

void outbox_remove(struct store *store, const char *resource, uint64_t sequence)
{
    if (any_under(store, relation_key(resource, sequence, NEEDED_BY)))
        relate(store, relation_key(resource, sequence, RETIRED), 0, 0);
    else
        erase(store, resource, sequence);
}
