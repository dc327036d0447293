/* A column's repair, written for people and for programs. */
#pragma once

#include "agent/mapping/mapping.h"

/* "amount: scale 0.01" or "city: from country", for each column that has one. */
text_list repair_lines(struct arena *, const column_list *);

/* Adds `repairs`. */
void repairs_json(struct arena *, cJSON *object, const column_list *);
