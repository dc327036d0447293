/* Getting this site's certificate, and keeping it fresh. The key is made here and never leaves. */
#pragma once

#include "agent/uplink/home_client.h"

/* Where home's certificates and tokens are concerned. */
#define SITE_NAME_RULE "up to 64 letters, digits, dots, hyphens and underscores"
bool enroll_is_site_name(const char *);

/* Each gives the facts of the certificate that the site then has. */
bool enroll_by_token(struct arena *, const struct config *, struct store *, const char *token,
                     struct x509_facts *, struct err *);

/* `text` has the site's certificate, and then home's. */
bool enroll_accept(struct arena *, struct store *, const char *text, struct x509_facts *,
                   struct err *);

/* A request for `siphon home sign`. NULL on failure. */
const char *enroll_request(struct arena *, struct store *, const char *site, struct err *);

/* Only once a third or less of the certificate's life is left. The client then uses the new one. */
bool enroll_renew(struct home_client *, struct store *, int64_t now, struct err *);
