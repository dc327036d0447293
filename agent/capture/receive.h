/* Sorts the stream's changes into the journals, and confirms them once they are stored there.
 *
 *     block = sized message*
 *
 * Each is pgoutput's own. A change has its transaction's BEGIN and its RELATION before it in the
 * same block. A TRUNCATE stands for all that only a new copy can tell. */
#pragma once

#include "agent/capture/tables.h"
#include "agent/state/journal.h"

/* For the candidates that can be captured, on a stream that has begun at `start`. Lives in the
 * job's arena, and keeps `stream` up to date. */
struct receiver *receiver_open(const struct job *, struct db *, const struct tables *,
                               struct stream_state *, uint64_t start,
                               void (*ring)(const char *resource), struct err *);

/* Goes on until all is stored that lies before `position`, and the steady clock shows `time`. It
 * ends between two transactions. False without an error if it has declared a gap. */
bool receiver_run(struct receiver *, uint64_t position, int64_t time, struct err *);
