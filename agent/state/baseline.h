/* The shape that runs are compared with, and every version of it that there has been. */
#pragma once

#include "agent/mapping/mapping.h"
#include "agent/shape/layout.h"
#include "agent/shape/shape.h"
#include "agent/state/job.h"
#include "agent/warning/warning.h"

struct baseline {
    uint64_t version; /* 0 before the first run */
    struct shape shape;
    struct layout layout; /* of all the lines of fixed width so far */
    rename_list followed;
    text_list retired;     /* what `--no-rename` has said is gone */
    text_list unreviewed;  /* fields of columns that went, or turned into codes, without a pause */
    turn_list turns;       /* oldest first */
    warning_list warnings; /* of the findings that were loaded and are still open */
    uint64_t resettled;    /* how often it turned out late how a field is to be read */
};

/* Stored: never renumber. */
enum version_state { VERSION_ACCEPTED, VERSION_HELD, VERSION_REJECTED };

extern const char *const version_state_names[];

struct version {
    uint64_t number;
    enum version_state state;
    const char *hash, *run_id;
    int64_t time;
    uint64_t parent;     /* the baseline that it was compared with */
    rename_list renamed; /* since then */
    struct shape shape;
};

typedef LIST(struct version) version_list;

bool baseline_load(const struct job *, struct baseline *, struct err *);
bool baseline_versions(const struct job *, version_list *, struct err *);

/* `version->hash` is NULL when there is no such version. */
bool baseline_version(const struct job *, uint64_t number, struct version *, struct err *);

/* The rest go inside a transaction. The baseline that is replaced is kept for baseline_undo. */
void baseline_save(const struct job *, const struct baseline *was, const struct baseline *now);
void baseline_undo(const struct job *);
void baseline_replace(const struct job *, const struct baseline *); /* and keeps the one before */

/* Numbers the version if its number is 0, stores it and returns the number. */
uint64_t baseline_add_version(const struct job *, struct version);
void baseline_reject_version(const struct job *, uint64_t number);
