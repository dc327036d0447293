/* Randomness and digests in crypto.c, from the kernel and mbedTLS. What every record passes through
 * is in crypto_seal.c, from OpenSSL. */
#pragma once

#include "platform/base/buf.h"

enum { CRYPTO_KEY_SIZE = 32, CRYPTO_DIGEST_SIZE = 32 };

void crypto_random(void *out, size_t len);
char *crypto_random_hex(struct arena *, size_t count);

/* Zeroes the whole buffer and frees it. */
void crypto_wipe(struct buf *);

/* An empty buffer that is wiped when the arena is freed. */
struct buf *crypto_buffer(struct arena *);

/* Standard base64. Each appends to `out`. */
void crypto_base64(struct str, struct buf *out);
bool crypto_unbase64(struct str text, struct buf *out);

void crypto_sha256(struct str, uint8_t out[CRYPTO_DIGEST_SIZE]);
const char *crypto_sha256_hex(struct arena *, struct str);

/* The same in pieces, and fast enough for every byte of a file. Closes with the arena. */
struct crypto_digest *crypto_digest_open(struct arena *);
void crypto_digest_add(struct crypto_digest *, struct str);
const char *crypto_digest_hex(struct arena *, struct crypto_digest *); /* which ends it */

/* HMAC-SHA-256 under one key. Freeing the arena wipes the key. */
struct crypto_hmac *crypto_hmac_open(struct arena *, struct str key);
void crypto_hmac_add(struct crypto_hmac *, struct str); /* goes before the next input */
void crypto_hmac(struct crypto_hmac *, struct str, uint8_t out[CRYPTO_DIGEST_SIZE]);

/* AES-256-GCM under one key. Freeing the arena wipes the key. */
struct crypto_seal *crypto_seal_open(struct arena *, const void *key);

/* The same, under a random key that is kept nowhere else. */
struct crypto_seal *crypto_seal_throwaway(struct arena *);

/* Appends version, nonce, ciphertext and tag. The version and `label` are authenticated too, so
 * what was sealed under one label does not open under another. */
void crypto_seal(struct crypto_seal *, struct str label, struct str plain, struct buf *out);

/* Replaces `out`. False when the key, the label or any byte is wrong. */
bool crypto_unseal(struct crypto_seal *, struct str label, struct str sealed, struct buf *out);
