/* A resource's runs in the outbox, oldest first. */
#pragma once

#include "agent/shape/drift.h"
#include "agent/shape/layout.h"
#include "agent/state/checkpoint.h"

/* Stored: never renumber. */
enum stage { STAGE_WAITING, STAGE_HELD, STAGE_PASSED, STAGE_BRAKED };

struct run_at_gate {
    uint64_t version; /* of the shape */
    bool guessed, respelled, moved_baseline;
    bool quiet; /* it has passed, and brought nothing new */
    pairing_list guesses;
    uint64_t findings;  /* of value drift, when it was held */
    const char *reason; /* in a line, as of then. NULL if an earlier version held it */
    bool renamed_key;   /* to a field that is not known to have the same values */
};

struct run_at_brake {
    uint64_t deletes, live, deletes_accepted;
    bool rekeyed;  /* those rows are under an old key */
    bool rescoped; /* those rows may only be hidden */
};

/* To a destination without transactions: a digest of its rows, and how many have arrived. */
struct run_sent {
    uint64_t plan, confirmed;
};

struct run {
    const char *id;
    uint64_t sequence;
    int64_t read_at, held_at;
    uint64_t records, unparsed, bytes;
    uint64_t gone; /* what the sink's `gone` got, which stands between the records */
    enum stage stage;

    const char *part; /* the name of its unit */
    file_list files;
    const char *folder; /* these two as the unit gave them */
    uint64_t checkpoint_key;
    struct checkpoint checkpoint, before;
    const char *totals; /* as JSON: a row that was left out, and may once have been loaded */
    LIST(struct layout) layouts; /* of its files, if they are of fixed width */
    bool complete;               /* a snapshot of the whole resource */
    bool logged;  /* it has all that has changed since the run before, each record once */
    bool full;    /* to be written whatever the key index says */
    bool replay;  /* a part that the destination may have from before a reload */
    bool seen;    /* a part that has been through the gate before */
    bool guarded; /* false if an earlier version read it, which may have sent it under plain ids */

    struct run_at_gate gate;
    struct run_at_brake brake;
    struct run_sent sent;
};

/* Whether it is one of several files that are each read once. */
static inline bool run_is_part(const struct run *run)
{
    return run->part[0];
}

/* For model_run_mapping. */
static inline uint64_t run_old_order(const struct run *run)
{
    return run->seen ? run->before.file_order + !run->before.file_order : 0;
}

static inline bool run_is_held(const struct run *run)
{
    return run->stage == STAGE_HELD || run->stage == STAGE_BRAKED;
}

typedef LIST(struct run) run_list;

/* `head->id` is NULL when the queue is empty. */
bool queue_head(const struct job *, struct run *head, struct err *);
bool queue_list(const struct job *, run_list *, struct err *);

/* The run behind one. False if there is none. */
bool queue_next(const struct job *, const struct run *, struct run *next, struct err *);

/* The queue added up, in constant memory. */
struct backlog {
    struct run head;
    uint64_t runs, records, bytes;
};

bool queue_backlog(const struct job *, struct backlog *, struct err *);

/* Adds the run_outcome of each run, which takes a quarter of the memory of queue_list. */
bool queue_outcomes(const struct job *, outcome_list *, struct err *);

bool queue_shape(const struct job *, uint64_t sequence, struct shape *, struct err *);

/* The shape of the newest queued run, which is empty if there is none. */
bool queue_last_shape(const struct job *, struct shape *, struct err *);

/* Gives the next run its sequence number and its id. Under the read lock. */
bool queue_number(const struct job *, struct run *, struct err *);

/* The rest go inside a transaction. */
void queue_add(const struct job *, const struct run *, const struct shape *);
void queue_save(const struct job *, const struct run *);
void queue_save_shape(const struct job *, const struct run *, const struct shape *);

/* For a failed run: keeps the checkpoint from before it, and uses up its sequence number. */
void queue_reserve(const struct job *, const struct run *);

/* Takes the run and its records out, and writes how it ended into the history. */
void queue_remove(const struct job *, const struct run *, enum status, const struct counts *);

/* Clears what was written under a sequence number that was never queued. */
void queue_abandon(const struct job *, uint64_t sequence);

struct outcome run_outcome(const struct run *);

/* Why it is held, in a line of names and counts. */
const char *run_reason(struct arena *, const struct run *);

/* Of the head of a queue. It differs when another run is held, or the same for another reason. */
const char *run_stamp(struct arena *, const struct run *);

/* A document with the `change` that holds the head, as home gets it. NULL if there is none, or it
 * is of another run. It is saved inside a transaction. */
const cJSON *queue_load_change(const struct job *, const struct run *head, struct err *);
void queue_save_change(const struct job *, const struct run *head, cJSON *document);
