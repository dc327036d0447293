#include "platform/net/stream.h"

#include "platform/net/x509_private.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include <mbedtls/ssl.h>

#include "platform/os/file.h"

/* The packages have version 3. Debian 12 has 2, which speaks only TLS 1.2. */
#define HAS_TLS_1_3 (MBEDTLS_VERSION_MAJOR >= 3)

enum { TURN = 128 * 1024 };

struct stream_tls {
    mbedtls_ssl_config config;
};

struct stream {
    int socket;
    size_t taken; /* since it last waited */
    mbedtls_ssl_context *tls;
};

/* Forward secrecy and authenticated encryption only. The cheapest curves come first. */
static const int suites[] = {
#if HAS_TLS_1_3
    MBEDTLS_TLS1_3_AES_128_GCM_SHA256,
    MBEDTLS_TLS1_3_AES_256_GCM_SHA384,
#endif
    MBEDTLS_TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
    MBEDTLS_TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
    MBEDTLS_TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
    MBEDTLS_TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
    0};
static const mbedtls_ecp_group_id curves[] = {MBEDTLS_ECP_DP_SECP256R1, MBEDTLS_ECP_DP_CURVE25519,
                                              MBEDTLS_ECP_DP_SECP384R1, MBEDTLS_ECP_DP_NONE};

static void close_config(void *tls)
{
    mbedtls_ssl_config_free(&((struct stream_tls *)tls)->config);
}

struct stream_tls *stream_tls_open(struct arena *arena, struct x509_pair own,
                                   const char *authorities)
{
    mbedtls_x509_crt *cert = x509_parse_chain(arena, own.cert);
    mbedtls_x509_crt *trusted = x509_parse_chain(arena, authorities);
    mbedtls_pk_context *key = x509_parse_key(arena, own.key);
    struct stream_tls *tls = arena_own(arena, arena_alloc(arena, sizeof *tls), close_config);
    mbedtls_ssl_config *config = &tls->config;
    if (!trusted || !x509_is_pair(own) ||
        mbedtls_ssl_config_defaults(config, MBEDTLS_SSL_IS_SERVER, MBEDTLS_SSL_TRANSPORT_STREAM,
                                    MBEDTLS_SSL_PRESET_DEFAULT) ||
        mbedtls_ssl_conf_own_cert(config, cert, key))
        return NULL;
    mbedtls_ssl_conf_rng(config, x509_random, NULL);
    mbedtls_ssl_conf_min_version(config, MBEDTLS_SSL_MAJOR_VERSION_3, MBEDTLS_SSL_MINOR_VERSION_3);
#if HAS_TLS_1_3
    mem_check(psa_crypto_init() ? NULL : tls);
#endif
    mbedtls_ssl_conf_ciphersuites(config, suites);
    mbedtls_ssl_conf_curves(config, curves);
    mbedtls_ssl_conf_ca_chain(config, trusted, NULL);
    mbedtls_ssl_conf_authmode(config, MBEDTLS_SSL_VERIFY_OPTIONAL);
    return tls;
}

static int receive(void *handle, unsigned char *into, size_t room)
{
    struct stream *stream = handle;
    bool turn = stream->taken < TURN;
    ssize_t got = turn ? recv(stream->socket, into, room, 0) : -1;
    stream->taken = got > 0 ? stream->taken + (size_t)got : 0;
    return got >= 0 ? (int)got : !turn || errno == EAGAIN ? MBEDTLS_ERR_SSL_WANT_READ : -1;
}

static int transmit(void *handle, const unsigned char *bytes, size_t len)
{
    ssize_t sent = send(((struct stream *)handle)->socket, bytes, len, MSG_NOSIGNAL);
    return sent >= 0 ? (int)sent : errno == EAGAIN ? MBEDTLS_ERR_SSL_WANT_WRITE : -1;
}

static void close_tls(void *tls)
{
    (void)mbedtls_ssl_close_notify(tls);
    mbedtls_ssl_free(tls);
}

struct stream *stream_open(struct arena *arena, int socket, struct stream_tls *tls)
{
    struct stream *stream = arena_alloc(arena, sizeof *stream);
    stream->socket = file_own(arena, socket);
    if (tls) {
        stream->tls = arena_own(arena, arena_alloc(arena, sizeof *stream->tls), close_tls);
        mem_check(mbedtls_ssl_setup(stream->tls, &tls->config) ? NULL : stream);
        mbedtls_ssl_set_bio(stream->tls, stream, transmit, receive, NULL);
    }
    return stream;
}

static ssize_t result_of(int status)
{
    return status == MBEDTLS_ERR_SSL_WANT_READ    ? -POLLIN
           : status == MBEDTLS_ERR_SSL_WANT_WRITE ? -POLLOUT
           : status > 0                           ? status
                                                  : 0;
}

ssize_t stream_read(struct stream *stream, char *into, size_t room)
{
    return result_of(stream->tls ? mbedtls_ssl_read(stream->tls, (uint8_t *)into, room)
                                 : receive(stream, (uint8_t *)into, room));
}

ssize_t stream_write(struct stream *stream, struct str bytes)
{
    const uint8_t *at = (const uint8_t *)bytes.at;
    return result_of(stream->tls ? mbedtls_ssl_write(stream->tls, at, bytes.len)
                                 : transmit(stream, at, bytes.len));
}

enum x509_trust stream_peer(struct arena *arena, const struct stream *stream,
                            struct x509_facts *facts)
{
    const mbedtls_x509_crt *cert = stream->tls ? mbedtls_ssl_get_peer_cert(stream->tls) : NULL;
    if (cert && facts)
        *facts = x509_facts_of(arena, cert);
    return cert ? x509_trust_of(mbedtls_ssl_get_verify_result(stream->tls)) : X509_ABSENT;
}
