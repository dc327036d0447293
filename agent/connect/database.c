#include "agent/connect/database.h"

#include "agent/connect/connect.h"
#include "platform/base/hash.h"
#include "platform/net/kerberos.h"

void option_database(struct loader *loader, const struct option *option, const struct node *node,
                     void *to)
{
    struct database *database = to;
    database->server = option->detail;
    option_dsn(loader, option, node, &database->dsn);
}

/* A source's and a destination's, and room for resources that differ in theirs. */
static struct pool {
    struct spare {
        struct arena arena;
        struct db *db;
        uint64_t terms;
        bool lent;
    } spares[4];
} * pool;

static void discard(struct spare *spare)
{
    arena_free(&spare->arena);
    *spare = (struct spare){0};
}

static void close_pool(void *given)
{
    (void)given;
    for (size_t i = 0; i < COUNT(pool->spares); i++)
        discard(&pool->spares[i]);
    pool = NULL;
}

void database_reuse(struct arena *arena)
{
    pool = arena_own(arena, arena_alloc(arena, sizeof *pool), close_pool);
}

static void give_back(void *given)
{
    struct spare *spare = given;
    spare->lent = false;
    if (!spare->db || !spare->db->reset(spare->db))
        discard(spare);
}

/* One with these terms, or else a place for it. NULL if all are lent. The server may have closed
 * one while it lay idle. */
static struct spare *find_spare(uint64_t terms)
{
    struct spare *place = NULL;
    for (struct spare *spare = pool->spares; spare < pool->spares + COUNT(pool->spares); spare++) {
        bool fits = spare->db && spare->terms == terms;
        if (!spare->lent && fits && spare->db->reset(spare->db))
            return spare;
        if (!spare->lent && fits)
            discard(spare);
        if (!spare->lent && (!place || place->db))
            place = spare;
    }
    if (place)
        discard(place);
    return place;
}

const char *database_credentials(struct arena *arena, const struct database *database,
                                 struct store *store, struct err *err)
{
    const char *dsn = secret_text(arena, store, &database->dsn, err);
    return dsn && (!database->keytab || kerberos_log_in(arena, database->keytab, err)) ? dsn : NULL;
}

struct db *database_open(struct arena *arena, const struct database *database, struct store *store,
                         int64_t timeout, struct err *err)
{
    SCOPED(arena_free) struct arena secret = {0};
    const char *dsn = database_credentials(&secret, database, store, err);
    if (!dsn)
        return NULL;
    const uint64_t terms =
        hash_bytes(str_of(dsn), hash_bytes(str_of(database->keytab),
                                           (uint64_t)timeout + (uintptr_t)database->server));
    struct spare *spare = pool ? find_spare(terms) : NULL;
    if (!spare)
        return database->server->open(arena, dsn, timeout, err);
    if (!spare->db)
        spare->db = database->server->open(&spare->arena, dsn, timeout, err);
    spare->terms = terms;
    spare->lent = true;
    return ((struct spare *)arena_own(arena, spare, give_back))->db;
}
