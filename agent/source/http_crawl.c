#include "agent/source/http_crawl.h"

#include "platform/crypto/crypto.h"

enum {
    MOST_EMPTY_PAGES = 1000,
    MOST_IDLE_PAGES = 3,
    MOST_LINKING_PAGES = 10,
    MOST_UNWANTED_RECORDS = 10000
};
enum { SEEN_URL, SEEN_RECORDS, SEEN_START, SEEN_END };

/* Stands between a page and the crawl's `take`. */
struct relay {
    struct crawl *crawl;
    struct page page;
    struct buf *held; /* the records of a page that may turn out to repeat another */
    uint64_t unwanted;
};

static bool has_seen(const struct crawl *crawl, unsigned what, uint64_t digest)
{
    return map_get(&crawl->seen, digest + what, STR("")) != MAP_NONE;
}

static void see(struct crawl *crawl, unsigned what, uint64_t digest)
{
    map_put(crawl->arena, &crawl->seen, digest + what, STR(""), 0);
}

bool http_crawl_has_start_of(const struct crawl *crawl, const struct page *page)
{
    return has_seen(crawl, SEEN_START, page->leading[0]);
}

size_t http_crawl_place_of_end(const struct crawl *crawl, uint64_t key)
{
    return map_get(&crawl->seen, key + SEEN_END, STR(""));
}

bool http_crawl_has_total(const struct crawl *crawl)
{
    return crawl->total.name[0] && crawl->total.number == crawl->records - crawl->repeats;
}

/* Once the sink has had enough, the page is still read on for a while: what says that there are
 * more pages often stands behind the records. */
static bool hand_on(struct relay *relay, struct page_item item, struct err *err)
{
    struct crawl *crawl = relay->crawl;
    if (crawl->stopped)
        return ++relay->unwanted < MOST_UNWANTED_RECORDS;
    if (!crawl->take || crawl->take(crawl->context, item, err))
        return true;
    crawl->stopped = err_none(err);
    return crawl->stopped;
}

static bool hand_on_or_hold(void *context, struct page_item item, struct err *err)
{
    struct relay *relay = context;
    if (!http_crawl_has_start_of(relay->crawl, &relay->page))
        return hand_on(relay, item, err);
    buf_sized(relay->held, (struct str){item.fault, item.fault ? strlen(item.fault) + 1 : 0});
    buf_sized(relay->held, item.text);
    buf_varint(relay->held, item.line);
    buf_u64(relay->held, item.key);
    return true;
}

static bool release(struct relay *relay, struct err *err)
{
    for (struct str held = buf_str(relay->held); held.len && !relay->crawl->stopped;) {
        struct str fault = str_take_sized(&held), text = str_take_sized(&held);
        struct page_item item = {.fault = fault.len ? fault.at : NULL, .text = text};
        item.line = str_take_varint(&held);
        item.key = str_take_u64(&held);
        if (!hand_on(relay, item, err))
            return false;
    }
    return true;
}

/* Clears the failure if `endsWith` takes such an answer for the end, or says that it could. */
static bool excuse(struct crawl *crawl, enum paging_end end, struct err *err)
{
    const struct paging *paging = crawl->api->paging;
    if (!end || (end == END_404 && !crawl->pages))
        return false;
    if (paging->ends_with[end]) {
        crawl->end = end;
        *err = (struct err){0};
        return true;
    }
    const struct err before = *err;
    return err_hint(
        err, "%s If this is how the API says that it has no more, add `%s` to `paginate.endsWith`.",
        before.hint, http_paging_end_names[end]);
}

static bool end_at_repeat(struct crawl *crawl, const char *cause, struct err *err)
{
    err_set(err, ERR_OPERATOR, "http.repeated_page", "%s", cause);
    err_set_hint(err, "Nothing was loaded. Check `paginate` against the API's documentation.");
    (void)excuse(crawl, END_REPEAT, err);
    crawl->address->len = 0;
    return false;
}

