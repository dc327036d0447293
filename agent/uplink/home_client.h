/* Requests to home. Several share one connection. */
#pragma once

#include "agent/connect/web.h"
#include "agent/state/credentials.h"

struct home_client {
    struct arena *arena;
    struct web web;
    struct credentials credentials;
    struct x509_facts cert;
};

/* As this site, or without `as_site` with no certificate. */
bool home_client_open(struct arena *, const struct config *, struct store *, bool as_site,
                      struct home_client *, struct err *);

/* A POST, or without a body a GET. `*answer` is NULL unless it is JSON; `answer` may be NULL. */
bool home_client_call(struct home_client *, const char *path, const cJSON *body,
                      const cJSON **answer, struct err *);
