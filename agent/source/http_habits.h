/* How an API's pages looked in earlier reads that were whole. It is the HTTP source's memo. */
#pragma once

#include "platform/base/mem.h"

struct habits {
    uint64_t terms;        /* a digest of the settings that the rest was seen under */
    uint64_t page_size;    /* of a first page that had a successor; 0 if there has been none */
    uint64_t names;        /* the digest of names in that page's clues */
    unsigned endings;      /* a bit for each enum paging_end that a read has had */
    bool states_end;       /* the last page has `next`, though empty */
    bool unfiltered_total; /* a probe has shown that its total takes no account of `cursorParam` */
    bool counts_as_set;    /* a probe has borne out `paginate.start` and `paginate.type` */
};

/* Nothing is known from a memo that is NULL, or was written under other terms. */
struct habits habits_read(const char *memo, uint64_t terms);
const char *habits_write(struct arena *, const struct habits *);
