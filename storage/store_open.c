/* Opening the state, making a new one, replacing its key, and copying it for a dry run. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "platform/base/clock.h"
#include "platform/os/file.h"
#include "storage/store_private.h"

enum { FORMAT_VERSION = 1 };

static void close_store(void *handle)
{
    struct store *store = handle;
    mdb_txn_abort(store->txn);
    mdb_env_close(store->env);
    ZSTD_freeCCtx(store->packer);
    ZSTD_freeDCtx(store->unpacker);
    buf_free(&store->packed);
}

static struct store *new_store(struct arena *arena, const char *folder)
{
    struct store *store = arena_own(arena, arena_alloc(arena, sizeof *store), close_store);
    store->folder = folder;
    store->sealing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    store->packer = mem_check(ZSTD_createCCtx());
    /* Fewer and longer matches make records smaller, and quicker to unpack. */
    (void)ZSTD_CCtx_setParameter(store->packer, ZSTD_c_compressionLevel, 1);
    (void)ZSTD_CCtx_setParameter(store->packer, ZSTD_c_minMatch, 7);
    store->unpacker = mem_check(ZSTD_createDCtx());
    return store;
}

static char *scratch_path(struct arena *arena, const char *folder)
{
    return arena_printf(arena, "%s/scratch.%s", folder, crypto_random_hex(arena, 8));
}

static bool open_file(struct store *store, const char *path, unsigned flags, struct err *err)
{
    STORE_GUARD_CHECK(store);
    MDB_txn *txn = NULL;
    return store_check(store, mdb_env_create(&store->env), err) &&
           store_check(store, mdb_env_set_assert(store->env, store_guard_assertion), err) &&
           store_check(store, mdb_env_set_mapsize(store->env, 1 << 20), err) && /* not the file's */
           store_check(store, mdb_env_open(store->env, path, MDB_NOSUBDIR | flags, 0600), err) &&
           store_check(store, mdb_reader_check(store->env, NULL), err) &&
           store_check(store, store_start(store, MDB_RDONLY, &txn), err) &&
           store_check(store, mdb_dbi_open(txn, NULL, 0, &store->dbi), err) &&
           store_check(store, mdb_txn_commit(txn), err);
}

/* The one entry that is not sealed by a data key: the format's version, then the wrapped keys.
 * Inside a transaction. `at` is NULL for an empty state. */
static struct str get_wrapped(struct store *store)
{
    STORE_GUARD_CHECK(store);
    struct key key = key_of(TABLE_KEYRING, "");
    MDB_val name = val_of(key_str(&key)), value = {0};
    MDB_stat stat = {0};
    struct err *err = &store->failure;
    if (!err_none(err) || !store_check(store, mdb_stat(store->txn, store->dbi, &stat), err) ||
        !stat.ms_entries ||
        !store_check(store, mdb_get(store->txn, store->dbi, &name, &value), err))
        return (struct str){0};
    struct str wrapped = str_of_val(value);
    if (str_take_varint(&wrapped) <= FORMAT_VERSION)
        return wrapped;
    err_set(err, ERR_OPERATOR, "state.newer", "a newer Siphon wrote the state in %s",
            store->folder);
    err_set_hint(err, "Install that version again.");
    return (struct str){0};
}

static void put_wrapped(struct store *store, struct str wrapped)
{
    SCOPED(buf_free) struct buf envelope = {0};
    struct key key = key_of(TABLE_KEYRING, "");
    buf_varint(&envelope, FORMAT_VERSION);
    buf_add(&envelope, wrapped);
    store_put_sealed(store, key_str(&key), buf_str(&envelope));
}

/* Returns the store, or NULL on failure. */
static struct store *open_keyring(struct arena *arena, struct store *store, const char *key_file,
                                  bool create, struct err *err)
{
    STORE_GUARD(store);
    SCOPED(buf_free) struct buf made = {0};
    struct err *failure = &store->failure;
    store_begin(store);
    struct str wrapped = get_wrapped(store);
    if (!wrapped.at && create && err_none(failure) && keyring_create(key_file, &made, failure))
        put_wrapped(store, wrapped = buf_str(&made));
    if (wrapped.at && err_none(failure))
        (void)keyring_open(arena, key_file, wrapped, &store->keyring, failure);
    if (!store_commit(store, err))
        return NULL;
    if (!wrapped.at) {
        mdb_env_close(store->env);
        store->env = NULL;
    }
    return store;
}

