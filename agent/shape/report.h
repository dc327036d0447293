/* Drift and shapes, written for people and for programs. Neither form holds a record's value. */
#pragma once

#include "agent/shape/drift.h"
#include "platform/base/grid.h"

/* A row for each change, and with `evidence` one more under each rename. */
void report_changes(struct grid *, const struct drift *, bool evidence, bool colour);

/* Adds `added`, `removed`, `retyped`, `renamed` and `emptied`, for the schema.drift event. */
void report_event(cJSON *data, const struct drift *);

/* Adds and returns `changes`, which says more of each. */
cJSON *report_changes_json(struct arena *, cJSON *, const struct drift *);

/* "dept_id → department_id", or just the name. */
const char *report_subject(struct arena *, const struct change *);

/* "string (date), nullable" */
const char *report_field(struct arena *, const struct field *);

void report_shape(struct grid *, const struct shape *);
void report_shape_json(cJSON *, const struct shape *);
void report_field_json(cJSON *object, const struct field *);
void report_renames_json(cJSON *, const char *name, const rename_list *);
