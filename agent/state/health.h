/* How a resource's last sync went. A change of state is an event; a repeated failure is not. */
#pragma once

#include "agent/state/job.h"

struct health {
    int64_t last_success;  /* when the destination last matched the source */
    int64_t last_change;   /* when the source last had something new */
    int64_t failing_since; /* 0 when it is not */
    struct failure read, delivery;
    bool stale_reported;

    /* A clock can leap ahead and come back. `aged` follows it only by small steps. */
    int64_t aged, last_reading;
    int64_t last_sound; /* the last reading that `aged` had kept up with */
};

/* What one sync or accept found. */
struct health_news {
    const struct failure *read, *delivery; /* each NULL if it was not tried */
    const char *run_id;
    bool changed, caught_up;
};

bool health_load(const struct job *, struct health *, struct err *);

/* Inside a transaction. */
void health_update(const struct job *, const struct health_news *, int64_t now);

/* Inside a transaction. The time before which runs and events are older than `history`. */
int64_t health_horizon(const struct job *, int64_t now);

/* NULL when nothing fails. */
const struct failure *health_failure(const struct health *);
bool health_is_stale(const struct health *, const struct config_resource *, int64_t now);
