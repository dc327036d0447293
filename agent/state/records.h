/* The records of queued runs, in order. Every stage reads them through this. */
#pragma once

#include "agent/state/queue.h"

struct run_record {
    const struct run *run;
    uint64_t ordinal; /* from 1, through all the runs */
    struct str record;
    const char *origin;
    uint64_t line;
    bool gone; /* it is only the key of a deleted record, and has no ordinal of its own */
};

/* Of `count` runs that stand side by side. Lives in the arena. A terminal shows `doing` with the
 * progress, unless it is NULL. */
struct records *records_open(struct arena *, const struct job *, const struct run *runs,
                             size_t count, const char *doing);

/* The record lasts until the next. */
bool records_next(struct records *, struct run_record *, struct err *);

/* The same, with those that are gone. */
bool records_next_change(struct records *, struct run_record *, struct err *);
