/* This agent's side of the ledger: what it has delivered, and what it is about to. */
#pragma once

#include "agent/destination/destination.h"
#include "agent/state/job.h"
#include "agent/warning/warning.h"

/* What one run of a batch came to. */
struct share {
    const char *run_id;
    struct counts counts;
};

typedef LIST(struct share) share_list;

/* What holds once a run is in the destination. */
struct receipt {
    const char *run_id; /* NULL for none */
    uint64_t serial;    /* also names the generation of the key index */
    uint64_t reload;    /* that the run was read for */
    uint64_t rereads;   /* that had been asked for */
    uint64_t key_digest;
    enum sync_mode mode;
    int64_t replay_since; /* when the last reload began, if it found rows */
    saved_list automatic;
    struct counts counts;
    share_list shares;     /* of a pending batch, whose last run `run_id` is */
    uint64_t scope;        /* of the last run that could delete */
    uint64_t settings;     /* that it was delivered under */
    uint64_t zone;         /* that its query ran in */
    uint64_t live;         /* rows */
    warning_list warnings; /* of what the destination then holds */
    bool counted;          /* those know of all rows with values that did not fit */
    bool protected_ids;

    /* By the destination's clock, or 0. */
    int64_t added_at;    /* when a run last added a row */
    int64_t rekeyed_at;  /* older rows are under an old key */
    int64_t remapped_at; /* older rows were written under other settings */
    uint64_t restated;   /* of those, versions that have been written again in their place */
    int64_t unfilled_at; /* older rows may lack the `unfilled` columns, which were lost */
    text_list unfilled;
    uint64_t respelled; /* the sequence number from which keys are spelled anew, or 0 */

    bool rehearsed; /* only pretended, in a copy of the state */
};

/* What a column was filled with. */
struct meaning {
    const char *column, *field;
    uint64_t since;        /* the renames that had been followed */
    uint64_t unit, format; /* digests: of what changes every value, and of what may change some */
    bool automatic;
};

/* The mapping as it was last set against the table. */
struct mapped {
    uint64_t settings;
    LIST(struct meaning) meanings;
    text_list changed; /* columns that rows from `before` may have in an earlier meaning */
    text_list moved;   /* those of them with another field or unit */
    int64_t before;
};

/* `pending` is written before the destination commits, and is `done` once the ledger has it. */
struct delivery {
    struct receipt done, pending;
    uint64_t reloads;        /* asked for so far; the source is read anew for each */
    uint64_t rereads;        /* likewise, by repairs, which leave the key index in force */
    uint64_t doubts;         /* runs that were discarded when a part of them may have arrived */
    uint64_t doubts_settled; /* how many there were at the last `sync --full` */
    const char *taken_over;  /* the foreign run that the operator has agreed to replace */

    LIST(uint64_t) lost; /* the checkpoint keys of files whose runs were damaged */
    bool after_due;      /* rows have changed since `output.after` last ran */
    struct mapped mapped;
    int64_t compared_at;
    warning_list warnings; /* from looking at the table between deliveries */
};

bool delivery_load(const struct job *, struct delivery *, struct err *);

/* The first goes inside a transaction, and the second makes its own. */
void delivery_save(const struct job *, const struct delivery *);
bool delivery_commit(const struct job *, const struct delivery *, struct err *);
