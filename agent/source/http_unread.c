#include "agent/source/http_doubt.h"

#include <stdlib.h>

#include "platform/base/text.h"

static const char *remedy(const struct paging *paging)
{
    return !paging->type  ? "Set `paginate`"
           : paging->next ? "Check `paginate.next`"
           : paging->type == PAGING_LINK
               ? "If the link is in the body, set `paginate.next` to its path"
               : "Check `paginate.type`, `paginate.param` and `paginate.start`";
}

static struct doubt doubt_of(struct arena *arena, const struct crawl *crawl, const char *field,
                             const char *says)
{
    return (struct doubt){
        arena_printf(arena, "`%s` %s. %s", field, says, remedy(crawl->api->paging)), field};
}

static struct doubt by_totals(struct arena *arena, const struct crawl *crawl,
                              const struct http_habits *habits)
{
    const struct paging *paging = crawl->api->paging;
    bool counted = http_paging_is_counted(paging);
    if ((counted && strtoull(paging->start, NULL, 10) > 1) ||
        (crawl->api->sent && habits->unfiltered_total))
        return (struct doubt){0};
    if (crawl->total.number > crawl->records)
        return (struct doubt){
            arena_printf(arena,
                         "`%s` is above the %s that paging reached. %s. If the API caps its "
                         "results, ask for fewer in `path`",
                         crawl->total.name, text_plural(arena, crawl->records, "record"),
                         remedy(paging)),
            crawl->total.name};
    if (crawl->total.number > crawl->records - crawl->repeats)
        return (struct doubt){"pages overlap, so some records came twice and others not at all. "
                              "Have `path` sort them by a field that is unique and never changes",
                              crawl->total.name};
    /* To some APIs, `page_count` is the number of records on the page. */
    if (strcasestr(crawl->total_pages.name, "count") &&
        crawl->total_pages.number == crawl->last_filled.records)
        return (struct doubt){0};
    uint64_t pages = crawl->pages - (counted && crawl->pages > 1 && crawl->empty_in_a_row);
    if (crawl->total_pages.number > pages)
        return doubt_of(arena, crawl, crawl->total_pages.name, "counts more pages than were read");
    return (struct doubt){0};
}

/* Some APIs link on from any page, even from a short one that has all of the total. */
static bool says_it_is_last(const struct crawl *crawl)
{
    const struct page *page = &crawl->last;
    return http_clues_find(&page->clues, CLUE_LAST) ||
           (http_paging_is_counted(crawl->api->paging) && !page->records) ||
           (http_crawl_has_total(crawl) && page->clues.of[CLUE_SIZE].number > page->records);
}

static struct doubt by_links(struct arena *arena, const struct crawl *crawl,
                             const struct clue *next)
{
    const struct paging *paging = crawl->api->paging;
    if (crawl->last.link && (paging->type != PAGING_LINK || paging->next))
        return (struct doubt){"the Link header has a next page, which is not read. Set "
                              "`paginate: { type: link }`",
                              "Link"};
    if (next)
        return doubt_of(arena, crawl, next->name,
                        "seems to lead to a next page, which is not read");
    return (struct doubt){0};
}

/* A small limit in `path` asks for the top few. A large one hopes for all. */
static bool is_full(const struct crawl *crawl, const struct http_habits *habits)
{
    enum { FEW = 100 };
    const struct paging *paging = crawl->api->paging;
    uint64_t records = crawl->first.records;
    if (!paging->type && records < FEW && http_paging_asks_for(crawl->first_url, records))
        return false;
    return records == habits->page_size || records == paging->size ||
           records == crawl->first.clues.of[CLUE_SIZE].number;
}

