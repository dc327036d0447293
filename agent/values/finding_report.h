/* Findings, written for people and for programs. Only their examples hold a record's value. */
#pragma once

#include "agent/values/finding.h"
#include "platform/base/grid.h"
#include "platform/base/json.h"

/* "SCALED" */
const char *finding_kind_name(enum finding_kind);

/* "city ↔ country", "amount" or "records" */
const char *finding_subject(struct arena *, const struct value_finding *);

/* "about 100 times its last value in 400 of 400 records" */
const char *finding_text(struct arena *, const struct value_finding *);

/* "WO-1041: 12.50 → 1250     WO-1187: 7.20 → 720", or "". */
const char *finding_examples_text(struct arena *, const struct value_finding *);
void finding_examples_json(cJSON *object, const struct value_finding *);

/* Adds `findings`, as the values.drift event has them. */
void findings_json(struct arena *, cJSON *object, const finding_list *);
