/* The first records of a resource, read outside a run. Nothing is stored. */
#pragma once

#include "agent/shape/shape.h"
#include "agent/state/job.h"
#include "agent/warning/warning.h"

/* Lives in the job's arena. */
struct first_records {
    struct shape shape; /* of the records; or the catalog, of a database */
    warning_list warnings;
};

/* Of the resource's newest unit. Bad records are for a run to report. */
bool first_records_take(const struct job *, struct first_records *, struct err *);

/* Fails if the configuration names a field that a run would not find. */
bool first_records_check_names(const struct job *, const struct first_records *, struct err *);
