/* A walk through the pages of an API, from the first to what `paginate` takes for the last. */
#pragma once

#include "agent/source/http_page.h"
#include "platform/base/map.h"

/* What the pages so far came to. A page that repeats another is not among them. */
struct crawl {
    const struct api *api;
    struct arena *arena;
    const char *first_url;
    page_item_fn *take; /* may be NULL */
    void *context;

    struct buf *address; /* of the next page; empty after the last */
    enum paging_end end;
    long status;     /* of the last answer */
    bool stopped;    /* by `take`, without a failure */
    bool by_place;   /* pages are asked for by their number or offset */
    uint64_t placed; /* tokens or links that held such a number, under whatever name */

    uint64_t pages, records;
    uint64_t filled, empty_in_a_row; /* pages with records, and without */
    uint64_t widest;                 /* the most records on a page */
    uint64_t passed;                 /* the offsets that empty pages stood for */
    uint64_t repeats; /* records that an earlier page had too, if the caller has counted them */
    uint64_t keys;    /* the sum over all pages */
    uint64_t cell_errors, cells_cut;

    /* Their URLs, links and tokens do not last. */
    struct page first, last_filled, last; /* `last` is the last that was no 404 or 204 */
    uint64_t last_filled_number;

    struct clue total, total_pages; /* the lowest that was stated: both can change meanwhile */
    struct clue error;
    struct map seen;
};

struct crawl http_crawl_start(struct arena *, const struct api *, const char *first_url,
                              page_item_fn *take, void *context);

/* Reads one more page. False at the end, and on failure. */
bool http_crawl_next(struct crawl *, struct err *);

/* Whether one of the pages began with the same record. */
bool http_crawl_has_start_of(const struct crawl *, const struct page *);

/* How many records had been read at the end of the page that ended with this key, or MAP_NONE. */
size_t http_crawl_place_of_end(const struct crawl *, uint64_t key);

/* Whether the API has stated a total, and no record of it is left. */
bool http_crawl_has_total(const struct crawl *);
