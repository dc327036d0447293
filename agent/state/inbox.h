/* The orders that a site has been given, and which resource has dealt with which. */
#pragma once

#include "agent/state/job.h"

struct inbox_entry {
    const char *id;
    const char *text, *signature; /* NULL if it is only remembered: cancelled, or refused */
    int64_t issued_at, keep_until;
};

typedef LIST(struct inbox_entry) inbox_list;

/* These ignore the job's resource. `entry->id` is NULL if there is none. All come oldest first. */
bool inbox_get(const struct job *, const char *id, struct inbox_entry *, struct err *);
bool inbox_all(const struct job *, inbox_list *, struct err *);

/* Inside a transaction. Removing also forgets what each resource did with it. */
void inbox_put(const struct job *, const struct inbox_entry *);
void inbox_remove(const struct job *, const char *id);

/* Whether the job's resource has carried it out or refused it. The second goes inside a
 * transaction. */
bool inbox_is_settled(const struct job *, const char *id, struct err *);
void inbox_settle(const struct job *, const char *id);
