/* Whether a crawl has left records unread. http_unread.c judges that by what the pages said, with
 * no I/O. http_recheck.c makes further requests, for the gaps that no page shows by itself. */
#pragma once

#include "agent/source/http_crawl.h"

/* How an API's pages looked in earlier reads that were whole. It is the HTTP source's memo. */
struct http_habits {
    uint64_t terms;        /* a digest of the settings that the rest was seen under */
    uint64_t page_size;    /* of a first page that had a successor; 0 if there has been none */
    uint64_t names;        /* the digest of names in that page's clues */
    unsigned endings;      /* a bit for each enum paging_end that a read has had */
    bool states_end;       /* the last page has `next`, though empty */
    bool unfiltered_total; /* a probe has shown that its total takes no account of `cursorParam` */
    bool counts_as_set;    /* a probe has borne out `paginate.start` and `paginate.type` */
    const char *parents;   /* under `forEach`, the memo from reading those */
};

struct doubt {
    const char *cause; /* with the next step; NULL if there is no doubt */
    const char *field; /* of the envelope, or a header; may be NULL */
};

/* Of a crawl that has ended. `deletes` says that what it lacks would count as gone. */
struct doubt http_unread_judge(struct arena *, const struct crawl *, const struct http_habits *,
                               bool deletes);

/* Adds what a crawl has shown that left no doubt. */
void http_unread_learn(const struct crawl *, struct http_habits *);

/* Whether the API counts as `paginate` says. Once that is borne out, `habits` spares the asking. */
struct doubt http_recheck_counting(const struct crawl *, struct http_habits *);

/* Whether the total at `path` is no lower from the cursor `latest` on than for all records. */
bool http_recheck_total_is_unfiltered(const struct api *, const char *path, const char *latest);

/* When a record leaves a page that has been read, those behind it move up, and one is skipped. So
 * this asks for the pages again, and sets `*shifted` if they have other keys by now. */
bool http_recheck_shift(const struct crawl *, const struct http_habits *, bool *shifted,
                        struct err *);
