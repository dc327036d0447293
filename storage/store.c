#include <errno.h>

#include "platform/base/log.h"
#include "platform/os/file.h"
#include "storage/store_private.h"

/* The map is kept this far ahead of the data, which is more than any one transaction adds. */
#define HEADROOM ((size_t)64 << 20)

/* No record is kept in these, so damage to one must not stop a delivery. */
static const char expendable[] = {TABLE_EVENT,      TABLE_HEALTH,    TABLE_HISTORY,  TABLE_SAMPLE,
                                  TABLE_USAGE,      TABLE_USAGE_SUM, TABLE_WARNINGS, TABLE_PROFILE,
                                  TABLE_RUN_SAMPLE, TABLE_ALERTS,    TABLE_CHANGE,   TABLE_FOUND};

/* LMDB reports a short write, which is how a full disk shows first, as EIO. After a commit's last
 * write has failed it panics, although the file is whole. It can hide a failed allocation. */
static int cause_of(const struct store *store, int status)
{
    enum { NEARLY_FULL = 4 << 20 };
    if (status != EIO && status != MDB_PANIC)
        return status == MDB_BAD_TXN ? ENOMEM : status;
    return file_free_space(store->folder) < NEARLY_FULL ? ENOSPC : EIO;
}

bool store_check(const struct store *store, int status, struct err *err)
{
    if (status == MDB_SUCCESS)
        return true;
    int cause = errno = cause_of(store, status);
    if (cause > 0) {
        (void)err_system(err, "state.io", "use the state in", store->folder);
        if (cause == EIO)
            err_set_hint(err, "Nothing is lost. See the kernel's log for a failing device, and "
                              "check for a quota or a limit on the size of files.");
        if (cause == EFBIG || cause == EINVAL || cause == ENOMEM) /* a damaged page number? */
            err_set_hint(err, "If this goes on, with no limit on memory or the size of "
                              "files, the state is damaged. " STORE_DAMAGE_HINT);
        return false;
    }
    err_set(err, ERR_CORRUPT, "state.damaged", "the state in %s is damaged: %s", store->folder,
            mdb_strerror(status));
    return err_hint(err, STORE_DAMAGE_HINT);
}

bool store_damaged(const struct store *store, struct key key, struct err *err)
{
    err_set(err, ERR_CORRUPT, "state.damaged", "the state in %s is damaged (entry %c %.*s)",
            store->folder, key.bytes[0], KEY_NAME_MOST, key_name(&key));
    bool of_run = key.bytes[0] == TABLE_RECORDS || key.bytes[0] == TABLE_LINK ||
                  key.bytes[0] == TABLE_SHAPE || key.bytes[0] == TABLE_QUEUE;
    return err_hint(err, "%s" STORE_DAMAGE_HINT,
                    of_run ? "`siphon sync` discards that run, and reads it again. If that fails: "
                           : "");
}

/* The size that the map must grow to, or 0 if it has room. */
static size_t size_wanted(MDB_env *env)
{
    MDB_envinfo info;
    MDB_stat stat;
    if (mdb_env_info(env, &info) != MDB_SUCCESS || mdb_env_stat(env, &stat) != MDB_SUCCESS)
        return 0;
    size_t used = (info.me_last_pgno + 1) * stat.ms_psize;
    return used + HEADROOM > info.me_mapsize ? used + HEADROOM + HEADROOM / 2 : 0;
}

int store_start(struct store *store, unsigned flags, MDB_txn **txn)
{
    if (store->group)
        return mdb_txn_begin(store->env, store->group, 0, txn);
    for (;;) {
        int status = mdb_txn_begin(store->env, NULL, flags, txn);
        if (status == MDB_SUCCESS && !(flags & MDB_RDONLY) && size_wanted(store->env))
            mdb_txn_abort(*txn);
        else if (status != MDB_MAP_RESIZED)
            return status;
        *txn = NULL;
        status = mdb_env_set_mapsize(store->env, size_wanted(store->env));
        if (status != MDB_SUCCESS)
            return status;
    }
}

static void seal(struct store *store, struct key key, struct str value, struct buf *out)
{
    size_t bound = ZSTD_compressBound(value.len);
    (void)pthread_mutex_lock(&store_original(store)->sealing);
    store->packed.len = 0;
    store->packed.len =
        ZSTD_compress2(store->packer, buf_room(&store->packed, bound), bound, value.at, value.len);
    mem_check(ZSTD_isError(store->packed.len) ? NULL : store);
    crypto_seal(store->keyring.entries, key_str(&key), buf_str(&store->packed), out);
    (void)pthread_mutex_unlock(&store_original(store)->sealing);
}

