/* A CSV file that is cut off inside its last cell reads like a whole one. It shows only by lacking
 * the line end that the resource's exports usually have, which the unit's memo keeps track of. */
#pragma once

#include "agent/source/source.h"

/* For each file of a unit, once it is read. */
bool file_check_ending(const struct source_call *, struct unit *, const char *path,
                       const struct reading *, struct err *);
