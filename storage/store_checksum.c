/* A seal shows damage within an entry, but not a damaged page that hides one. So each resource has
 * a checksum: the sum of a digest of each of its entries, kept in the same transactions. */
#include "platform/base/hash.h"
#include "storage/store_private.h"

/* History and rejects are many, and nothing is decided by them. */
static const char tables[] = {TABLE_READING,   TABLE_CHECKPOINT, TABLE_QUEUE,    TABLE_SHAPE,
                              TABLE_RECORDS,   TABLE_USAGE,      TABLE_BASELINE, TABLE_VERSION,
                              TABLE_OVERRIDES, TABLE_DELIVERY,   TABLE_MANIFEST, TABLE_INDEX,
                              TABLE_LINK};

/* A seal starts with its nonce. A large entry has that on a page of its own, left unread. */
static uint64_t digest_of(struct str key, struct str sealed)
{
    enum { SMALL = 1024, START = 8 };
    return hash_bytes(key,
                      sealed.len < SMALL ? hash_bytes(str_take(&sealed, START), 0) : sealed.len);
}

static uint64_t read_checksum(struct store *store, struct key key, struct err *err)
{
    SCOPED(buf_free) struct buf stored = {0};
    (void)store_get(store, key, &stored, err);
    return str_take_u64(&(struct str){buf_text(&stored), stored.len});
}

void store_checksum_flush(struct store *store)
{
    SCOPED(buf_free) struct buf sum = {0};
    if (!store->balance || !err_none(&store->failure))
        return;
    buf_u64(&sum, read_checksum(store, store->checksummed, &store->failure) + store->balance);
    store->balance = 0;
    store_put(store, store->checksummed, buf_str(&sum));
}

void store_checksum(struct store *store, struct str key, struct str sealed, int sign)
{
    if (!memchr(tables, key.at[0], sizeof tables) || strnlen(key.at, key.len) >= KEY_NAME_MOST)
        return;
    uint64_t digest = digest_of(key, sealed);
    struct key checksum = key_of(TABLE_CHECKSUM, key.at + 1);
    if (!str_equal(key_str(&checksum), key_str(&store->checksummed)))
        store_checksum_flush(store);
    store->checksummed = checksum;
    store->balance += sign < 0 ? -digest : digest;
}

/* A look-up takes another way through the tree than a walk does, so both are tried. */
static int add_table(MDB_cursor *cursor, struct key prefix, uint64_t *sum)
{
    MDB_val key = val_of(key_str(&prefix)), value;
    int status = mdb_cursor_get(cursor, &key, &value, MDB_SET_RANGE);
    for (; status == MDB_SUCCESS && str_starts(str_of_val(key), key_str(&prefix));
         status = mdb_cursor_get(cursor, &key, &value, MDB_NEXT))
        if (mdb_get(mdb_cursor_txn(cursor), mdb_cursor_dbi(cursor), &key, &value) == MDB_SUCCESS)
            *sum += digest_of(str_of_val(key), str_of_val(value));
    return status == MDB_NOTFOUND ? MDB_SUCCESS : status;
}

bool store_audit(struct store *store, const char *resource, struct err *err)
{
    STORE_GUARD_CHECK(store);
    MDB_cursor *cursor = NULL;
    struct key checksum = key_of(TABLE_CHECKSUM, resource);
    uint64_t sum = 0;
    if (!store->env || !store_check(store, store_start(store, MDB_RDONLY, &store->txn), err))
        return err_none(err);
    int status = mdb_cursor_open(store->txn, store->dbi, &cursor);
    for (size_t i = 0; i < sizeof tables && status == MDB_SUCCESS; i++)
        status = add_table(cursor, key_of((enum key_table)tables[i], resource), &sum);
    bool even = store_check(store, status, err) && read_checksum(store, checksum, err) == sum;
    mdb_cursor_close(cursor);
    mdb_txn_abort(store->txn);
    store->txn = NULL;
    if (even || !err_none(err))
        return err_none(err);
    err_set(err, ERR_CORRUPT, "state.damaged", "the state in %s has lost entries of %s",
            store->folder, resource);
    return err_hint(err, STORE_DAMAGE_HINT);
}
