/* Opens a database or a URL from its settings and secrets, for sources, destinations and the
 * uplink.
 *
 *     secret      fetches a secret from wherever the configuration keeps it. Declared here
 *     database    a database server, by its `dsn`
 *     web         a web server: credentials, refusals and retries. webhook adds signed POSTs
 *     oauth       tokens for such a server, and `pace` its rate limit: processes share both
 *     probe       what `siphon test` finds out about a connection */
#pragma once

#include "config/secret.h"
#include "storage/store.h"

/* The caller wipes `value` with crypto_wipe as soon as it has been used. */
bool secret_fetch(struct store *, const struct config_secret *, struct buf *value, struct err *);

/* The same as text that is wiped when the arena is freed. NULL on failure. */
const char *secret_text(struct arena *, struct store *, const struct config_secret *, struct err *);

/* The same, leaving `*text` alone if none is configured. */
bool secret_if_set(struct arena *, struct store *, const struct config_secret *, const char **text,
                   struct err *);

/* A name, a joint and a secret value as one such text. */
const char *secret_join(struct arena *, const char *name, const char *joint, const char *value);

/* Drops the one line end that `echo` or an editor leaves. */
void secret_trim(struct buf *value);
