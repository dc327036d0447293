/* What the files of the store share. */
#pragma once

#include <pthread.h>

#include <lmdb.h>
#include <zstd.h>

#include "storage/store.h"

#define STORE_DAMAGE_HINT                                                                          \
    "Run `siphon state restore DIR`, or move state.mdb away to reload from the sources."

struct store {
    const char *folder;
    struct store *original; /* of a copy */
    MDB_env *env;           /* NULL when there is no state */
    MDB_dbi dbi;
    MDB_txn *txn, *group; /* the open one, and the one around it */
    struct err failure;
    struct keyring keyring;
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
    struct buf packed;

    /* Guards those three and the keyring's `entries`. A copy has its original's keys, and takes its
     * lock. */
    pthread_mutex_t sealing;
    struct key checksummed; /* the checksum that the transaction has yet to change by `balance` */
    uint64_t balance;
};

/* Whether an LMDB status is success. */
bool store_check(const struct store *, int status, struct err *);

/* A file that no other process is using. NULL on failure. */
struct store *store_open_alone(struct arena *, const char *path, const char *key_file,
                               struct err *);

/* mdb_txn_begin, in a map that has room. */
int store_start(struct store *, unsigned flags, MDB_txn **);
void store_put_sealed(struct store *, struct str key, struct str sealed);

/* store_checksum.c. Inside a transaction: counts an entry in or out, and writes down the count. */
void store_checksum(struct store *, struct str key, struct str sealed, int sign);
void store_checksum_flush(struct store *);

/* LMDB trusts its pages, and can crash on a damaged one. While a guard is in scope, a crash is
 * reported. It is put down to damage only on evidence, or in code that is just `checking` pages. */
struct store_guard {
    const char *folder;
    bool checking;
};

#define STORE_GUARD_AS(store, checking)                                                            \
    SCOPED(store_unguard)                                                                          \
    __attribute__((unused)) struct store_guard guarded = store_guard((store)->folder, checking)
#define STORE_GUARD(store) STORE_GUARD_AS(store, false)
#define STORE_GUARD_CHECK(store) STORE_GUARD_AS(store, true)

struct store_guard store_guard(const char *folder, bool checking);
void store_unguard(const struct store_guard *outer);
MDB_assert_func store_guard_assertion;

static inline MDB_val val_of(struct str bytes)
{
    return (MDB_val){bytes.len, (void *)bytes.at};
}

static inline struct str str_of_val(MDB_val val)
{
    return (struct str){val.mv_data, val.mv_size};
}
