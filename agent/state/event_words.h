/* Events for people to read. They may come from another machine, so any member may be missing. */
#pragma once

#include "platform/base/json.h"

/* "Held a run: renamed a → b; removed c." Empty for a type that this version does not know. */
const char *event_summary(struct arena *, const cJSON *envelope);

/* Of the `data` of an event about drift: "renamed a → b; removed c; scaled cost". It is the same
 * for the same drift at any site, and names only the first few of each kind. */
const char *event_changes(struct arena *, const cJSON *data);

/* "connection/resource", or "". */
const char *event_subject(struct arena *, const cJSON *envelope);
