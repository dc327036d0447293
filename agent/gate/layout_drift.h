/* Holds a run of fixed width whose lines have moved under its columns. */
#pragma once

#include "agent/gate/examine.h"

/* Adds the finding, if there is one. */
void layout_drift_examine(const struct job *, const struct run *, struct examination *);

/* What the baseline has once the run has passed. An accepted layout starts its habits anew. */
struct layout layout_drift_learn(const struct job *, const struct run *,
                                 const struct examination *);
