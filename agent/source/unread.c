#include "agent/source/unread.h"

#include <stdlib.h>

#include "platform/text.h"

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

/* A total that is above a smaller read than the API has been seen to serve is no sign of a cap. */
static bool total_is_unfiltered(const struct crawl *crawl, const struct habits *habits)
{
    return crawl->api->sent && crawl->total.number > crawl->records &&
           (habits->unfiltered_total || !crawl->records || crawl->records < habits->most_records);
}

static struct doubt by_totals(struct arena *arena, const struct crawl *crawl,
                              const struct habits *habits)
{
    const struct paging *paging = crawl->api->paging;
    bool counted = paging_is_counted(paging);
    if ((counted && strtoull(paging->start, NULL, 10) > 1) || total_is_unfiltered(crawl, habits))
        return (struct doubt){0};
    if (crawl->total.number > crawl->records)
        return (struct doubt){
            arena_printf(arena,
                         "`%s` is above the %s that paging reached. %s. If the API caps its "
                         "results, ask for fewer in `path`",
                         crawl->total.name, text_plural(arena, crawl->records, "record"),
                         remedy(paging)),
            crawl->total.name};
    uint64_t pages = crawl->pages - (counted && crawl->pages > 1 && crawl->empty_in_a_row);
    if (crawl->total_pages.number > pages)
        return doubt_of(arena, crawl, crawl->total_pages.name, "counts more pages than were read");
    return (struct doubt){0};
}

/* Many APIs leave `next` out of their last page, so its absence alone says nothing. */
static struct doubt by_only_page(struct arena *arena, const struct crawl *crawl,
                                 const struct habits *habits)
{
    const struct paging *paging = crawl->api->paging;
    const struct page *page = &crawl->first;
    const struct clues *clues = &page->clues;
    const struct clue *next = clues_find(clues, CLUE_NEXT), *token = clues_find(clues, CLUE_TOKEN),
                      *total = clues_find(clues, CLUE_TOTAL), *size = clues_find(clues, CLUE_SIZE);
    if (clues_find(clues, CLUE_LAST) || (paging_is_counted(paging) && !page->records))
        return (struct doubt){0};
    if (page->link && (paging->type != PAGING_LINK || paging->next))
        return (struct doubt){"the Link header has a next page, which is not read. Set "
                              "`paginate: { type: link }`",
                              "Link"};
    if (next)
        return doubt_of(arena, crawl, next->name,
                        "seems to lead to a next page, which is not read");
    if (!page->records || clues->next == NEXT_EMPTY || (total && total->number == page->records))
        return (struct doubt){0};

    bool as_ever = habits->page_size && habits->names == clues->names;
    if (token && !as_ever)
        return doubt_of(arena, crawl, token->name, "may lead to a next page, which is not read");
    if (habits->states_end && clues->next == NEXT_ABSENT && page->records >= habits->page_size)
        return doubt_of(arena, crawl, paging->next, "is gone, though even last pages had it");
    bool full = page->records == habits->page_size || page->records == paging->size ||
                (size && page->records == size->number);
    if (!full || (as_ever && crawl->end != END_REPEAT))
        return (struct doubt){0};
    return (struct doubt){
        arena_printf(arena, "the only page is full, and leads to no other. %s", remedy(paging)),
        paging->next};
}

struct doubt unread_judge(struct arena *arena, const struct crawl *crawl,
                          const struct habits *habits, bool deletes)
{
    const struct page *last = &crawl->last;
    const struct clue *more = clues_find(&last->clues, CLUE_MORE);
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
    return doubt.cause || crawl->pages > 1 ? doubt : by_only_page(arena, crawl, habits);
}

void unread_learn(const struct crawl *crawl, struct habits *habits)
{
    habits->unfiltered_total |= crawl->records && total_is_unfiltered(crawl, habits);
    if (crawl->records > habits->most_records)
        habits->most_records = crawl->records;
    if (crawl->first.records && crawl->filled > 1) {
        habits->page_size = crawl->first.records;
        habits->names = crawl->first.clues.names;
    }
    if (crawl->pages > 1 || crawl->last.clues.next == NEXT_EMPTY)
        habits->states_end = crawl->last.clues.next == NEXT_EMPTY;
}
