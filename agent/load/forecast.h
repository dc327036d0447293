/* What the next delivery of a resource will do to its table. It asks the destination, and changes
 * nothing. The lists live in the job's arena. */
#pragma once

#include "agent/state/model.h"
#include "agent/state/queue.h"

struct row_forecast {
    struct counts counts;
    uint64_t added;   /* records that have no row yet */
    uint64_t clashes; /* records that lose out to a different one with their key */
    struct run_at_brake brake;
    uint64_t changed, keyless; /* as in struct changes */
    bool other_key;            /* the rows there may not be known again */
};

/* Of the run at the head of the queue, which has passed the gate. The job is a rehearsal. */
bool forecast_rows(const struct job *, struct row_forecast *, struct err *);

/* Under today's configuration and baseline. */
bool forecast_next(const struct job *, forecast_list *, struct err *);

/* Under a model that accepting would leave. A destination that does not answer is only mentioned,
 * and leaves the limits as they were. */
forecast_list forecast_acceptance(const struct job *, const struct model *, const struct mapping *,
                                  struct limits *);

/* Adds `forecast`: a list of `text`, with `error` where the run would have to wait. */
void forecast_json(cJSON *object, const forecast_list *);
