/* Keys, certificates and signatures, from mbedTLS. All are PEM text, and results live in the arena.
 * A text that cannot be parsed gives false or NULL. */
#pragma once

#include "platform/base/buf.h"

/* `cert` may go on with the certificates that signed it. */
struct x509_pair {
    const char *cert, *key;
};

/* Of a certificate, or of a request for one, which has no fingerprint and no dates. */
struct x509_facts {
    const char *name;                     /* the common name; "" if it has none fit for use */
    const char *fingerprint, *key_digest; /* SHA-256, in hex */
    int64_t from, until;
};

enum x509_trust { X509_ABSENT, X509_UNTRUSTED, X509_EXPIRED, X509_TRUSTED };

/* The path of the authorities that this machine trusts. */
const char *x509_host_file(void);

/* P-256. It is wiped with the arena. */
const char *x509_new_key(struct arena *);

/* `name` holds neither , nor = nor \. */
const char *x509_request(struct arena *, const char *key, const char *name);

/* False too if it is not signed by its own key, or that key is weak. */
bool x509_read_request(struct arena *, const char *request, struct x509_facts *);

/* Reads the first certificate in `text`. If `alone` is set, it gets just that one. */
bool x509_read(struct arena *, const char *text, struct x509_facts *, const char **alone);

/* All the certificates in `text`, and nothing else of it, such as a key. */
const char *x509_certificates(struct arena *, const char *text);

/* Whether any has name constraints that must be heeded, which nothing else here can read. */
bool x509_has_critical_constraints(const char *text);

/* Whether `cert` is for `key`. */
bool x509_is_pair(struct x509_pair);

/* As a client's certificate. */
enum x509_trust x509_verify(const char *cert, const char *authorities);

void x509_sign(const char *key, struct str text, struct buf *signature);
bool x509_is_signed(const char *cert, struct str text, struct str signature);

/* The public half of a private key. */
const char *x509_public_key(struct arena *, const char *key);
bool x509_is_public_key(const char *text);
bool x509_is_signed_by(const char *public_key, struct str text, struct str signature);

enum x509_role { X509_AUTHORITY, X509_SERVER, X509_CLIENT };

struct x509_order {
    enum x509_role role;
    const char *request; /* only its key is taken */
    const char *name;
    text_list hosts; /* of a server: names and addresses */
    int64_t from, until;
};

/* x509_issue.c. An authority signs itself, so its issuer has only a key. */
const char *x509_issue(struct arena *, struct x509_pair issuer, const struct x509_order *);
