/* The warnings about what the destination holds. They go into the receipt, and so come true with
 * the delivery that they describe. */
#pragma once

#include "agent/load/changes.h"

/* After a run's rows are written, in the same transaction. */
bool audit_run(const struct changes_setup *, const struct changes *, struct receipt *,
               struct err *);

/* When there is no run. Someone may have mended rows by hand, or an earlier version wrote them. */
bool audit_idle(const struct job *, struct model *, struct destination *, struct err *);

/* Before a run is written: carries the columns that rows may lack over to its receipt. */
void audit_note_unfilled(const struct job *, const struct receipt *done, const struct ledger *,
                         struct receipt *);

/* audit_keys.c: the part of audit_run that the run's ids tell. */
bool audit_keys(const struct changes_setup *, const struct changes *, struct receipt *,
                struct err *);
