/* OAuth2's grants for programs, after RFC 6749: client credentials, and refresh tokens. The tokens
 * rest in the state, where every process that has the same grant finds them. */
#pragma once

#include "agent/connect/web.h"

/* The provider is reached with the `tls` and `proxy` of `web`. NULL on failure. */
struct oauth *oauth_open(struct arena *, const struct config_auth *, const struct web *,
                         struct store *, struct err *);

/* An access token that is not known to have run out, or NULL. It lasts until the next call. */
const char *oauth_token(struct oauth *, int64_t deadline, struct err *);

const char *oauth_last_token(const struct oauth *);

/* The API has refused the token whose hash_bytes that is. */
void oauth_refused(struct oauth *, uint64_t digest);
