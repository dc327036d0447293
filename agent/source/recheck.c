#include "agent/source/recheck.h"

#include <stdlib.h>

/* A refusal is an answer too, and leaves the page empty. False if the server gave none. */
static bool probe(const struct crawl *crawl, int64_t steps, struct page *page)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct err err = {0};
    const char *address = paging_step(&arena, crawl->api->paging, crawl->first_url, steps);
    return page_read(crawl->api, &arena, address, NULL, page, &err) || err.kind != ERR_RETRY ||
           page->status == 500;
}

/* An API that counts from 1 refuses 0, or has nothing there, or gives one of its other pages. The
 * first page is asked for again in case a new record has come to stand at its top. */
static struct doubt check_zero(const struct crawl *crawl, struct habits *habits)
{
    struct page zero, one;
    if (!probe(crawl, -1, &zero))
        return (struct doubt){0};
    if (zero.records && !crawl_has_start_of(crawl, &zero) && probe(crawl, 0, &one) &&
        zero.leading[0] != one.leading[0])
        return (struct doubt){"the API counts from 0, so its first records are not read. Set "
                              "`paginate.start: 0`"};
    habits->counts_as_set = crawl->records;
    return (struct doubt){0};
}

/* Offset 1 should start with the second record. An API that counts from 1 may take 0 for 1. */
static struct doubt check_offsets(const struct crawl *crawl, struct habits *habits)
{
    const struct doubt from_one = {"the API counts offsets from 1. Set `paginate.start: 1`"};
    const struct page *first = &crawl->first;
    struct page page;
    if (first->records == 1 || !probe(crawl, 1, &page) || !page.records)
        return (struct doubt){0};
    if (!first->records)
        return from_one;
    bool same = page.leading[0] == first->leading[0];
    if (same && !probe(crawl, 2, &page))
        return (struct doubt){0};
    bool nearby = !page.records;
    for (size_t i = 0; i < PAGE_LEADING; i++)
        nearby |= page.leading[0] == first->leading[i];
    if (!nearby && first->records > 1U + same)
        return (struct doubt){"the API seems to take the offset for a page's number. Set "
                              "`paginate.type: page`"};
    /* That reads one record twice, which only a key makes harmless. */
    if (same && page.leading[0] == first->leading[1] && first->leading[0] != first->leading[1] &&
        !crawl->api->call->resource->key.len)
        return from_one;
    habits->counts_as_set = true;
    return (struct doubt){0};
}

struct doubt recheck_counting(const struct crawl *crawl, struct habits *habits)
{
    const struct paging *paging = crawl->api->paging;
    const struct clue *total = clues_find(&crawl->first.clues, CLUE_TOTAL);
    if (!paging_is_counted(paging) || habits->counts_as_set ||
        (total && total->number == crawl->records))
        return (struct doubt){0};
    uint64_t start = strtoull(paging->start, NULL, 10);
    if (start == 1)
        return check_zero(crawl, habits);
    return !start && paging->type == PAGING_OFFSET ? check_offsets(crawl, habits)
                                                   : (struct doubt){0};
}

/* Nothing stood behind a page that was short, or that led to no other. */
static bool may_hide_more(const struct crawl *crawl, const struct habits *habits)
{
    uint64_t size = crawl->filled > 1   ? crawl->first.records
                    : habits->page_size ? habits->page_size
                                        : crawl->api->paging->size;
    bool led_on = crawl->pages > crawl->last_filled_number || crawl->end == END_REPEAT;
    return led_on && size && crawl->last_filled.records >= size;
}

bool recheck_shift(const struct crawl *crawl, const struct habits *habits, bool *shifted,
                   struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    uint64_t pages = crawl->last_filled_number, keys = crawl->keys;
    *shifted = false;
    if (!crawl->by_place || !pages)
        return true;
    if (!may_hide_more(crawl, habits)) {
        pages--;
        keys -= crawl->last_filled.keys;
    }
    struct crawl again = crawl_start(&arena, crawl->api, crawl->first_url, NULL);
    while (again.pages < pages && crawl_next(&again, err))
        continue;
    *shifted = again.keys != keys;
    return err_none(err);
}
