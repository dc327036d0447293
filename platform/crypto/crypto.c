#include "platform/crypto/crypto.h"

#include <stdlib.h>

#include <mbedtls/base64.h>
#include <mbedtls/md.h>
#include <mbedtls/platform_util.h>

struct crypto_hmac {
    mbedtls_md_context_t md;
};

/* With the arguments given here, mbedTLS fails only when it cannot allocate. */
static void must(int status)
{
    if (status != 0)
        mem_check(NULL);
}

static const uint8_t *bytes(struct str s)
{
    return (const uint8_t *)s.at;
}

void crypto_random(void *out, size_t len)
{
    arc4random_buf(out, len);
}

char *crypto_random_hex(struct arena *arena, size_t count)
{
    SCOPED(buf_free) struct buf hex = {0};
    void *random = arena_alloc(arena, count);
    crypto_random(random, count);
    buf_hex(&hex, random, count);
    return arena_text(arena, buf_str(&hex));
}

void crypto_wipe(struct buf *buf)
{
    if (buf->at)
        mbedtls_platform_zeroize(buf->at, buf->cap);
    buf_free(buf);
}

static void close_buffer(void *buf)
{
    crypto_wipe(buf);
}

struct buf *crypto_buffer(struct arena *arena)
{
    return arena_own(arena, arena_alloc(arena, sizeof(struct buf)), close_buffer);
}

void crypto_base64(struct str input, struct buf *out)
{
    size_t room = input.len / 3 * 4 + 5, len = 0;
    must(
        mbedtls_base64_encode((uint8_t *)buf_room(out, room), room, &len, bytes(input), input.len));
    out->len += len;
}

bool crypto_unbase64(struct str text, struct buf *out)
{
    size_t len = 0;
    if (text.len % 4 || mbedtls_base64_decode((uint8_t *)buf_room(out, text.len), text.len, &len,
                                              bytes(text), text.len) != 0)
        return false;
    out->len += len;
    return true;
}

void crypto_sha256(struct str input, uint8_t out[CRYPTO_DIGEST_SIZE])
{
    must(mbedtls_md(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), bytes(input), input.len, out));
}

const char *crypto_sha256_hex(struct arena *arena, struct str input)
{
    SCOPED(buf_free) struct buf hex = {0};
    uint8_t digest[CRYPTO_DIGEST_SIZE];
    crypto_sha256(input, digest);
    buf_hex(&hex, digest, sizeof digest);
    return arena_text(arena, buf_str(&hex));
}

static void close_hmac(void *hmac)
{
    mbedtls_md_free(&((struct crypto_hmac *)hmac)->md);
}

struct crypto_hmac *crypto_hmac_open(struct arena *arena, struct str key)
{
    struct crypto_hmac *hmac = arena_alloc(arena, sizeof *hmac);
    mbedtls_md_init(&hmac->md);
    must(mbedtls_md_setup(&hmac->md, mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), 1));
    must(mbedtls_md_hmac_starts(&hmac->md, bytes(key), key.len));
    return arena_own(arena, hmac, close_hmac);
}

void crypto_hmac_add(struct crypto_hmac *hmac, struct str input)
{
    must(mbedtls_md_hmac_update(&hmac->md, bytes(input), input.len));
}

void crypto_hmac(struct crypto_hmac *hmac, struct str input, uint8_t out[CRYPTO_DIGEST_SIZE])
{
    crypto_hmac_add(hmac, input);
    must(mbedtls_md_hmac_finish(&hmac->md, out));
    must(mbedtls_md_hmac_reset(&hmac->md));
}
