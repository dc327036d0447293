/* The warnings that stand. Each is worked out again after every sync, from what the reads, the
 * deliveries and the configuration show, so it lasts as long as its cause. A change is an event. */
#pragma once

#include "agent/state/job.h"
#include "agent/warning/warning.h"
#include "platform/base/clock.h"

struct delivery;

/* An editor or a deployment gets this long to have the service reload. */
#define WARNING_RELOAD_GRACE (2 * CLOCK_SECOND)

/* In the order of their codes, and without those that are ignored. A job without a resource gives
 * the site's own. */
bool warnings_load(const struct job *, warning_list *, struct err *);

/* Inside a transaction. `read` is what the source's units have now, or NULL if not known. */
void warnings_update(const struct job *, const warning_list *read);

/* Saves a delivery whose warnings may have changed, in a transaction of its own. */
bool warnings_save_delivery(const struct job *, const struct delivery *, struct err *);

/* For a child of the service: compares the configuration that it runs on with the file's. */
bool warnings_update_site(const struct config *, struct store *, struct err *);
