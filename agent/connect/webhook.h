/* POSTs JSON to a receiver, signed by the Standard Webhooks scheme. */
#pragma once

#include "agent/connect/web.h"

struct webhook {
    struct web web;
    struct crypto_hmac *signer; /* NULL without a `signingSecret` */
};

bool webhook_open(struct arena *, const struct config_webhook *, struct store *, struct webhook *,
                  struct err *);

/* One try. Only a 2xx answer is success. Errors show no more of the URL than its origin, as the
 * rest may be a credential. */
bool webhook_post(struct webhook *, const char *id, struct str body, struct err *);

/* Connects, and sends nothing. */
bool webhook_reach(struct webhook *, struct err *);
