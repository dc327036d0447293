/* Rename detection, fed from the state: the sample that the last delivery left, and the outbox. */
#pragma once

#include "agent/state/queue.h"

/* Fills `run->gate.guesses`, unless that has been done, for what `comparison` leaves unpaired. */
bool guess_renames(const struct job *, struct run *, const struct comparison *, struct err *);
