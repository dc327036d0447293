/* A repair applies to every record, so the gate makes sure that it still fits them. */
#pragma once

#include "agent/gate/examine.h"

/* Adds a finding where records seem back in the old unit, or a step takes a field unrepaired. */
void repair_watch(const struct job *, struct value_examination *);

/* Records in another unit than the rest, which no comparison by key shows if they are new. The
 * field's range is taken to be its last one times `grown`. Counts the sampled records that lie
 * outside of it, and would lie inside if multiplied by `factor`. 0 if they are few. */
size_t repair_watch_strays(struct arena *, const struct value_examination *, const char *name,
                           double grown, double factor);
