/* What is known against each id, sorted on disk as the key index is. */
#pragma once

#include "agent/compare/compare.h"
#include "storage/keyindex.h"

struct verdict {
    uint64_t hash;
    struct difference difference; /* lasts until the next. Its id ends in a NUL */
    struct keyindex_entry entry;  /* as last delivered; `id` is NULL if there is none */
    bool unread;                  /* the source differs from that */
};

/* Lives in the job's arena. */
struct verdicts *verdicts_open(const struct job *);

/* A difference_fn, for what the destination finds. */
bool verdicts_add(void *verdicts, const struct difference *, struct err *);

/* That the source's record of this id is gone, or is not the one last delivered. One that is not
 * `sent` to the destination is taken to differ. */
bool verdicts_add_change(struct verdicts *, struct str id, enum row_action, bool sent,
                         struct err *);

/* Gives each id that differs once, and counts it and the others. After the first call nothing may
 * be added. `generation` is of the key index that the changes are from. */
bool verdicts_next(struct verdicts *, uint64_t generation, struct tally *, struct verdict *,
                   struct err *);
