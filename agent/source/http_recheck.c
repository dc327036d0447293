#include "agent/source/http_doubt.h"

#include <stdlib.h>

/* A refusal is an answer too, and leaves the page empty. False if the server gave none. */
static bool probe(const struct crawl *crawl, int64_t steps, struct page *page)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct err err = {0};
    const char *address = http_paging_step(&arena, crawl->api->paging, crawl->first_url, steps);
    return http_page_read(crawl->api, &arena, address, NULL, NULL, page, &err) ||
           err.kind != ERR_RETRY || page->status == 500;
}

/* An API that counts from 1 refuses 0, or has nothing there, or gives one of its other pages. */
static struct doubt check_zero(const struct crawl *crawl, struct http_habits *habits)
{
    struct page zero;
    if (!probe(crawl, -1, &zero))
        return (struct doubt){0};
    if (zero.records && !http_crawl_has_start_of(crawl, &zero))
        return (struct doubt){"the API counts from 0, so its first records are not read. Set "
                              "`paginate.start: 0`"};
    habits->counts_as_set = crawl->records;
    return (struct doubt){0};
}

/* Offset 1 should start with the second record. An API that counts from 1 may take 0 for 1. */
static struct doubt check_offsets(const struct crawl *crawl, struct http_habits *habits)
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

struct doubt http_recheck_counting(const struct crawl *crawl, struct http_habits *habits)
{
    const struct paging *paging = crawl->api->paging;
    const struct clue *total = http_clues_find(&crawl->first.clues, CLUE_TOTAL);
    if (!http_paging_is_counted(paging) || habits->counts_as_set ||
        (total && total->number == crawl->records))
        return (struct doubt){0};
    uint64_t start = strtoull(paging->start, NULL, 10);
    struct doubt doubt = {0};
    if (start == 1)
        doubt = check_zero(crawl, habits);
    else if (!start && paging->type == PAGING_OFFSET)
        doubt = check_offsets(crawl, habits);
    /* A probe proves nothing unless the first page still starts as it did. It does not after a new
     * record at its top, nor if records without a key differ in each answer. */
    struct page again;
    return doubt.cause && probe(crawl, 0, &again) && again.leading[0] == crawl->first.leading[0]
               ? doubt
               : (struct doubt){0};
}

/* 0 if there is no answer, or it states none. */
static uint64_t total_at(struct api api, const char *path, const char *cursor)
{
    SCOPED(arena_free) struct arena arena = {0};
    api.sent = cursor;
    struct crawl crawl =
        http_crawl_start(&arena, &api, http_request_first(&arena, &api, path), NULL, NULL);
    (void)http_crawl_next(&crawl, &(struct err){0});
    return crawl.total.number;
}

bool http_recheck_total_is_unfiltered(const struct api *api, const char *path, const char *latest)
{
    uint64_t total = total_at(*api, path, NULL);
    return total && total_at(*api, path, latest) >= total;
}

/* Nothing stood behind a page that was short, or that led to no other. */
static bool may_hide_more(const struct crawl *crawl, const struct http_habits *habits)
{
    uint64_t size = crawl->filled > 1   ? crawl->first.records
                    : habits->page_size ? habits->page_size
                                        : crawl->api->paging->size;
    bool led_on = crawl->pages > crawl->last_filled_number || crawl->end == END_REPEAT;
    return led_on && size && crawl->last_filled.records >= size;
}

/* The second pass. It counts from the record that the first began with, as any that have been added
 * above that one since have pushed none out of sight. */
struct pass {
    const struct crawl *first;
    uint64_t wanted; /* how many records to compare */
    uint64_t records, keys;
    bool aligned;
    bool moved; /* a record that ended a page stands elsewhere */
};

static bool pass_over(void *context, struct page_item item, struct err *err)
{
    struct pass *pass = context;
    const struct crawl *first = pass->first;
    if (!pass->aligned && item.key == first->first.leading[0])
        *pass = (struct pass){.first = first,
                              .wanted = pass->records ? first->records : pass->wanted,
                              .aligned = true};
    if (pass->records == pass->wanted)
        return true;
    size_t place = http_crawl_place_of_end(first, item.key);
    pass->keys += item.key;
    pass->records++;
    pass->moved |= place != MAP_NONE && place != pass->records;
    return err_none(err);
}

bool http_recheck_shift(const struct crawl *crawl, const struct http_habits *habits, bool *shifted,
                        struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    *shifted = false;
    if (!crawl->records ||
        !(crawl->by_place || (crawl->placed && crawl->placed + 1 >= crawl->pages)))
        return true;
    struct pass pass = {.first = crawl, .wanted = crawl->records};
    if (!may_hide_more(crawl, habits))
        pass.wanted -= crawl->last_filled.records;
    struct crawl again = http_crawl_start(&arena, crawl->api, crawl->first_url, pass_over, &pass);
    while (pass.records < pass.wanted && http_crawl_next(&again, err))
        continue;
    uint64_t keys = crawl->keys - (pass.wanted < crawl->records ? crawl->last_filled.keys : 0);
    /* Without a key an edited record looks like another, so only a sign of movement counts. */
    bool fewer = pass.records < pass.wanted ||
                 again.first.clues.of[CLUE_TOTAL].number < crawl->first.clues.of[CLUE_TOTAL].number;
    *shifted = pass.keys != keys && (crawl->api->call->resource->key.len || pass.moved || fewer);
    return err_none(err);
}
