/* The repairs in force, written for people and for programs. */
#pragma once

#include "agent/mapping/repair.h"

/* Such as "amount: times 0.01, since run_…" and "city: read from country, since run_…". */
text_list repair_lines(struct arena *, const repair_list *);

/* Adds `repairs`. */
void repairs_json(struct arena *, cJSON *object, const repair_list *);
