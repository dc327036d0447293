/* Questions about the versions of a shape. They form a tree: a held or rejected one is a twig. */
#pragma once

#include "agent/shape/diff.h"
#include "agent/state/baseline.h"

/* Each gives NULL when there is none. */
const struct version *schema_history_find(const version_list *, uint64_t number);
const struct version *schema_history_at(const version_list *, int64_t time);

/* With the renames on the way from one to the other. `left` may be NULL, for no fields. */
diff_list schema_history_diff(struct arena *, const version_list *, const struct version *left,
                              const struct version *right);

struct sighting {
    const struct version *version;
    struct diff_line line; /* against the version before */
};

typedef LIST(struct sighting) sighting_list;

/* Each version in which a field that has ever had this name appears, changes or goes. */
sighting_list schema_history_trace(struct arena *, const version_list *, const char *name);

/* schema_history_json.c. The first returns `entry`; the others add `versions`, `fields` and
 * `trace`. */
cJSON *schema_history_version_json(cJSON *entry, const struct version *);
void schema_history_history_json(struct arena *, cJSON *, const version_list *);
void schema_history_diff_json(struct arena *, cJSON *, const diff_list *);
void schema_history_trace_json(struct arena *, cJSON *, const sighting_list *);
