/* The first records of a resource, read outside a run. Nothing is stored. */
#pragma once

#include "agent/shape/shape.h"
#include "agent/sync/job.h"
#include "agent/warning.h"

/* Lives in the job's arena. */
struct glimpse {
    struct shape shape; /* of the records; or the catalog, of a database */
    warning_list warnings;
};

/* Of the resource's newest unit. Bad records are for a run to report. */
bool glimpse_take(const struct job *, struct glimpse *, struct err *);

/* Fails if the configuration names a field that a run would not find. */
bool glimpse_check_names(const struct job *, const struct glimpse *, struct err *);
