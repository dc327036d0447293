/* Home, which a fleet of sites reports to. serve.c runs its processes, routes.c answers the sites,
 * and fleet_console.c the pages. They work on the tables of fleet.h: registry.c says who belongs,
 * with certificates from authority.c; receive.c files what they send; overview.c sums that up, and
 * fleet_metrics.c and troubles.c do so for Prometheus and for alerts. decide.h has an operator's
 * orders, which dispatch.c hands on. */
#pragma once

#include "agent/console/console.h"
#include "agent/home/fleet.h"
#include "agent/uplink/uplink.h"

enum { ROUTES_BODY_MOST = 4 << 20 };

/* Returns at SIGTERM or SIGINT, and fails only if it cannot start. */
bool home_serve(struct arena *, struct fleet *, struct err *);

/* Each is a server's `handle`, whose context is the fleet. */
void routes_handle(void *fleet, const struct request *, struct answer *);
void fleet_console_handle(void *context, const struct request *, struct answer *);

/* registry.c. Who belongs to the fleet: tokens, certificates and revocations. Call each inside a
 * transaction. fleet_refused tells a refusal from a failure. Results live in the arena. */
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

/* Adds the next `certificate` of an air-gapped site, which is null until one is due. */
bool registry_renew_offline(struct fleet *, struct arena *, const char *site, cJSON *answer,
                            struct err *);

/* Fails unless there is such a site. */
bool registry_knows(struct fleet *, struct arena *, const char *site, struct err *);

/* Ends every certificate and token that the site has been given so far. */
bool registry_revoke(struct fleet *, struct arena *, const char *site, struct err *);

/* receive.c. What sites tell home. Call each inside a transaction, after registry_admit. Whatever a
 * document says, it is filed under the site that is given here. */

/* `*added` counts those that were new. */
bool receive_events(struct fleet *, struct arena *, const char *site, const cJSON *events,
                    uint64_t *added, struct err *);

/* `instance` names the run of the service that sent it, and may be NULL. */
bool receive_heartbeat(struct fleet *, struct arena *, const char *site, const cJSON *status,
                       const char *instance, struct err *);

/* Notes that the site has been heard from just now. */
bool receive_contact(struct fleet *, struct arena *, const struct x509_facts *peer, struct err *);

/* Admits the bundle's site itself. */
bool receive_bundle(struct fleet *, struct arena *, const struct bundle *, const char **site,
                    uint64_t *added, struct err *);

/* Raises site.silent for sites that have missed three heartbeats, all of them within the last
 * `watched` milliseconds. Silence from before may have been home's own. */
bool receive_note_silence(struct fleet *, int64_t watched, struct err *);

/* Forgets some of the events that are older than `history`, and need no forwarding. */
bool receive_prune(struct fleet *, struct err *);

/* dispatch.c. Orders on their way. */

/* Adds the `orders` that wait for a site, with `standing` also those for the whole fleet. */
bool dispatch_waiting(struct fleet *, const char *site, bool standing, cJSON *answer, struct err *);

/* Does nothing unless the event is about an order. */
bool dispatch_note_fate(struct fleet *, struct arena *, const char *site, const cJSON *event,
                        struct err *);

/* Adds `orders`, oldest first: those of a site and the standing ones, or with NULL all. */
bool dispatch_list(struct fleet *, const char *site, cJSON *result, struct err *);

/* troubles.c. Of several homes, only one sends alerts. */
bool troubles_alert(struct fleet *, struct err *);

/* fleet_metrics.c */
bool fleet_metrics(struct fleet *, struct buf *out, struct err *);

/* overview.c. Questions about the fleet, and words for the answers. */

/* Adds `sites`, `drifts` and `configs`, with what needs a person first. `site` is NULL for all; one
 * that is named also has its whole `status`. */
bool overview_sites(struct fleet *, const char *site, cJSON *result, struct err *);

/* The last `limit` events of a site or with NULL of all, oldest first. 0 is no limit. */
bool overview_events(struct fleet *, const char *site, uint64_t limit,
                     void (*each)(void *context, const cJSON *event), void *context, struct err *);

/* "3 sites: 1 held, 2 ok" */
const char *overview_summary(struct arena *, const cJSON *sites);

/* Of one of those sites: "12s ago"; "89 days left"; and what is wrong, or "". */
const char *overview_contact(struct arena *, const cJSON *site);
const char *overview_expiry(struct arena *, const cJSON *site);
const char *overview_note(struct arena *, const cJSON *site);
bool overview_is_warned(const cJSON *site);
