/* What proves to home who this site is. It is kept in the state, so the key is sealed. */
#pragma once

#include "agent/state/job.h"
#include "platform/net/x509.h"

struct credentials {
    struct x509_pair own; /* NULL until it is enrolled */
    const char *ca;
    const char *next_key; /* one that a certificate has been asked for */
    const char *token;    /* the digest of the one that it was enrolled with */
};

bool credentials_load(struct arena *, struct store *, struct credentials *, struct err *);
bool credentials_save(struct store *, const struct credentials *, struct err *);

/* The stored ones, overridden by the files that `home.tls` names. `facts->name` is NULL if there is
 * no certificate, which is a failure only if it is `needed`. */
bool credentials_in_use(struct arena *, const struct config *, struct store *, bool needed,
                        struct credentials *, struct x509_facts *facts, struct err *);
