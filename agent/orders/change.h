/* The change that holds a run, as JSON that may leave the site: `connection`, `resource`, and
 * `changes` with an entry for each line of the report. It may come from another machine, so any
 * member may be missing. */
#pragma once

#include "platform/base/json.h"

/* A digest of all in it but counts, evidence and columns, which differ between sites. */
const char *change_id(struct arena *, const cJSON *change);

/* "workorders: renamed a → b; removed c", of the first few names. */
const char *change_summary(struct arena *, const cJSON *change);

/* A line for each entry, with all that the id is made of. `counts` adds what the id leaves out. */
text_list change_lines(struct arena *, const cJSON *change, bool counts);

/* "90 records; 17 of 99 rows would be deleted, and 8 added; 3 values would not fit, in amount" */
const char *change_effect(struct arena *, const cJSON *change);

/* The rows that the brake holds it for, or 0. */
uint64_t change_deletes(const cJSON *change);

/* The first kind in it that no standing approval covers, or NULL. */
const char *change_unfit_to_stand(const cJSON *change);
