/* Questions about the fleet, and words for the answers. */
#pragma once

#include "agent/home/fleet.h"
#include "platform/base/json.h"

/* Adds `sites` and `drifts`, with what needs a person first. `site` is NULL for all; one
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
