/* Home's certificate authority: the two files in `dir`. */
#pragma once

#include "config/home.h"
#include "platform/net/x509.h"

struct authority {
    struct x509_pair pair;
    const char *fingerprint;
    const char *trusted; /* for sites' certificates: this one, and any in `tls.ca` */
};

bool authority_exists(const struct home_config *);
bool authority_create(const struct home_config *, struct err *);
bool authority_load(struct arena *, const struct home_config *, struct authority *, struct err *);

/* `request` must have passed x509_read_request. */
const char *authority_certify(struct arena *, const struct authority *, const char *request,
                              const char *site, int64_t life);

/* What home shows to sites: `tls.cert`, or else a certificate made now for `hostnames`. */
struct stream_tls *authority_tls(struct arena *, const struct home_config *,
                                 const struct authority *, struct err *);
