/* Sealing is OpenSSL's, which the database clients need anyway. Its GCM is ten times as fast as
 * that of mbedTLS, and every record passes through it three times. */
#include <limits.h>
#include <stdlib.h>

#include <openssl/evp.h>

#include "platform/crypto/crypto.h"

enum { SEAL_VERSION = 1, NONCE_SIZE = 12, TAG_SIZE = 16, HEAD_SIZE = 1 + NONCE_SIZE };

struct crypto_seal {
    EVP_CIPHER_CTX *gcm;
};

static void *reallocate(void *block, size_t size, const char *file, int line)
{
    (void)file, (void)line;
    return mem_check(realloc(block, size ? size : 1));
}

static void *allocate(size_t size, const char *file, int line)
{
    return reallocate(NULL, size, file, line);
}

/* OpenSSL crashes if an allocation fails while it starts. It takes these only before its first. */
__attribute__((constructor(101))) static void never_fail(void)
{
    (void)CRYPTO_set_mem_functions(allocate, reallocate, NULL);
}

/* With the arguments given here, no call has a reason to fail. */
static void must(int status)
{
    if (status != 1)
        abort();
}

/* Its own, which the host's settings for OpenSSL do not reach. */
static OSSL_LIB_CTX *library(void)
{
    static OSSL_LIB_CTX *context;
    return context ? context : (context = OSSL_LIB_CTX_new());
}

static const EVP_CIPHER *cipher(void)
{
    static const EVP_CIPHER *aes;
    return aes ? aes : (aes = EVP_CIPHER_fetch(library(), "AES-256-GCM", NULL));
}

static void close_digest(void *digest)
{
    EVP_MD_CTX_free(digest);
}

struct crypto_digest *crypto_digest_open(struct arena *arena)
{
    EVP_MD_CTX *digest = arena_own(arena, EVP_MD_CTX_new(), close_digest);
    EVP_MD *sha256 = EVP_MD_fetch(library(), "SHA256", NULL);
    must(EVP_DigestInit_ex(digest, sha256, NULL));
    EVP_MD_free(sha256);
    return (struct crypto_digest *)digest;
}

void crypto_digest_add(struct crypto_digest *digest, struct str bytes)
{
    must(EVP_DigestUpdate((EVP_MD_CTX *)digest, bytes.at, bytes.len));
}

const char *crypto_digest_hex(struct arena *arena, struct crypto_digest *digest)
{
    SCOPED(buf_free) struct buf hex = {0};
    uint8_t bytes[CRYPTO_DIGEST_SIZE];
    must(EVP_DigestFinal_ex((EVP_MD_CTX *)digest, bytes, NULL));
    buf_hex(&hex, bytes, sizeof bytes);
    return arena_text(arena, buf_str(&hex));
}

static void close_gcm(void *gcm)
{
    EVP_CIPHER_CTX_free(gcm);
}

struct crypto_seal *crypto_seal_open(struct arena *arena, const void *key)
{
    struct crypto_seal *seal = arena_alloc(arena, sizeof *seal);
    seal->gcm = arena_own(arena, EVP_CIPHER_CTX_new(), close_gcm);
    must(EVP_CipherInit_ex(seal->gcm, cipher(), NULL, key, NULL, 1));
    return seal;
}

struct crypto_seal *crypto_seal_throwaway(struct arena *arena)
{
    SCOPED(crypto_wipe) struct buf key = {0};
    crypto_random(buf_room(&key, CRYPTO_KEY_SIZE), CRYPTO_KEY_SIZE);
    return crypto_seal_open(arena, key.at);
}

/* Without `out`, the bytes are only authenticated. */
static void feed(EVP_CIPHER_CTX *gcm, struct str bytes, uint8_t *out)
{
    must(EVP_CipherUpdate(gcm, out, &(int){0}, (const uint8_t *)bytes.at, (int)bytes.len));
}

static void run(EVP_CIPHER_CTX *gcm, bool seals, const uint8_t *head, struct str label,
                struct str input, uint8_t *out)
{
    must(EVP_CipherInit_ex(gcm, NULL, NULL, NULL, head + 1, seals));
    feed(gcm, (struct str){(const char *)head, 1}, NULL);
    feed(gcm, label, NULL);
    feed(gcm, input, out);
}

void crypto_seal(struct crypto_seal *seal, struct str label, struct str plain, struct buf *out)
{
    uint8_t *head = (uint8_t *)buf_room(out, HEAD_SIZE + plain.len + TAG_SIZE);
    uint8_t *tag = head + HEAD_SIZE + plain.len;
    head[0] = SEAL_VERSION;
    crypto_random(head + 1, NONCE_SIZE);
    run(seal->gcm, true, head, label, plain, head + HEAD_SIZE);
    must(EVP_CipherFinal_ex(seal->gcm, tag, &(int){0}));
    must(EVP_CIPHER_CTX_ctrl(seal->gcm, EVP_CTRL_GCM_GET_TAG, TAG_SIZE, tag));
    out->len += HEAD_SIZE + plain.len + TAG_SIZE;
}

bool crypto_unseal(struct crypto_seal *seal, struct str label, struct str sealed, struct buf *out)
{
    out->len = 0;
    if (sealed.len < HEAD_SIZE + TAG_SIZE || sealed.len > INT_MAX || sealed.at[0] != SEAL_VERSION)
        return false;
    const uint8_t *head = (const uint8_t *)str_take(&sealed, HEAD_SIZE).at;
    struct str text = str_take(&sealed, sealed.len - TAG_SIZE);
    uint8_t *plain = (uint8_t *)buf_room(out, text.len);
    run(seal->gcm, false, head, label, text, plain);
    must(EVP_CIPHER_CTX_ctrl(seal->gcm, EVP_CTRL_GCM_SET_TAG, TAG_SIZE, (void *)sealed.at));
    if (EVP_CipherFinal_ex(seal->gcm, plain + text.len, &(int){0}) != 1)
        return false;
    out->len = text.len;
    return true;
}
