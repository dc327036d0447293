/* Which resources a site has. Whoever needs them asks here, and not the configuration. */
#pragma once

#include "agent/state/job.h"

typedef LIST(struct job) job_list;

/* A job for each that `target` names: a connection, CONNECTION/RESOURCE, or with NULL all. Those
 * that are written out come first. Without a store, no table has been found. */
job_list resources_select(struct arena *, const struct config *, struct store *,
                          const char *target);

/* The job of each listing that has to do with `target`. */
job_list resources_listings(struct arena *, const struct config *, struct store *,
                            const char *target);

/* The job of each stream that is in use and has to do with `target`. */
job_list resources_streams(struct arena *, const struct config *, struct store *,
                           const char *target);

/* Adds those of the listing's tables that are resources, and that `target` names. */
void resources_add_found(const struct job *listing, const found_list *, const char *target,
                         job_list *);

/* Whether the configuration takes the table, and has no resource that is written out for it. */
bool resources_wants(const struct job *listing, const struct found_table *);

/* The names of those that have queued runs, but are no longer configured. */
bool resources_orphaned(struct arena *, const struct config *, struct store *, text_list *,
                        struct err *);
