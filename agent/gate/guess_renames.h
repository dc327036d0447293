/* Rename detection, fed from the state: the sample that the last delivery left, and the outbox. */
#pragma once

#include "agent/rename/sample.h"
#include "agent/shape/drift.h"
#include "agent/state/queue.h"

/* NULL on failure. */
struct sample *guess_load_sample(const struct job *, struct err *);

/* Inside a transaction. */
void guess_save_sample(const struct job *, const struct sample *);

/* Fills `run->guesses`, unless that has been done, for what `comparison` leaves unpaired. */
bool guess_renames(const struct job *, struct run *, const struct comparison *, struct err *);
