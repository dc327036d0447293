/* Repairs: typed columns that undo a swap or a change of scale, from one run on. */
#pragma once

#include "agent/gate/examine.h"

/* Adds those that the held run's findings call for to the model, and fails with the reason if they
 * cannot be made. Unless they are `wanted`, it only ends those that the source has made needless.
 */
bool repair_plan(const struct job *, const struct run *, const struct examination *, bool wanted,
                 struct model *, struct err *);

/* Ends the column's repair, if it has one, with the next run. */
bool repair_end(const struct job *, struct model *, const char *column);
