/* Sets the table against a fresh read of its source, and mends what differs.
 *
 * `fresh` reads the source into a copy of the state, and makes its rows. The destination says which
 * ids differ. `verdicts` keeps those, and judges each by the key index: it knows which rows a sync
 * mode keeps, and which records have changed since the last delivery. watch.c is `compareEvery`. */
#pragma once

#include "agent/state/delivery.h"

enum { COMPARE_SHOWN = 10 };

/* Lives in the job's arena. */
struct tally {
    uint64_t same, missing, extra, different;
    uint64_t unread;   /* of the last three, where the source has changed since the last delivery */
    uint64_t waiting;  /* such changes while runs are queued, which then count only here */
    uint64_t kept;     /* rows without a record, which the sync mode leaves */
    uint64_t rejected; /* bad records, which could not be compared */
    uint64_t unmended; /* differences that a repair has left, or that came back at once */
    bool partial;      /* the read may have missed records, so rows count as kept */
    outcome_list queued;
    LIST(struct difference) first; /* of each kind */
    text_list columns;             /* all that differ */
};

static inline uint64_t tally_differences(const struct tally *tally)
{
    return tally->missing + tally->extra + tally->different;
}

/* Changes nothing, but that finding no difference ends the warnings of `compareEvery`. */
bool compare_table(const struct job *, struct tally *, struct err *);

/* The same, after delivering what is queued. It then corrects the key index, so that an ordinary
 * run writes what differs, syncs, and compares again. A kill leaves that to the next sync. */
bool compare_repair(const struct job *, struct tally *, outcome_list *, struct err *);

/* For the service, when nothing is queued or failing. Compares if `compareEvery` has passed, and
 * adds the outcomes of any sync it needs. Returns the time until the next, or 0 for never. */
int64_t compare_watch(const struct job *, outcome_list *);

/* What those share. The caller holds the delivery lock. `verdicts` is an empty one. */
struct verdicts;
bool compare_collect(const struct job *, struct verdicts *, struct tally *, struct err *);