static bool unpack(struct store *store, struct buf *value)
{
    const struct buf *packed = &store->packed;
    size_t size = ZSTD_getFrameContentSize(packed->at, packed->len);
    value->len = 0;
    if (size >= ZSTD_CONTENTSIZE_ERROR ||
        ZSTD_decompressDCtx(store->unpacker, buf_room(value, size), size, packed->at,
                            packed->len) != size)
        return false;
    value->len = size;
    return true;
}

bool store_unseal(struct store *store, struct key key, struct str sealed, struct buf *value)
{
    (void)pthread_mutex_lock(&store_original(store)->sealing);
    bool whole = crypto_unseal(store->keyring.entries, key_str(&key), sealed, &store->packed) &&
                 unpack(store, value);
    (void)pthread_mutex_unlock(&store_original(store)->sealing);
    return whole;
}

static bool unseal(struct store *store, struct key key, struct str sealed, struct buf *value,
                   struct err *err)
{
    const bool whole = store_unseal(store, key, sealed, value);
    if (whole || !memchr(expendable, key.bytes[0], sizeof expendable))
        return whole || store_damaged(store, key, err);
    log_warning("a damaged entry of the state is passed over. Run `siphon state verify`");
    value->len = 0;
    return true;
}

enum direction { EXACTLY, AFTER, BEFORE };

/* A damaged key can be out of order, and would then lead a walk round in circles. */
static int move(MDB_cursor *cursor, enum direction direction, MDB_val *key, MDB_val *value)
{
    MDB_val from = *key;
    int status =
        mdb_cursor_get(cursor, key, value, direction == EXACTLY ? MDB_SET_KEY : MDB_SET_RANGE);
    if (direction == BEFORE && (status == MDB_SUCCESS || status == MDB_NOTFOUND))
        status = mdb_cursor_get(cursor, key, value, status == MDB_SUCCESS ? MDB_PREV : MDB_LAST);
    if (direction == AFTER && status == MDB_SUCCESS &&
        str_equal(str_of_val(*key), str_of_val(from)))
        status = mdb_cursor_get(cursor, key, value, MDB_NEXT);
    if (status != MDB_SUCCESS || direction == EXACTLY)
        return status;
    int order = mdb_cmp(mdb_cursor_txn(cursor), mdb_cursor_dbi(cursor), key, &from);
    return (direction == AFTER ? order > 0 : order < 0) ? MDB_SUCCESS : MDB_CORRUPTED;
}

/* Moves `at` to an entry under `prefix` and says whether there is one. */
static bool seek(struct store *store, struct key prefix, struct key *at, enum direction direction,
                 struct buf *value, struct err *err)
{
    STORE_GUARD(store);
    MDB_txn *const open = store->txn ? store->txn : store->group, *txn = open;
    if (!store->env || (!txn && !store_check(store, store_start(store, MDB_RDONLY, &txn), err)))
        return false;
    MDB_cursor *cursor = NULL;
    MDB_val key = val_of(key_str(at)), sealed = {0};
    int status = mdb_cursor_open(txn, store->dbi, &cursor);
    if (status == MDB_SUCCESS)
        status = move(cursor, direction, &key, &sealed);
    bool found = status != MDB_NOTFOUND && store_check(store, status, err) &&
                 str_starts(str_of_val(key), key_str(&prefix)) &&
                 (key.mv_size <= sizeof at->bytes || store_damaged(store, prefix, err));
    if (found) {
        memmove(at->bytes, key.mv_data, key.mv_size);
        at->len = key.mv_size;
        found = !value || unseal(store, *at, str_of_val(sealed), value, err);
    }
    mdb_cursor_close(cursor);
    if (txn != open)
        mdb_txn_abort(txn);
    return found;
}

bool store_get(struct store *store, struct key key, struct buf *value, struct err *err)
{
    value->len = 0;
    return seek(store, key, &key, EXACTLY, value, err) || err_none(err);
}

bool store_get_sealed(struct store *store, struct key key, size_t most, struct buf *sealed)
{
    STORE_GUARD(store);
    MDB_txn *txn = NULL;
    MDB_val name = val_of(key_str(&key)), value;
    const bool found =
        !store->txn && !store->group && store_start(store, MDB_RDONLY, &txn) == MDB_SUCCESS &&
        mdb_get(txn, store->dbi, &name, &value) == MDB_SUCCESS && value.mv_size <= most;
    sealed->len = 0;
    if (found)
        buf_add(sealed, str_of_val(value));
    mdb_txn_abort(txn);
    return found;
}

