/* The runs of a resource that have ended. */
#pragma once

#include "agent/state/job.h"
#include "storage/rejects.h"

/* Inside a transaction. Also forgets runs older than `history`, with their rejects. Of a
 * stretch of like runs by the service that queued nothing, only the first and last are kept. */
void history_add(const struct job *, const struct outcome *);

/* The last `limit` of them or all for 0, oldest first, and then the runs that are still queued. */
bool history_list(const struct job *, uint64_t limit, outcome_list *, struct err *);

/* Gives the run's bad records to `take`, for as long as that returns true. */
typedef bool history_reject_fn(void *context, const struct outcome *run, const struct reject *);
bool history_rejects(const struct job *, const struct outcome *run, history_reject_fn *take,
                     void *context, struct err *);
