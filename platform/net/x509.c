#include "platform/net/x509_private.h"

#include <stdlib.h>
#include <time.h>

#include <mbedtls/oid.h>
#include <mbedtls/pem.h>

#include "platform/base/clock.h"
#include "platform/base/text.h"
#include "platform/crypto/crypto.h"
#include "platform/os/file.h"

/* Arguments that only version 3 takes. */
#if MBEDTLS_VERSION_MAJOR >= 3
#define IN_3(...) , __VA_ARGS__
#else
#define IN_3(...)
#endif

enum { NAME_MOST = 200 };

const char *x509_host_file(void)
{
    static const char *const files[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    const char *found = getenv("SSL_CERT_FILE");
    for (size_t i = 0; !found && i < COUNT(files); i++)
        found = file_exists(files[i]) ? files[i] : NULL;
    return found ? found : files[0];
}

int x509_random(void *unused, unsigned char *out, size_t len)
{
    (void)unused;
    crypto_random(out, len);
    return 0;
}

static void close_key(void *key)
{
    mbedtls_pk_free(key);
}

static void close_chain(void *chain)
{
    mbedtls_x509_crt_free(chain);
}

static void close_request(void *request)
{
    mbedtls_x509_csr_free(request);
}

/* With its NUL, which is how mbedTLS tells PEM from DER. */
#define PEM(text) (const uint8_t *)(text), strlen(text) + 1

mbedtls_pk_context *x509_parse_key(struct arena *arena, const char *text)
{
    mbedtls_pk_context *key = arena_own(arena, arena_alloc(arena, sizeof *key), close_key);
    return mbedtls_pk_parse_key(key, PEM(text), NULL, 0 IN_3(x509_random, NULL)) ? NULL : key;
}

mbedtls_x509_crt *x509_parse_chain(struct arena *arena, const char *text)
{
    mbedtls_x509_crt *chain = arena_own(arena, arena_alloc(arena, sizeof *chain), close_chain);
    return mbedtls_x509_crt_parse(chain, PEM(text)) ? NULL : chain;
}

mbedtls_x509_csr *x509_parse_request(struct arena *arena, const char *text)
{
    mbedtls_x509_csr *csr = arena_own(arena, arena_alloc(arena, sizeof *csr), close_request);
    return mbedtls_x509_csr_parse(csr, PEM(text)) ? NULL : csr;
}

const char *x509_new_key(struct arena *arena)
{
    mbedtls_pk_context *key = arena_own(arena, arena_alloc(arena, sizeof *key), close_key);
    char *text = buf_room(crypto_buffer(arena), X509_PEM_MOST);
    bool failed =
        mbedtls_pk_setup(key, mbedtls_pk_info_from_type(MBEDTLS_PK_ECKEY)) ||
        mbedtls_ecp_gen_key(MBEDTLS_ECP_DP_SECP256R1, mbedtls_pk_ec(*key), x509_random, NULL) ||
        mbedtls_pk_write_key_pem(key, (uint8_t *)text, X509_PEM_MOST);
    return mem_check(failed ? NULL : text);
}

const char *x509_request(struct arena *arena, const char *key, const char *name)
{
    char *text = arena_alloc(arena, X509_PEM_MOST);
    mbedtls_x509write_csr csr;
    mbedtls_x509write_csr_init(&csr);
    mbedtls_x509write_csr_set_md_alg(&csr, MBEDTLS_MD_SHA256);
    mbedtls_x509write_csr_set_key(&csr, mem_check(x509_parse_key(arena, key)));
    bool failed =
        mbedtls_x509write_csr_set_subject_name(&csr, arena_printf(arena, "CN=%s", name)) ||
        mbedtls_x509write_csr_pem(&csr, (uint8_t *)text, X509_PEM_MOST, x509_random, NULL);
    mbedtls_x509write_csr_free(&csr);
    return mem_check(failed ? NULL : text);
}

static struct str str_of_der(const mbedtls_x509_buf *der)
{
    return (struct str){(const char *)der->p, der->len};
}

static const char *common_name(struct arena *arena, const mbedtls_x509_name *part)
{
    while (part && !str_equal(str_of_der(&part->oid), STR(MBEDTLS_OID_AT_CN)))
        part = part->next;
    struct str name = part ? str_of_der(&part->val) : STR("");
    const char *safe = text_safe(arena, name);
    return name.len <= NAME_MOST && str_equal(name, str_of(safe)) ? safe : "";
}

static const char *digest_of_key(struct arena *arena, const mbedtls_pk_context *key)
{
    char der[X509_PEM_MOST];
    int len = mbedtls_pk_write_pubkey_der((mbedtls_pk_context *)key, (uint8_t *)der, sizeof der);
    size_t size = len > 0 ? (size_t)len : 0;
    return crypto_sha256_hex(arena, (struct str){der + sizeof der - size, size});
}

static int64_t time_of(const mbedtls_x509_time *time)
{
    return CLOCK_SECOND * timegm(&(struct tm){.tm_sec = time->sec,
                                              .tm_min = time->min,
                                              .tm_hour = time->hour,
                                              .tm_mday = time->day,
                                              .tm_mon = time->mon - 1,
                                              .tm_year = time->year - 1900});
}

struct x509_facts x509_facts_of(struct arena *arena, const mbedtls_x509_crt *cert)
{
    return (struct x509_facts){.name = common_name(arena, &cert->subject),
                               .fingerprint = crypto_sha256_hex(arena, str_of_der(&cert->raw)),
                               .key_digest = digest_of_key(arena, &cert->pk),
                               .from = time_of(&cert->valid_from),
                               .until = time_of(&cert->valid_to)};
}

bool x509_read_request(struct arena *arena, const char *request, struct x509_facts *facts)
{
    mbedtls_x509_csr *csr = x509_parse_request(arena, request);
    const mbedtls_md_info_t *md = csr ? mbedtls_md_info_from_type(csr->sig_md) : NULL;
    uint8_t digest[MBEDTLS_MD_MAX_SIZE];
    if (!md || mbedtls_md(md, csr->cri.p, csr->cri.len, digest) ||
        mbedtls_pk_verify_ext(csr->sig_pk, csr->sig_opts, &csr->pk, csr->sig_md, digest,
                              mbedtls_md_get_size(md), csr->sig.p, csr->sig.len))
        return false;
    *facts = (struct x509_facts){.name = common_name(arena, &csr->subject),
                                 .key_digest = digest_of_key(arena, &csr->pk)};
    return mbedtls_pk_get_bitlen(&csr->pk) >=
           (mbedtls_pk_can_do(&csr->pk, MBEDTLS_PK_RSA) ? 2048 : 256);
}

static void write_pem(const mbedtls_x509_crt *cert, struct buf *out)
{
    size_t room = 2 * cert->raw.len + 100;
    if (!mbedtls_pem_write_buffer("-----BEGIN CERTIFICATE-----\n", "-----END CERTIFICATE-----\n",
                                  cert->raw.p, cert->raw.len, (uint8_t *)buf_room(out, room), room,
                                  &room))
        out->len += room - 1;
}

bool x509_read(struct arena *arena, const char *text, struct x509_facts *facts, const char **alone)
{
    SCOPED(buf_free) struct buf pem = {0};
    const mbedtls_x509_crt *cert = x509_parse_chain(arena, text);
    if (!cert)
        return false;
    *facts = x509_facts_of(arena, cert);
    write_pem(cert, &pem);
    if (alone)
        *alone = arena_text(arena, buf_str(&pem));
    return true;
}

const char *x509_certificates(struct arena *arena, const char *text)
{
    SCOPED(buf_free) struct buf pem = {0};
    for (const mbedtls_x509_crt *cert = x509_parse_chain(arena, text); cert; cert = cert->next)
        write_pem(cert, &pem);
    return arena_text(arena, buf_str(&pem));
}

bool x509_is_pair(struct x509_pair pair)
{
    SCOPED(arena_free) struct arena arena = {0};
    const mbedtls_x509_crt *cert = x509_parse_chain(&arena, pair.cert);
    const mbedtls_pk_context *key = x509_parse_key(&arena, pair.key);
    return cert && key && !mbedtls_pk_check_pair(&cert->pk, key IN_3(x509_random, NULL));
}

enum x509_trust x509_trust_of(uint32_t flags)
{
    return !flags                                  ? X509_TRUSTED
           : flags == MBEDTLS_X509_BADCERT_EXPIRED ? X509_EXPIRED
                                                   : X509_UNTRUSTED;
}

enum x509_trust x509_verify(const char *cert, const char *authorities)
{
    SCOPED(arena_free) struct arena arena = {0};
    mbedtls_x509_crt *chain = x509_parse_chain(&arena, cert);
    mbedtls_x509_crt *trusted = x509_parse_chain(&arena, authorities);
    uint32_t flags = UINT32_MAX;
    if (chain && trusted &&
        !mbedtls_x509_crt_check_extended_key_usage(chain, MBEDTLS_OID_CLIENT_AUTH,
                                                   MBEDTLS_OID_SIZE(MBEDTLS_OID_CLIENT_AUTH)))
        (void)mbedtls_x509_crt_verify(chain, trusted, NULL, NULL, &flags, NULL, NULL);
    return x509_trust_of(flags);
}

void x509_sign(const char *key, struct str text, struct buf *signature)
{
    SCOPED(arena_free) struct arena arena = {0};
    uint8_t digest[CRYPTO_DIGEST_SIZE];
    uint8_t *out = (uint8_t *)buf_room(signature, MBEDTLS_PK_SIGNATURE_MAX_SIZE);
    size_t len = 0;
    crypto_sha256(text, digest);
    int status = mbedtls_pk_sign(mem_check(x509_parse_key(&arena, key)), MBEDTLS_MD_SHA256, digest,
                                 sizeof digest, out IN_3(MBEDTLS_PK_SIGNATURE_MAX_SIZE), &len,
                                 x509_random, NULL);
    mem_check(status ? NULL : out);
    signature->len += len;
}

static bool verify(mbedtls_pk_context *key, struct str text, struct str signature)
{
    uint8_t digest[CRYPTO_DIGEST_SIZE];
    crypto_sha256(text, digest);
    return !mbedtls_pk_verify(key, MBEDTLS_MD_SHA256, digest, sizeof digest,
                              (const uint8_t *)signature.at, signature.len);
}

bool x509_is_signed(const char *cert, struct str text, struct str signature)
{
    SCOPED(arena_free) struct arena arena = {0};
    mbedtls_x509_crt *signer = x509_parse_chain(&arena, cert);
    return signer && verify(&signer->pk, text, signature);
}

const char *x509_public_key(struct arena *arena, const char *key)
{
    enum { PEM_MOST = 4096 };
    mbedtls_pk_context *parsed = x509_parse_key(arena, key);
    uint8_t *pem = arena_alloc(arena, PEM_MOST);
    return parsed && !mbedtls_pk_write_pubkey_pem(parsed, pem, PEM_MOST) ? (const char *)pem : NULL;
}

static mbedtls_pk_context *parse_public_key(struct arena *arena, const char *text)
{
    mbedtls_pk_context *key = arena_own(arena, arena_alloc(arena, sizeof *key), close_key);
    return mbedtls_pk_parse_public_key(key, PEM(text)) ? NULL : key;
}

bool x509_is_public_key(const char *text)
{
    SCOPED(arena_free) struct arena arena = {0};
    return parse_public_key(&arena, text);
}

bool x509_is_signed_by(const char *public_key, struct str text, struct str signature)
{
    SCOPED(arena_free) struct arena arena = {0};
    mbedtls_pk_context *key = parse_public_key(&arena, public_key);
    return key && verify(key, text, signature);
}