bool store_next(struct store *store, struct key prefix, struct key *at, struct buf *value,
                struct err *err)
{
    if (!at->len)
        *at = prefix;
    return seek(store, prefix, at, AFTER, value, err);
}

bool store_previous(struct store *store, struct key prefix, struct key *at, struct buf *value,
                    struct err *err)
{
    if (!at->len)
        *at = key_and(prefix, UINT64_MAX);
    return seek(store, prefix, at, BEFORE, value, err);
}

void store_begin(struct store *store)
{
    STORE_GUARD(store);
    store->failure = (struct err){0};
    store->balance = 0;
    (void)store_check(store, store->env ? store_start(store, 0, &store->txn) : ENOENT,
                      &store->failure);
}

struct err *store_failure(struct store *store)
{
    return &store->failure;
}

/* Counts out the entry that is about to be replaced or deleted, and says whether there is one. */
static bool retire(struct store *store, struct str key)
{
    MDB_val name = val_of(key), old;
    int status = mdb_get(store->txn, store->dbi, &name, &old);
    if (status == MDB_NOTFOUND || !store_check(store, status, &store->failure))
        return false;
    store_checksum(store, key, str_of_val(old), -1);
    return true;
}

void store_put_sealed(struct store *store, struct str key, struct str sealed)
{
    STORE_GUARD(store);
    MDB_val name = val_of(key), value = val_of(sealed);
    struct err *failure = &store->failure;
    if (!err_none(failure))
        return;
    (void)retire(store, key);
    store_checksum(store, key, sealed, 1);
    if (err_none(failure))
        (void)store_check(store, mdb_put(store->txn, store->dbi, &name, &value, 0), failure);
}

void store_put(struct store *store, struct key key, struct str value)
{
    SCOPED(buf_free) struct buf sealed = {0};
    if (err_none(&store->failure))
        seal(store, key, value, &sealed);
    store_put_sealed(store, key_str(&key), buf_str(&sealed));
}

void store_delete(struct store *store, struct key prefix)
{
    STORE_GUARD(store);
    struct err *failure = &store->failure;
    struct key at = prefix;
    do {
        MDB_val name = val_of(key_str(&at));
        if (err_none(failure) && retire(store, key_str(&at)))
            (void)store_check(store, mdb_del(store->txn, store->dbi, &name, NULL), failure);
    } while (err_none(failure) && store_next(store, prefix, &at, NULL, failure));
}

bool store_commit(struct store *store, struct err *err)
{
    STORE_GUARD(store);
    store_checksum_flush(store);
    MDB_txn *txn = store->txn;
    store->txn = NULL;
    if (err_none(&store->failure))
        return store_check(store, mdb_txn_commit(txn), err);
    mdb_txn_abort(txn);
    memmove(err, &store->failure, sizeof *err);
    return false;
}

bool store_group_begin(struct store *store, struct err *err)
{
    STORE_GUARD(store);
    return store->group || store_check(store, store_start(store, 0, &store->group), err);
}

bool store_group_commit(struct store *store, struct err *err)
{
    STORE_GUARD(store);
    MDB_txn *group = store->group;
    store->group = NULL;
    return !group || store_check(store, mdb_txn_commit(group), err);
}

uint64_t store_size(struct store *store, struct key key)
{
    STORE_GUARD(store);
    MDB_val name = val_of(key_str(&key)), value;
    return err_none(&store->failure) &&
                   mdb_get(store->txn, store->dbi, &name, &value) == MDB_SUCCESS
               ? value.mv_size
               : 0;
}

uint64_t store_next_number(struct store *store, struct key prefix)
{
    struct key last = {0};
    bool any = store_previous(store, prefix, &last, NULL, &store->failure);
    return any ? key_last_number(&last) + 1 : 1;
}

void store_batch_add(struct store *store, struct buf *batch, struct key key, struct str value)
{
    buf_sized(batch, key_str(&key));
    size_t length_at = batch->len;
    buf_u64(batch, 0);
    seal(store, key, value, batch);
    uint64_t length = htobe64(batch->len - length_at - sizeof length);
    memcpy(batch->at + length_at, &length, sizeof length);
}

void store_batch_put(struct store *store, struct buf *batch)
{
    for (struct str rest = buf_str(batch); rest.len;) {
        struct str key = str_take_sized(&rest);
        store_put_sealed(store, key, str_take(&rest, str_take_u64(&rest)));
    }
    batch->len = 0;
}

bool store_exists(const struct store *store)
{
    return store->env != NULL;
}

const char *store_folder(const struct store *store)
{
    return store->folder;
}

const struct keyring *store_keyring(const struct store *store)
{
    return &store->keyring;
}
