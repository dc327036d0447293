/* The second stage: the gate, which passes or holds the run at the head of the queue.
 *
 * `examine` sets the run against the baseline, with `guess_renames` and `key_format` for what only
 * its records show, `layout_drift` for lines of fixed width, and `value_drift` and `repair_watch`
 * for their values. gate.c acts on the result. */
#pragma once

#include "agent/gate/examine.h"

/* Passes or holds a run that has not passed yet, and updates its stage. */
bool gate_meet(const struct job *, struct run *, struct err *);

/* The model that passing would leave. `accepted` follows guessed renames too. */
struct model gate_outcome(const struct job *, const struct examination *, bool accepted);

/* Inside a transaction: makes the run's shape the baseline. */
void gate_pass(const struct job *, struct run *, const struct examination *, bool accepted);

/* For a run behind the head, which passes early only if that changes nothing for those ahead. */
bool gate_pass_if_quiet(const struct job *, struct run *, struct err *);
