#include "agent/source/database_query.h"

#include "platform/base/hash.h"

/* The keys are kept in a Bloom filter, so that memory is flat. It never gives a row twice, and
 * overlooks one missed row in 1,500 among a million, and one in five among ten million. */
enum { FILTER_BITS = 1 << 25, PROBES = 3 };

struct rescan {
    struct arena *arena;
    const db_column_list *columns;
    LIST(size_t) places; /* of the key's columns */
    uint8_t *filter;
    const struct db_query *read;
    bool found;
};

static bool find_places(struct rescan *rescan, const struct shape *catalog, const text_list *key)
{
    rescan->places.len = 0;
    list_each (name, key) {
        const struct field *field = shape_match(catalog, *name);
        if (!field)
            return false;
        *list_add(rescan->arena, &rescan->places) = (size_t)(field - catalog->fields.at);
    }
    return key->len > 0;
}

struct rescan *database_rescan_open(struct arena *arena, const db_column_list *columns,
                                    const struct shape *catalog, const text_list *key)
{
    struct rescan *rescan = arena_alloc(arena, sizeof *rescan);
    *rescan = (struct rescan){.arena = arena, .columns = columns};
    if (!find_places(rescan, catalog, key) && !find_places(rescan, catalog, &catalog->key))
        return NULL;
    return rescan;
}

/* `cells` are a whole row, or only its key. A whole row is remembered. */
static bool is_new(struct rescan *rescan, const struct str *cells, bool whole)
{
    if (!rescan->filter)
        rescan->filter = arena_alloc(rescan->arena, FILTER_BITS / 8);
    uint64_t hash = 0;
    for (size_t i = 0; i < rescan->places.len; i++)
        hash = hash_bytes(cells[whole ? rescan->places.at[i] : i], hash);
    bool known = true;
    for (uint64_t probe = 0; probe < PROBES; probe++) {
        uint64_t bit = hash_mix(hash, probe) % FILTER_BITS;
        uint8_t mask = (uint8_t)(1U << bit % 8);
        known &= (rescan->filter[bit / 8] & mask) != 0;
        if (whole)
            rescan->filter[bit / 8] |= mask;
    }
    return !known;
}

void database_rescan_note(struct rescan *rescan, const struct str *cells)
{
    (void)is_new(rescan, cells, true);
}

static bool take_key(void *context, const struct str *cells, struct err *err)
{
    struct rescan *rescan = context;
    rescan->found |= is_new(rescan, cells, false);
    return err_none(err);
}

static bool take_row(void *context, const struct str *cells, struct err *err)
{
    struct rescan *rescan = context;
    return !is_new(rescan, cells, true) || rescan->read->row(rescan->read->context, cells, err);
}

/* The keys alone are cheap to read, and show whether the rows are worth it. */
bool database_rescan_take(struct rescan *rescan, struct db *db, const char *from,
                          const struct db_query *read, struct err *err)
{
    text_list selected = {0};
    list_each (place, &rescan->places)
        texts_add(rescan->arena, &selected, rescan->columns->at[*place].select);
    const char *keys = arena_printf(rescan->arena, "SELECT %s FROM %s",
                                    texts_join(rescan->arena, &selected, ", "), from);
    rescan->read = read;
    return db_each(db, (struct db_query){keys}, take_key, rescan, err) &&
           (!rescan->found || db_each(db, (struct db_query){read->sql}, take_row, rescan, err));
}
