/* The envelope: data keys, wrapped by the master key. The master key lives in a file of its own
 * and is in memory only while it wraps or unwraps. */
#pragma once

#include "platform/crypto/crypto.h"

struct keyring {
    struct crypto_seal *entries; /* everything in the store */
    struct crypto_seal *secrets; /* stored secrets, inside their entries */
    struct crypto_hmac *digests; /* names that must not be readable in a key */
    const char *state_id;
};

/* A number to stand in a key for a name that must not be readable there. */
uint64_t keyring_digest(const struct keyring *, struct str name);

bool keyring_make_master(const char *key_file, struct err *);

/* Makes new data keys and appends them to `wrapped`. Makes the key file if there is none. */
bool keyring_create(const char *key_file, struct buf *wrapped, struct err *);

/* Freeing the arena wipes the keys. */
bool keyring_open(struct arena *, const char *key_file, struct str wrapped, struct keyring *,
                  struct err *);

/* The master key is replaced in three steps: a new one is written beside the old, the caller stores
 * `rewrapped`, and the new one takes the old one's name. keyring_open works after any of them. Both
 * calls go inside a transaction, as does keyring_open, so that none overtakes another. */
bool keyring_rewrap(const char *key_file, struct str wrapped, struct buf *rewrapped, struct err *);
bool keyring_settle(const char *key_file, struct str wrapped, struct err *);

/* Keys that are stored nowhere, for work that leaves no trace. */
struct keyring keyring_throwaway(struct arena *);