static void keep_lowest(struct clue *lowest, const struct clue *clue)
{
    if (clue && (!lowest->name[0] || clue->number < lowest->number))
        *lowest = *clue;
}

/* Beside a currency, and with no sign of pages, a bare `total` is an amount. */
static const struct clue *total_of(const struct crawl *crawl, const struct clues *clues)
{
    const struct clue *total = http_clues_find(clues, CLUE_TOTAL);
    bool amount = total && text_equal(total->name, "total") && clues->priced &&
                  !crawl->api->paging->type && !http_clues_find(clues, CLUE_SIZE);
    return total && !amount ? total : http_clues_find(clues, CLUE_COUNT);
}

/* Past the end, an API may state totals of 0. */
static void add_page(struct crawl *crawl, const struct page *page)
{
    const struct clues *clues = &page->clues;
    if (!crawl->pages++)
        crawl->first = *page;
    crawl->cell_errors += page->cell_errors;
    crawl->cells_cut += page->cells_cut;
    if (page->end != END_404 && page->end != END_204)
        crawl->last = *page;
    if (!page->records || clues->of[CLUE_ERROR].number == CLUE_PLAIN)
        keep_lowest(&crawl->error, http_clues_find(clues, CLUE_ERROR));
    if (page->records || crawl->pages == 1) {
        keep_lowest(&crawl->total, total_of(crawl, clues));
        keep_lowest(&crawl->total_pages, http_clues_find(clues, CLUE_PAGES));
    }
    crawl->empty_in_a_row = page->records ? 0 : crawl->empty_in_a_row + 1;
    if (!page->records) {
        uint64_t size = crawl->widest ? crawl->widest : crawl->api->paging->size;
        crawl->passed += size ? size : 1;
        return;
    }
    if (page->records > crawl->widest)
        crawl->widest = page->records;
    see(crawl, SEEN_RECORDS, page->digest);
    see(crawl, SEEN_START, page->leading[0]);
    crawl->filled++;
    crawl->records += page->records;
    map_put(crawl->arena, &crawl->seen, page->last_key + SEEN_END, STR(""), crawl->records);
    crawl->keys += page->keys;
    crawl->last_filled = *page;
    crawl->last_filled_number = crawl->pages;
}

/* An API that filters each page after cutting it has empty ones. Others link on from any page, so
 * a link is believed only for a while. */
static bool is_gap(const struct crawl *crawl, const struct page *page)
{
    const struct clues *clues = &page->clues;
    bool more = http_clues_find(clues, CLUE_MORE);
    if (crawl->api->call->resource->ignored_warnings[WARNING_PAGES_UNREAD])
        return false;
    if (more && crawl->api->paging->type == PAGING_PAGE)
        return true;
    return (more || page->link || http_clues_find_next(clues)) &&
           !http_clues_find(clues, CLUE_LAST) && !page->end && !http_crawl_has_total(crawl) &&
           crawl->empty_in_a_row < MOST_LINKING_PAGES;
}

/* A short page does not end a count: the server may cap `size`. */
static const char *next_counted(struct arena *arena, const struct crawl *crawl,
                                const struct page *page)
{
    const struct paging *paging = crawl->api->paging;
    if (!page->records && !is_gap(crawl, page))
        return NULL;
    uint64_t steps = paging->type == PAGING_PAGE ? crawl->pages : crawl->records + crawl->passed;
    return http_paging_step(arena, paging, crawl->first_url, (int64_t)steps);
}

/* Whether a token, or the number that a link has gained, is the next page's offset or number. */
static bool holds_place(struct arena *arena, const struct crawl *crawl, const struct page *page)
{
    const uint64_t places[] = {crawl->records, crawl->records + 1, crawl->pages, crawl->pages + 1};
    bool token = crawl->api->paging->type == PAGING_TOKEN;
    const char *asked =
        token ? arena_printf(arena, "=%s", buf_text(page->clues.token)) : page->url.whole;
    for (size_t i = 0; i < COUNT(places); i++)
        if (http_paging_asks_for(asked, places[i]) &&
            (token || !http_paging_asks_for(crawl->first_url, places[i])))
            return true;
    return false;
}

