/* Making and ending repairs. */
#pragma once

#include "agent/gate/examine.h"

/* Adds those that the held run's findings call for to the model, and fails with the reason if they
 * cannot be made. */
bool repair_make(const struct job *, const struct run *, const struct examination *, struct model *,
                 struct err *);

/* For a run that is accepted as it is: ends those that the source has made needless. Fails if a
 * field under repair has changed in another way, since the repair could then be wrong. */
bool repair_retire(const struct job *, const struct run *, const struct examination *,
                   struct model *, struct err *);

/* Ends that of the column's field, and of those it was swapped with. False if there is none. */
bool repair_end(const struct job *, struct model *, const char *column);
