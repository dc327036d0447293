/* What the files that see mbedTLS's certificates share. Each parser returns NULL on failure, and
 * what it returns closes with the arena. */
#pragma once

#define MBEDTLS_ALLOW_PRIVATE_ACCESS /* version 3 has no other way to a request's signature */

#include <mbedtls/version.h>
#include <mbedtls/x509_crt.h>
#include <mbedtls/x509_csr.h>

#include "platform/net/x509.h"

enum { X509_PEM_MOST = 16 * 1024 };

int x509_random(void *unused, unsigned char *out, size_t len);

mbedtls_pk_context *x509_parse_key(struct arena *, const char *);
mbedtls_x509_crt *x509_parse_chain(struct arena *, const char *);
mbedtls_x509_csr *x509_parse_request(struct arena *, const char *);

struct x509_facts x509_facts_of(struct arena *, const mbedtls_x509_crt *);

/* From the flags of a verification. */
enum x509_trust x509_trust_of(uint32_t flags);
