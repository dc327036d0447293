/* `capture: log`: changes from Postgres's log. It has two halves, which meet in the journals.
 *
 * The stream serves a connection. `tables` finds which can be captured, and publishes them. `slot`
 * keeps the slot, and notices a gap. `join` starts a table's journal. `receive` sorts the changes
 * into the journals, and only then confirms them. stream.c does these in turn, and `trial` is their
 * part of `siphon test`.
 *
 * A read serves a table. read.c chooses between a copy and the journal, `cut` says which
 * transactions either has, and `span` makes records of those in the journal. */
#pragma once

#include "agent/connect/probe.h"
#include "agent/source/source.h"
#include "agent/state/journal.h"
#include "agent/state/resources.h"

/* These take the job of a stream. The first two record its health. */

/* Has the journals reach the present, by itself or by waiting for whoever has the stream. That
 * position is put in `reached`. */
bool capture_catch_up(const struct job *, uint64_t *reached, struct err *);

/* Keeps the journals up to date until it fails. Calls `ring` with each resource that has news. */
void capture_follow(const struct job *, void (*ring)(const char *resource), struct err *);

/* Removes the slot and the publication if Siphon made them, and adds a sentence about each. */
bool capture_drop(const struct job *, text_list *said, struct err *);

struct slot {
    bool exists, active, lost;
    bool foreign; /* it is of another database, or not for pgoutput */
    uint64_t confirmed, held_bytes;
    uint64_t present; /* the end of the server's log */
};

bool capture_look(const struct job *, struct slot *, struct err *);
void capture_test(const struct job *, const job_list *resources, struct probe *);

/* These take the job of any resource. */

/* Whether it is not to be read now. Its journal takes what changes meanwhile. */
bool capture_puts_off(const struct job *);

/* Whether a read is due now that its queue may be empty: one that was `put_off`, or one for what
 * has changed meanwhile. */
bool capture_is_behind(const struct job *, bool put_off);

struct capture_taken {
    bool changes;    /* the read is of the journal, and not of the table */
    uint64_t blocks; /* those before this one may go once the read is stored */
};

/* In place of the driver's `read`. */
bool capture_read(const struct job *, struct source_call *, struct unit *, struct capture_taken *,
                  struct err *);
