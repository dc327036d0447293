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

static bool find_places(struct rescan *look, const struct shape *catalog, const text_list *key)
{
    look->places.len = 0;
    list_each (name, key) {
        const struct field *field = shape_match(catalog, *name);
        if (!field)
            return false;
        *list_add(look->arena, &look->places) = (size_t)(field - catalog->fields.at);
    }
    return key->len > 0;
}

struct rescan *rescan_open(struct arena *arena, const db_column_list *columns,
                           const struct shape *catalog, const text_list *key)
{
    struct rescan *look = arena_alloc(arena, sizeof *look);
    *look = (struct rescan){.arena = arena, .columns = columns};
    if (!find_places(look, catalog, key) && !find_places(look, catalog, &catalog->key))
        return NULL;
    return look;
}

/* `cells` are a whole row, or only its key. A whole row is remembered. */
static bool is_new(struct rescan *look, const struct str *cells, bool whole)
{
    if (!look->filter)
        look->filter = arena_alloc(look->arena, FILTER_BITS / 8);
    uint64_t hash = 0;
    for (size_t i = 0; i < look->places.len; i++)
        hash = hash_bytes(cells[whole ? look->places.at[i] : i], hash);
    bool known = true;
    for (uint64_t probe = 0; probe < PROBES; probe++) {
        uint64_t bit = hash_mix(hash, probe) % FILTER_BITS;
        uint8_t mask = (uint8_t)(1U << bit % 8);
        known &= (look->filter[bit / 8] & mask) != 0;
        if (whole)
            look->filter[bit / 8] |= mask;
    }
    return !known;
}

void rescan_note(struct rescan *look, const struct str *cells)
{
    (void)is_new(look, cells, true);
}

static bool take_key(void *context, const struct str *cells, struct err *err)
{
    struct rescan *look = context;
    look->found |= is_new(look, cells, false);
    return err_none(err);
}

static bool take_row(void *context, const struct str *cells, struct err *err)
{
    struct rescan *look = context;
    return !is_new(look, cells, true) || look->read->row(look->read->context, cells, err);
}

/* The keys alone are cheap to read, and show whether the rows are worth it. */
bool rescan_take(struct rescan *look, struct db *db, const char *from, const struct db_query *read,
                 struct err *err)
{
    text_list selected = {0};
    list_each (place, &look->places)
        texts_add(look->arena, &selected, look->columns->at[*place].select);
    const char *keys = arena_printf(look->arena, "SELECT %s FROM %s",
                                    texts_join(look->arena, &selected, ", "), from);
    look->read = read;
    if (!db->query(db, &(struct db_query){.sql = keys, .row = take_key, .context = look}, err))
        return false;
    return !look->found ||
           db->query(db, &(struct db_query){.sql = read->sql, .row = take_row, .context = look},
                     err);
}
