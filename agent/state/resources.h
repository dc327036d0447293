/* Which resources a site has. Whoever needs them asks here, and not the configuration. */
#pragma once

#include "agent/state/job.h"

typedef LIST(struct job) job_list;

/* A job for each that `target` names: a connection, CONNECTION/RESOURCE, or with NULL all. */
job_list resources_select(struct arena *, const struct config *, struct store *,
                          const char *target);

/* The names of those that have queued runs, but are no longer configured. */
bool resources_orphaned(struct arena *, const struct config *, struct store *, text_list *,
                        struct err *);
