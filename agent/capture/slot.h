/* The replication slot, and whether it goes on where the journals end. The job is the stream's. */
#pragma once

#include "agent/capture/capture.h"
#include "platform/db/db.h"

bool slot_look(const struct job *, struct db *, const char *name, struct slot *, struct err *);

/* Fails if it is no slot for Siphon, or if there is none and the server has no room for one. */
bool slot_check(const struct job *, struct db *, const struct slot *, struct err *);

/* Leaves a slot from which `stream` goes on, and stores that. `system` is the server's. */
bool slot_prepare(const struct job *, struct db *, const char *system, uint64_t publication_id,
                  struct stream_state *, struct slot *, struct err *);

/* Has every table copied again, and `stream` start anew. */
bool slot_declare_gap(const struct job *, struct stream_state *, const char *cause, struct err *);

/* Removes the slot and the publication that `stream` names, as far as Siphon made them. */
bool slot_remove(const struct job *, struct db *, const struct stream_state *, text_list *said,
                 struct err *);