/* Many APIs leave `next` out of their last page, so its absence alone says nothing. */
static struct doubt by_silence(struct arena *arena, const struct crawl *crawl,
                               const struct http_habits *habits)
{
    const struct paging *paging = crawl->api->paging;
    const struct clues *clues = &crawl->first.clues;
    const struct clue *token = http_clues_find(clues, CLUE_TOKEN);
    /* Among many parents, some have just a page of children. */
    bool as_ever = habits->page_size && (habits->names == clues->names || crawl->api->parent.len);
    if (token && !as_ever)
        return doubt_of(arena, crawl, token->name, "may lead to a next page, which is not read");
    if (habits->states_end && clues->next == NEXT_ABSENT && crawl->records >= habits->page_size)
        return doubt_of(arena, crawl, paging->next, "is gone, though even last pages had it");
    if (is_full(crawl, habits) && (!as_ever || crawl->end == END_REPEAT))
        return (struct doubt){
            arena_printf(arena, "the only page is full, and leads to no other. %s", remedy(paging)),
            paging->next};
    return (struct doubt){0};
}

static struct doubt by_only_page(struct arena *arena, const struct crawl *crawl,
                                 const struct http_habits *habits)
{
    const struct clues *clues = &crawl->first.clues;
    struct doubt doubt = by_links(arena, crawl, http_clues_find(clues, CLUE_NEXT));
    bool ends = !crawl->records || clues->next == NEXT_EMPTY ||
                clues->of[CLUE_TOTAL].number == crawl->records;
    return doubt.cause || ends ? doubt : by_silence(arena, crawl, habits);
}

/* Of several pages that led to each other. A next page under a name that the first did not have
 * is a renamed token. An ending that this API has never had is more likely an expired one. */
static struct doubt by_last_page(struct arena *arena, const struct crawl *crawl,
                                 const struct http_habits *habits)
{
    const struct page *first = &crawl->first, *last = &crawl->last;
    const struct clue *next = http_clues_find_next(&last->clues);
    if (http_paging_is_counted(crawl->api->paging) || crawl->end == END_REPEAT ||
        http_crawl_has_total(crawl))
        return (struct doubt){0};
    if (crawl->end && habits->endings && !(habits->endings & 1U << crawl->end))
        return (struct doubt){arena_printf(
            arena,
            "the pages ended at `%s` in `paginate.endsWith`, which no earlier read did, so a token "
            "or a link may have expired. If the API now ends so, sync once with `ignoreWarnings`",
            http_paging_end_names[crawl->end])};
    bool renamed = (next && !http_clues_find_next(&first->clues)) || (last->link && !first->link);
    return renamed && !crawl->end && last->records >= first->records ? by_links(arena, crawl, next)
                                                                     : (struct doubt){0};
}

struct doubt http_unread_judge(struct arena *arena, const struct crawl *crawl,
                               const struct http_habits *habits, bool deletes)
{
    const struct page *last = &crawl->last;
    const struct clue *more = http_clues_find(&last->clues, CLUE_MORE);
    if (crawl->error.name[0])
        return (struct doubt){
            arena_printf(arena, "an answer reports an error in `%s`. See the server's log",
                         crawl->error.name),
            crawl->error.name};
    if (last->status == 202 && !last->records)
        return (struct doubt){"the last answer is not ready yet, as its status 202 says. Sync "
                              "again later, or set `path` to the finished result"};
    if (more)
        return doubt_of(arena, crawl, more->name, "says that more follows the last page read");
    if (last->status == 206 && last->records && !crawl->total.name[0])
        return (struct doubt){
            arena_printf(arena, "the last answer is only a part, as its status 206 says. %s",
                         remedy(crawl->api->paging))};
    if (deletes && crawl->first.end && !crawl->records && !crawl->total.name[0])
        return (struct doubt){"the first page has no array, which is too little to delete every "
                              "row for. Check `records`"};
    struct doubt doubt = by_totals(arena, crawl, habits);
    if (doubt.cause || says_it_is_last(crawl))
        return doubt;
    return crawl->pages > 1 ? by_last_page(arena, crawl, habits)
                            : by_only_page(arena, crawl, habits);
}

void http_unread_learn(const struct crawl *crawl, struct http_habits *habits)
{
    if (crawl->records)
        habits->endings |= 1U << crawl->end;
    if (crawl->first.records && crawl->filled > 1) {
        habits->page_size = crawl->first.records;
        habits->names = crawl->first.clues.names;
    }
    if (crawl->pages > 1 || crawl->last.clues.next == NEXT_EMPTY)
        habits->states_end = crawl->last.clues.next == NEXT_EMPTY;
}
