/* A repair multiplies every record. This finds those that are in another unit than the rest, and
 * that no comparison by key has shown, since they are new or their last value was lost. */
#pragma once

#include "agent/gate/examine.h"

/* The named field's range is taken to be its last one times `grown`. Counts the sampled records
 * that lie outside of it, and would lie inside if multiplied by `factor`. 0 if they are few. */
size_t strays_count(struct arena *, const struct value_examination *, const char *name,
                    double grown, double factor);