/* NULL after the last page. A link may be relative. */
static const char *next_address(struct arena *arena, const struct crawl *crawl,
                                const struct page *page)
{
    const struct paging *paging = crawl->api->paging;
    if (http_paging_is_counted(paging))
        return next_counted(arena, crawl, page);
    if (paging->type == PAGING_LINK && !paging->next)
        return page->link;
    /* GraphQL has a cursor for the end of every page. */
    if (page->clues.next != NEXT_GIVEN ||
        strstr(page->clues.of[CLUE_LAST].name, "pageInfo.hasNextPage"))
        return NULL;
    const char *next = buf_text(page->clues.token);
    return paging->type == PAGING_LINK ? next
                                       : url_with(arena, crawl->first_url, paging->param, next);
}

static bool go_on(struct arena *arena, struct crawl *crawl, struct page *page, struct err *err)
{
    if (page->clues.next == NEXT_UNUSABLE) {
        err_set(err, ERR_OPERATOR, "http.next", "`%s` is neither a token nor a URL",
                crawl->api->paging->next);
        return err_hint(err, "Set `paginate.next` to the path of a text, such as links.next.href.");
    }
    const char *next = next_address(arena, crawl, page);
    crawl->address->len = 0;
    if (!next)
        return true;
    if (!http_request_resolve(arena, next, &page->url, err))
        return false;
    /* A feed has a token for what is yet to be written, so only its flag tells the end. */
    if (crawl->empty_in_a_row >= MOST_IDLE_PAGES && http_clues_find(&page->clues, CLUE_LAST))
        return true;
    crawl->end = END_USUAL;
    crawl->by_place |= http_paging_asks_by_place(page->url.whole);
    crawl->placed += holds_place(arena, crawl, page);
    buf_add(crawl->address, str_of(page->url.whole));
    return true;
}

bool http_crawl_next(struct crawl *crawl, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    if (!crawl->address->len || crawl->stopped)
        return false;
    if (crawl->empty_in_a_row == MOST_EMPTY_PAGES) {
        err_set(err, ERR_OPERATOR, "http.empty_pages",
                "the API still offers more after the limit of 1,000 empty pages in a row");
        return err_hint(err, "Nothing was loaded. Set `paginate.next` to a field that the last "
                             "page leaves empty, or page by `page` or `offset`.");
    }
    uint64_t url = hash_bytes(buf_str(crawl->address), 0);
    if (has_seen(crawl, SEEN_URL, url))
        return end_at_repeat(crawl, "it leads back to an earlier page", err);
    see(crawl, SEEN_URL, url);

    struct relay relay = {.crawl = crawl, .held = crypto_buffer(&arena)};
    struct page *page = &relay.page;
    const bool ok = http_page_read(crawl->api, &arena, buf_text(crawl->address), hand_on_or_hold,
                                   &relay, page, err);
    crawl->status = page->status;
    if (!ok && !excuse(crawl, page->end, err))
        return false;
    if (page->records && has_seen(crawl, SEEN_RECORDS, page->digest))
        return end_at_repeat(crawl, "it has the same records as an earlier page", err);
    if (!release(&relay, err))
        return false;
    add_page(crawl, page);
    return go_on(&arena, crawl, page, err);
}

struct crawl http_crawl_start(struct arena *arena, const struct api *api, const char *first_url,
                              page_item_fn *take, void *context)
{
    struct crawl crawl = {.api = api,
                          .arena = arena,
                          .first_url = first_url,
                          .take = take,
                          .context = context,
                          .address = crypto_buffer(arena),
                          .by_place = http_paging_is_counted(api->paging)};
    buf_add(crawl.address, str_of(first_url));
    return crawl;
}
