/* Who belongs to the fleet: tokens, certificates and revocations. Call each inside a transaction.
 * fleet_refused tells a refusal from a failure. Results live in the arena. */
#pragma once

#include "agent/home/fleet.h"
#include "platform/base/json.h"

#define REGISTRY_TOKEN_LIFE (7 * CLOCK_DAY)
#define REGISTRY_CERTIFICATE_LIFE (90 * CLOCK_DAY)

bool registry_token(struct fleet *, struct arena *, const char *site, int64_t life,
                    const char **token, struct err *);

/* Each adds a `certificate` for the key in `request`, and the `ca`. Signing adds `site` first. */
bool registry_enroll(struct fleet *, struct arena *, const char *token, const char *request,
                     cJSON *answer, struct err *);
bool registry_sign(struct fleet *, struct arena *, const char *request, int64_t life, cJSON *answer,
                   struct err *);

/* An expired certificate renews only by using up a token that has been made for its site. */
bool registry_renew(struct fleet *, struct arena *, enum x509_trust, const struct x509_facts *peer,
                    const char *request, cJSON *answer, struct err *);

/* Whether the certificate may speak for its site, whose row is then locked. */
bool registry_admit(struct fleet *, struct arena *, enum x509_trust, const struct x509_facts *peer,
                    struct err *);

/* Ends every certificate and token that the site has been given so far. */
bool registry_revoke(struct fleet *, struct arena *, const char *site, struct err *);
