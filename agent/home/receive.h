/* What sites tell home. Call each inside a transaction, after registry_admit. Whatever a document
 * says, it is filed under the site that is given here. */
#pragma once

#include "agent/home/fleet.h"
#include "agent/uplink/bundle.h"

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
