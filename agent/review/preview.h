/* The first records of a queued run, as they would load. */
#pragma once

#include "agent/review/accept.h"

/* Adds to `rows` an array for each record, with an object for each of the plan's columns: its
 * `text`, which is null for NULL, and if the cast has failed, the `original` and the `trouble`. */
bool preview_json(const struct job *, const struct acceptance *plan, cJSON *rows, struct err *);
