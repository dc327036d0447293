/* What leaves the site. send.c delivers events from the store, in order and at least once, to a
 * webhook or through home_client.c to home. enroll.c gets the certificate for that, and bundle.c
 * is the way out of a site that has no network. */
#pragma once

#include "agent/connect/probe.h"
#include "agent/connect/web.h"
#include "agent/orders/orders.h"
#include "agent/state/channel.h"
#include "agent/state/credentials.h"

struct sender {
    struct arena *arena;
    const struct config *config;
    struct store *store;
    enum channel_kind kind;

    /* Names this run of the service to home, which then also gets heartbeats. Otherwise NULL. */
    const char *instance;
    bool heartbeat; /* is due even if there are no events */

    /* The rest starts zeroed. */
    uint64_t sent, last; /* how many events have gone; and the newest when it began */
    struct channel channel;
    struct orders_taken orders; /* that came in the answer to a heartbeat */
};

/* Keeps how it went for `status`, and logs a change in that. Does nothing while another process is
 * sending on the channel. */
bool send_events(struct sender *, struct err *);

/* For `siphon test`. Sends no event. */
void send_test(struct probe *, const struct config *, struct store *, enum channel_kind);

/* home_client.c. Requests to home. Several share one connection. */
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

/* enroll.c. Getting this site's certificate, and keeping it fresh. The key is made here and never
 * leaves. The rule for names is that of home's certificates and tokens. */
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

/* A certificate that was carried back. One that this site has had before is no failure. */
bool enroll_take_renewal(struct arena *, struct store *, const char *cert, bool *renewed,
                         struct err *);

/* bundle.c. A report that is carried out of an air-gapped site: indented JSON with its health and
 * events, the site's certificate, and a last line that signs all before it. */
enum { BUNDLE_MOST = 64 << 20 };

/* Has all the events that the site still keeps, so that it makes good a lost bundle. */
bool bundle_export(struct arena *, const struct config *, struct store *, const char *path,
                   uint64_t *events, struct err *);

struct bundle {
    const cJSON *status, *events;
    const char *request; /* for the next certificate, or NULL */
    const char *cert;    /* that signed it, and is still to be verified */
};

bool bundle_read(struct arena *, struct str text, struct bundle *, struct err *);
