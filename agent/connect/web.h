/* Talking to a configured web server: its secrets, its refusals, and how long to persist. */
#pragma once

#include "config/web.h"
#include "platform/net/http.h"
#include "platform/net/url.h"

struct store;

struct web {
    struct http *http;
    struct url url;
    struct http_request request; /* to `url`, with every credential */
};

/* The secrets are wiped with the arena. */
bool web_open(struct arena *, const struct config_web *, struct store *, struct web *,
              struct err *);

bool web_read_url(struct arena *, struct store *, const char *key, const struct config_secret *,
                  struct url *, struct err *);
bool web_read_tls(struct arena *, const struct config_tls *, struct http_tls *, struct err *);
const char *web_basic_header(struct arena *, const char *user, const char *password);

/* Fills `err` for a status that is not 2xx. Returns false. */
bool web_refused(const struct web *, long status, struct err *);

/* A request is tried again a few times, at growing intervals or when the server has said. */
struct patience {
    int64_t deadline; /* on the steady clock */
    unsigned tries;
    bool lasting; /* for over a minute, which is how long rate limits tend to last */
};

/* If `err` is worth another try, waits for that and clears it. */
bool web_persist(struct patience *, struct err *);

/* A pause of between half and all of `span`, so that many agents do not try again in step. */
int64_t web_jitter(int64_t span);
