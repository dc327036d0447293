/* What a run changes. Its ids are sorted and merged with the key index, which tells what is new,
 * changed and gone; a second pass over the outbox then makes the rows. Memory stays flat. */
#pragma once

#include "agent/mapping/protected_id.h"
#include "agent/state/model.h"
#include "agent/state/queue.h"

struct changes_setup {
    const struct job *job;
    const struct model *model;
    const struct run *run; /* the first of a batch */
    size_t run_count;
    struct destination *destination;
    const struct ledger *ledger;
    uint64_t generation; /* of the key index to write */
    bool reload;         /* start from the ids in the destination, not from the key index */
};

struct changes {
    struct mapping mapping;
    struct protected_id *protection; /* NULL for plain ids */
    uint64_t key_digest;             /* differs when records get other ids than before */
    uint64_t digest;                 /* of the rows to be written; 0 if there are none */
    struct counts counts;            /* of all its runs */
    share_list shares;               /* of each, once its rows are made */
    struct sample *sample;           /* to keep for the next run's renames */
    uint64_t live, added;            /* rows before the run, and new ones among the written */
    uint64_t changed;                /* the written that are ROW_CHANGED */
    uint64_t older;                  /* the written that are ROW_OLDER */
    uint64_t keyless;                /* records that would be loaded if they had their key */
    uint64_t distinct, clashes; /* ids in the run; and records that lost out to a different one */
    uint64_t replaced;          /* of the deleted, those whose records have come under other ids */
    uint64_t reread;            /* records that the file had before it changed */
    bool rekeyed;               /* every record gets another id than before */
    uint64_t respelled;         /* as in the receipt */
    bool whole;                 /* the run has every record, so the rest are gone */
    struct changes_private *work;
};

/* Lives in the job's arena. Writes the next generation of the key index. */
bool changes_plan(const struct changes_setup *, struct changes *, struct err *);

/* For the ledger, so that a new state can tell that the rows are under another key. */
const char *changes_key_names(struct arena *, const struct changes *);

/* A `struct load`'s `next` and `confirm`, with the changes as their context. */
bool changes_next(void *changes, struct row *, struct err *);
bool changes_confirm(void *changes, struct err *);

/* Passes over the rows that an earlier try has confirmed, unless today's rows are others. */
bool changes_resume(struct changes *, struct err *);

/* After the last row: keeps the names that columns got, and counts and logs what did not fit. */
void changes_conclude(struct changes *);
