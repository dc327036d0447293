/* How far the source has been read: a checkpoint for the snapshot, or one for each file. */
#pragma once

#include "agent/state/job.h"
#include "agent/warning/warning.h"

/* What was last read of one unit of the source, and under which terms. */
struct checkpoint {
    const char *stamp;
    uint64_t digest;     /* of the records; 0 if never read */
    uint64_t settings;   /* the configuration and the mapping edits */
    uint64_t reload;     /* the reloads that had been asked for */
    uint64_t rereads;    /* likewise */
    uint64_t secrets;    /* the keys of `hash`, where a read may leave records out; or 0 */
    uint64_t full;       /* the --full that it answered */
    uint64_t file_order; /* of a part: the sequence number of its first read */
    uint64_t sequence;   /* of the last run that was queued of it */
    bool skipped;
    warning_list warnings; /* of the last read */
    uint64_t scope, zone;  /* as the unit gave them */

    /* With a cursor. */
    const char *position;
    bool resumed;        /* `digest` is not of a complete read, also where there is no cursor */
    int64_t complete_at; /* when the last one that was began */
};

/* A part that has its file order before it has been read. */
static inline bool checkpoint_is_reserved(const struct checkpoint *checkpoint)
{
    return checkpoint->file_order && !checkpoint->digest;
}

extern const struct json_layout checkpoint_layout[];

uint64_t checkpoint_key_of(const struct job *, const char *name);
bool checkpoint_load(const struct job *, uint64_t key, struct checkpoint *, struct err *);

/* Inside a transaction. */
void checkpoint_save(const struct job *, uint64_t key, const struct checkpoint *);
