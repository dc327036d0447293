/* This folder keeps bytes safe on disk, and knows nothing of what a record means. The outbox, the
 * key index, rejects, secrets and JSON documents all rest on the store below, under the keys of
 * key.h. keyring.h has what seals it, upkeep.h its backups, and sorter.h and paged.h spill to disk.
 *
 * The store is one LMDB file in which every value is compressed, then sealed with its key.
 *
 * Writes go between store_begin and store_commit. They report nothing themselves: the first
 * failure is kept, later writes do nothing, and store_commit reports it and changes nothing. Reads
 * see the open transaction if there is one. A transaction blocks every other writer, so nothing
 * inside one waits for the network. */
#pragma once

#include "platform/base/buf.h"
#include "platform/base/mem.h"
#include "storage/key.h"
#include "storage/keyring.h"

struct store;

/* Closes with the arena. Without `create`, a state that does not exist yet reads as empty. */
struct store *store_open(struct arena *, const char *folder, const char *key_file, bool create,
                         struct err *);

/* A copy of the secrets and of one resource's entries, in a file that leaves nothing behind. */
struct store *store_open_copy(struct arena *, struct store *, const char *resource, struct err *);

/* The one that it is a copy of, or else itself: for what must last even after a dry run. */
struct store *store_original(struct store *);

/* Keeps others from replacing the state, or with `alone` from using it, while the arena lives. */
bool store_lock(struct arena *, const char *folder, bool alone, struct err *);

/* Replaces the master key. A kill at any point leaves a state that opens. */
bool store_rotate(struct store *, const char *key_file, struct err *);

const char *store_path(struct arena *, const char *folder);
bool store_exists(const struct store *);
const char *store_folder(const struct store *);
const struct keyring *store_keyring(const struct store *);

/* Replaces `value`, which is left empty when there is no such entry. So it is when one is damaged
 * that only informs, such as history. */
bool store_get(struct store *, struct key, struct buf *value, struct err *);

/* The same in two steps, of which another thread may take the second. Each is false if it cannot,
 * the first also for an entry of more than `most` bytes. */
bool store_get_sealed(struct store *, struct key, size_t most, struct buf *sealed);
bool store_unseal(struct store *, struct key, struct str sealed, struct buf *value);

/* Step `at`, zeroed at first, through the entries under `prefix`. `value` may be NULL. */
bool store_next(struct store *, struct key prefix, struct key *at, struct buf *value, struct err *);
bool store_previous(struct store *, struct key prefix, struct key *at, struct buf *value,
                    struct err *);

void store_begin(struct store *);
void store_put(struct store *, struct key, struct str value);
void store_delete(struct store *, struct key prefix);
bool store_commit(struct store *, struct err *);

/* The transactions between these two reach the disk together, with one wait, or not at all. Others
 * cannot write meanwhile. The second may be called without the first. */
bool store_group_begin(struct store *, struct err *);
bool store_group_commit(struct store *, struct err *);

/* For reads inside a transaction: a failure reported here fails the transaction. */
struct err *store_failure(struct store *);

/* What the entry takes on disk, or 0. Inside a transaction. */
uint64_t store_size(struct store *, struct key);

/* One more than the last number under `prefix`, from 1. Inside a transaction. */
uint64_t store_next_number(struct store *, struct key prefix);

/* Seals an entry into `batch` now, for a short transaction to write later and empty the batch.
 * Another thread may call the first. */
enum { STORE_BATCH_SIZE = 2 << 20 };
void store_batch_add(struct store *, struct buf *batch, struct key, struct str value);
void store_batch_put(struct store *, struct buf *batch);

/* Fails as damage if an entry of the resource has vanished, appeared or become an older one. */
bool store_audit(struct store *, const char *resource, struct err *);

/* Reports damage to the entry at `key`. Returns false. */
bool store_damaged(const struct store *, struct key, struct err *);
