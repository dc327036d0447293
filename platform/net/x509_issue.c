/* Making certificates. mbedTLS 2 cannot write the extensions that they need, only their parts. */
#include "platform/net/x509_private.h"

#include <arpa/inet.h>

#include <mbedtls/asn1write.h>
#include <mbedtls/oid.h>

#include "platform/base/clock.h"
#include "platform/crypto/crypto.h"

#define OID(name) MBEDTLS_OID_##name, MBEDTLS_OID_SIZE(MBEDTLS_OID_##name)

enum { SEQUENCE = MBEDTLS_ASN1_CONSTRUCTED | MBEDTLS_ASN1_SEQUENCE };

/* DER is written backwards from the end. */
struct der {
    uint8_t bytes[X509_PEM_MOST / 2], *at;
    bool failed;
};

static size_t der_len(const struct der *der)
{
    return (size_t)(der->bytes + sizeof der->bytes - der->at);
}

static void der_head(struct der *der, uint8_t tag, size_t len)
{
    der->failed |= mbedtls_asn1_write_len(&der->at, der->bytes, len) < 0 ||
                   mbedtls_asn1_write_tag(&der->at, der->bytes, tag) < 0;
}

static void der_add(struct der *der, uint8_t tag, const void *value, size_t len)
{
    der->failed |= mbedtls_asn1_write_raw_buffer(&der->at, der->bytes, value, len) < 0;
    der_head(der, tag, len);
}

/* Makes an extension of what has been added, and starts afresh. */
static bool der_extend(struct der *der, mbedtls_x509write_cert *cert, const char *oid, size_t size)
{
    der_head(der, SEQUENCE, der_len(der));
    bool ok = !der->failed &&
              !mbedtls_x509write_crt_set_extension(cert, oid, size, 0, der->at, der_len(der));
    der->at = der->bytes + sizeof der->bytes;
    return ok;
}

/* A site's certificate must not serve to pass as home. */
static bool set_purpose(mbedtls_x509write_cert *cert, const struct x509_order *order)
{
    struct der der = {.at = der.bytes + sizeof der.bytes};
    if (order->role == X509_CLIENT) {
        der_add(&der, MBEDTLS_ASN1_OID, OID(CLIENT_AUTH));
        return der_extend(&der, cert, OID(EXTENDED_KEY_USAGE));
    }
    list_each (host, &order->hosts) {
        uint8_t address[16];
        size_t len = inet_pton(AF_INET, *host, address) == 1    ? 4
                     : inet_pton(AF_INET6, *host, address) == 1 ? 16
                                                                : 0;
        der_add(&der,
                MBEDTLS_ASN1_CONTEXT_SPECIFIC |
                    (len ? MBEDTLS_X509_SAN_IP_ADDRESS : MBEDTLS_X509_SAN_DNS_NAME),
                len ? (const void *)address : *host, len ? len : strlen(*host));
    }
    bool named = der_extend(&der, cert, OID(SUBJECT_ALT_NAME));
    der_add(&der, MBEDTLS_ASN1_OID, OID(SERVER_AUTH));
    return named && der_extend(&der, cert, OID(EXTENDED_KEY_USAGE));
}

static bool set_serial(mbedtls_x509write_cert *cert)
{
    uint8_t serial[16];
    crypto_random(serial, sizeof serial);
    serial[0] = 1;
#if MBEDTLS_VERSION_MAJOR >= 3
    return !mbedtls_x509write_crt_set_serial_raw(cert, serial, sizeof serial);
#else
    return !mbedtls_mpi_read_binary(&cert->serial, serial, sizeof serial);
#endif
}

static void close_cert(void *cert)
{
    mbedtls_x509write_crt_free(cert);
}

const char *x509_issue(struct arena *arena, struct x509_pair issuer, const struct x509_order *order)
{
    SCOPED(arena_free) struct arena briefly = {0};
    const bool authority = order->role == X509_AUTHORITY;
    struct x509_facts signer = {.name = order->name};
    mbedtls_x509_csr *request = x509_parse_request(&briefly, order->request);
    mbedtls_pk_context *key = x509_parse_key(&briefly, issuer.key);
    if (!request || !key || !(authority || x509_read(&briefly, issuer.cert, &signer, NULL)))
        return NULL;

    mbedtls_x509write_cert *cert = arena_alloc(&briefly, sizeof *cert);
    mbedtls_x509write_crt_init(arena_own(&briefly, cert, close_cert));
    mbedtls_x509write_crt_set_md_alg(cert, MBEDTLS_MD_SHA256);
    mbedtls_x509write_crt_set_subject_key(cert, &request->pk);
    mbedtls_x509write_crt_set_issuer_key(cert, key);
    char *text = arena_alloc(&briefly, X509_PEM_MOST);
    bool failed =
        !set_serial(cert) ||
        mbedtls_x509write_crt_set_subject_name(cert,
                                               arena_printf(&briefly, "CN=%s", order->name)) ||
        mbedtls_x509write_crt_set_issuer_name(cert, arena_printf(&briefly, "CN=%s", signer.name)) ||
        mbedtls_x509write_crt_set_validity(cert,
                                           clock_format(&briefly, order->from, "%Y%m%d%H%M%S"),
                                           clock_format(&briefly, order->until, "%Y%m%d%H%M%S")) ||
        mbedtls_x509write_crt_set_basic_constraints(cert, authority, authority ? 0 : -1) ||
        mbedtls_x509write_crt_set_key_usage(cert, authority ? MBEDTLS_X509_KU_KEY_CERT_SIGN
                                                            : MBEDTLS_X509_KU_DIGITAL_SIGNATURE) ||
        mbedtls_x509write_crt_set_subject_key_identifier(cert) ||
        mbedtls_x509write_crt_set_authority_key_identifier(cert) ||
        !(authority || set_purpose(cert, order)) ||
        mbedtls_x509write_crt_pem(cert, (uint8_t *)text, X509_PEM_MOST, x509_random, NULL);
    return failed ? NULL : arena_text(arena, str_of(text));
}