bool store_lock(struct arena *arena, const char *folder, bool alone, struct err *err)
{
    if (!file_make_folder(folder, 0700))
        return err_system(err, "state.io", "create the state folder", folder);
    if (file_lock_folder(arena, folder, alone, alone ? 2 * CLOCK_SECOND : CLOCK_MINUTE))
        return true;
    if (errno == EACCES)
        return err_system(err, "state.io", "open", folder) ||
               err_hint(err, "Run this with sudo, or as the folder's owner.");
    if (errno != EWOULDBLOCK)
        return err_system(err, "state.io", "lock", folder);
    err_set(err, ERR_RETRY, "state.busy", "another Siphon process is using the state in %s",
            folder);
    return err_hint(err, alone ? "Stop the service, let other commands finish, and try again."
                               : "Wait until it has been restored or compacted.");
}

const char *store_path(struct arena *arena, const char *folder)
{
    return file_join(arena, folder, "state.mdb");
}

/* LMDB waits for the disk neither with its first pages nor with the file's name, so a power loss
 * could leave half a file, or none although runs were stored. */
static bool make_file(const char *folder, const char *path, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    char *draft = scratch_path(&arena, folder);
    struct store *store = new_store(&arena, folder);
    file_doom(&arena, draft);
    return open_file(store, draft, MDB_NOLOCK, err) &&
           store_check(store, mdb_env_sync(store->env, 1), err) &&
           (file_move_if_free(draft, path) || errno == EEXIST ||
            err_system(err, "state.io", "make the state in", folder));
}

struct store *store_open(struct arena *arena, const char *folder, const char *key_file, bool create,
                         struct err *err)
{
    const char *path = store_path(arena, folder);
    if (!create && !file_exists(path))
        return new_store(arena, folder);
    if (!store_lock(arena, folder, false, err) ||
        (!file_exists(path) && !make_file(folder, path, err)))
        return NULL;
    struct store *store = new_store(arena, folder);
    bool opened = open_file(store, path, 0, err);
    return opened ? open_keyring(arena, store, key_file, create, err) : NULL;
}

struct store *store_open_alone(struct arena *arena, const char *path, const char *key_file,
                               struct err *err)
{
    struct store *store = new_store(arena, file_folder(arena, path));
    bool opened = open_file(store, path, MDB_NOLOCK, err);
    return opened ? open_keyring(arena, store, key_file, false, err) : NULL;
}

bool store_rotate(struct store *store, const char *key_file, struct err *err)
{
    SCOPED(buf_free) struct buf rewrapped = {0};
    store_begin(store);
    struct str wrapped = get_wrapped(store);
    if (wrapped.at && keyring_rewrap(key_file, wrapped, &rewrapped, &store->failure))
        put_wrapped(store, buf_str(&rewrapped));
    if (!store_commit(store, err))
        return false;
    store_begin(store);
    if ((wrapped = get_wrapped(store)).at)
        (void)keyring_settle(key_file, wrapped, &store->failure);
    return store_commit(store, err);
}

static void copy_entries(struct store *from, const char *resource, struct store *to)
{
    STORE_GUARD(from);
    MDB_txn *txn = NULL;
    MDB_cursor *cursor = NULL;
    MDB_val key, value;
    struct err *err = &to->failure;
    struct str name = {resource, strlen(resource) + 1};
    int status = store_start(from, MDB_RDONLY, &txn);
    if (status == MDB_SUCCESS)
        status = mdb_cursor_open(txn, from->dbi, &cursor);
    for (size_t pending = 0; status == MDB_SUCCESS && err_none(err);) {
        if ((status = mdb_cursor_get(cursor, &key, &value, MDB_NEXT)) != MDB_SUCCESS)
            break;
        struct str bytes = str_of_val(key);
        if (bytes.at[0] == TABLE_CHECKSUM ||
            (bytes.at[0] != TABLE_SECRET && !str_starts(str_from(bytes, 1), name)))
            continue;
        store_put_sealed(to, bytes, str_of_val(value));
        if ((pending += value.mv_size) > STORE_BATCH_SIZE && store_commit(to, err)) {
            store_begin(to);
            pending = 0;
        }
    }
    (void)(status == MDB_NOTFOUND || store_check(from, status, err));
    mdb_cursor_close(cursor);
    mdb_txn_abort(txn);
}

struct store *store_original(struct store *store)
{
    return store->original ? store->original : store;
}

struct store *store_open_copy(struct arena *arena, struct store *from, const char *resource,
                              struct err *err)
{
    struct store *copy = new_store(arena, from->env ? from->folder : P_tmpdir);
    const char *path = scratch_path(arena, copy->folder);
    copy->original = store_original(from);
    copy->keyring = from->env ? from->keyring : keyring_throwaway(arena);
    bool ok = open_file(copy, path, MDB_NOLOCK | MDB_NOSYNC, err);
    (void)unlink(path);
    if (!ok || !store_audit(from, resource, err))
        return NULL;
    store_begin(copy);
    if (from->env)
        copy_entries(from, resource, copy);
    return store_commit(copy, err) ? copy : NULL;
}
