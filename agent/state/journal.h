/* What has come from a database's log. A resource's journal has its table's changes until a run
 * takes them, and counts as part of the outbox. A connection's stream says how far all of them
 * reach.
 *
 * One process adds to the journals while others take from them. So each function that writes goes
 * inside a transaction, and starts from what is stored by then. */
#pragma once

#include "agent/state/job.h"
#include "agent/warning/warning.h"

/* Stored: never renumber. */
enum journal_state {
    JOURNAL_NONE,    /* the stream has yet to look at the table */
    JOURNAL_JOINING, /* it takes changes, but may lack some */
    JOURNAL_OPEN,    /* it has each change that a copy made from now on lacks */
    JOURNAL_POLLED,  /* the table cannot be captured */
    JOURNAL_LEFT,    /* it had no room */
};

struct journal {
    const char *resource;
    enum journal_state state;
    const char *reason; /* why the table is polled, or NULL */
    uint64_t epoch;     /* changes with each gap */
    uint64_t terms;     /* a digest of how the table was published when it joined */
    text_list key;      /* its columns */

    /* Blocks. Those from `end` on may hold a part of a transaction. */
    uint64_t first, end, next;
    uint64_t bytes;
};

typedef LIST(struct journal) journal_list;

bool journal_load(const struct job *, struct journal *, struct err *);

/* Of the job's connection, whether or not they are still configured. */
bool journal_list_all(const struct job *, journal_list *, struct err *);

/* Of a resource whose connection has `capture: log`. NULL if it is or will be read from there. */
const char *journal_why_polled(const struct job *, const struct journal *);

/* "log", "poll", or "new" before the stream has seen it. */
const char *journal_mode(const struct job *, const struct journal *);

/* Adds `mode`, `reason` and `waitingBytes`. */
void journal_json(cJSON *object, const struct job *, const struct journal *);

/* Leaves `block` empty if it is gone. */
bool journal_read(const struct job *, uint64_t number, struct buf *block, struct err *);

/* Empties the journal, and gives it this state and a new epoch. */
void journal_restart(const struct job *, struct journal);
void journal_restart_all(const struct job *); /* of the connection, and with no state */
void journal_set_state(const struct job *, enum journal_state, const char *reason);

/* False if the outbox has no room for it, and so the journal must be restarted. */
bool journal_add(const struct job *, struct str block);

/* Lets the blocks that have been added be read, or else removes them. */
void journal_settle(const struct job *, bool whole);

/* Removes the blocks before that one. */
void journal_release(const struct job *, uint64_t number);

/* Of a connection. Its functions take the job of the resource that stands for it. */
struct stream_state {
    const char *system; /* NULL before the first contact */
    const char *slot, *publication;
    uint64_t publication_id;
    bool made_slot;
    uint64_t position;    /* all that was committed before it is in the journals */
    uint64_t last_commit; /* the last transaction before that, and its id */
    uint64_t last_xid;
    int64_t heard_at;
    uint64_t wal_bytes; /* that the slot held when last asked */
};

bool stream_load(const struct job *, struct stream_state *, struct err *);

/* Whether it has been heard from in the last minute. */
bool stream_is_fresh(const struct stream_state *);

void stream_save(const struct job *, const struct stream_state *);

/* With its journals. */
void stream_forget(const struct job *);

/* Adds the warning about connections that have one, and are no longer captured. */
bool stream_warn_of_abandoned(const struct job *site, warning_list *, struct err *);
