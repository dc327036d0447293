/* Observes the records of a long run on a second thread, while the next are read. */
#pragma once

#include "agent/shape/observe.h"

/* Lives in the arena. */
struct observing *observing_open(struct arena *);

/* One that this may be given, and that lives as long. */
struct observer *observing_new_observer(struct observing *, const struct conventions *);

/* As observer_add, but a failure may show only at a later call. */
bool observing_add(struct observing *, struct observer *, struct str record, uint64_t line,
                   struct err *);

/* Before anything else is done with an observer. */
bool observing_catch_up(struct observing *, struct err *);
