/* One page of an API: asking for it until it comes, and reading it. */
#pragma once

#include "agent/source/http_clues.h"
#include "agent/source/http_request.h"

enum { PAGE_LEADING = 3 };

/* Bad records count like any other, since they take a place in the API's order. */
struct page {
    struct url url; /* where the redirects have led */
    long status;    /* 0 if there was no answer */
    uint64_t records;
    uint64_t digest;                /* of the records */
    uint64_t keys;                  /* the sum of the digests of their keys */
    uint64_t leading[PAGE_LEADING]; /* those digests, for the first records */
    uint64_t last_key;              /* and for the last */
    const char *link;               /* to the next page, in the Link header */
    struct clues clues;
    uint64_t cell_errors, cells_cut;
    enum paging_end end; /* after a failure, what `endsWith` would call that answer */
};

/* A record of a page, good or bad. It lasts for the call. */
struct page_item {
    const char *fault; /* NULL for a good record */
    struct str text;
    uint64_t line;
    uint64_t key;                      /* the digest of its key, or without one of all of it */
    const text_list *names, *numbered; /* of the page's header, for its first record; else NULL */
};

typedef bool page_item_fn(void *context, struct page_item, struct err *);

/* `take` may be NULL. When it gets a record, the page has counted that one. */
bool http_page_read(const struct api *, struct arena *, const char *address, page_item_fn *take,
                    void *context, struct page *, struct err *);
