#include "agent/source/http_list.h"

#include <inttypes.h>

#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "platform/crypto/crypto.h"
#include "storage/sorter.h"
#include "storage/store.h"

struct reader {
    struct lists *lists;
    const char *path;
    struct crawl crawl;
    struct sorter *digests; /* of the records, each with its page; NULL if repeats do not matter */
    struct buf *record;     /* with its parent */
};

static const struct json_layout habits_layout[] = {
    {"terms", JSON_HASH, offsetof(struct http_habits, terms)},
    {"pageSize", JSON_COUNT, offsetof(struct http_habits, page_size)},
    {"names", JSON_HASH, offsetof(struct http_habits, names)},
    {"endings", JSON_SMALL, offsetof(struct http_habits, endings)},
    {"statesEnd", JSON_FLAG, offsetof(struct http_habits, states_end)},
    {"unfilteredTotal", JSON_FLAG, offsetof(struct http_habits, unfiltered_total)},
    {"countsAsSet", JSON_FLAG, offsetof(struct http_habits, counts_as_set)},
    {"parents", JSON_TEXT, offsetof(struct http_habits, parents)},
    {0},
};

/* The sink keeps each header that it gets, so it gets one only once. */
static bool take_header(struct lists *lists, struct page_item item, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct sink *sink = lists->call->sink;
    const uint64_t before = lists->header;
    text_list names = {0};
    lists->header = 0;
    list_each (name, item.names) {
        texts_add(&arena, &names, *name);
        lists->header = hash_bytes(str_of(*name), lists->header);
    }
    if (lists->used.len)
        texts_add(&arena, &names, CONFIG_PARENT);
    list_each (field, &lists->used)
        texts_add(&arena, &names, arena_printf(&arena, CONFIG_PARENT ".%s", *field));
    return lists->header == before || !sink->header ||
           sink->header(sink->context, &names, item.numbered, err);
}

static bool take_item(void *context, struct page_item item, struct err *err)
{
    struct reader *reader = context;
    const struct sink *sink = reader->lists->call->sink;
    const struct str parent = reader->crawl.api->parent;
    if (item.names && !take_header(reader->lists, item, err))
        return false;
    if (item.fault)
        return sink->bad(sink->context, item.fault, item.text, item.line, err);
    if (reader->lists->cursor)
        record_cursor_see(reader->lists->cursor, item.text, !reader->crawl.pages);
    const struct str page = {(const char *)&reader->crawl.pages, sizeof reader->crawl.pages};
    if (reader->digests && !sorter_add(reader->digests, hash_bytes(item.text, 0), page, err))
        return false;
    if (sink->page)
        sink->page(sink->context, reader->crawl.pages + 1);
    if (!parent.len)
        return sink->record(sink->context, item.text, item.line, err);
    reader->record->len = 0;
    buf_add(reader->record, item.text);
    member_put(reader->record, (struct member){STR(CONFIG_PARENT), {VALUE_OBJECT, parent}});
    return sink->record(sink->context, buf_str(reader->record), item.line, err);
}

/* Without a total, nothing tells pages that overlap by design from those that leave a gap. */
static bool count_repeats(struct reader *reader, struct err *err)
{
    if (!reader->digests || !reader->crawl.total.name[0])
        return true;
    uint64_t digest = 0, page = 0;
    for (struct sorter_item item; sorter_next(reader->digests, &item, err); digest = item.key) {
        reader->crawl.repeats +=
            item.key == digest && memcmp(&page, item.payload.at, sizeof page) != 0;
        memcpy(&page, item.payload.at, sizeof page);
    }
    return err_none(err);
}

/* The warning follows, unless it is ignored. It is stored, and so cannot have the cause. */
void http_lists_doubt(struct lists *lists, struct doubt doubt)
{
    const struct source_call *call = lists->call;
    if (lists->unit->partial)
        return;
    lists->unit->partial = true;
    warning_add(call->arena, &lists->unit->warnings, WARNING_PAGES_UNREAD, 1, doubt.field);
    (call->resource->ignored_warnings[WARNING_PAGES_UNREAD] ? log_warning : log_note)(
        "%s: %s.", call->resource->name, doubt.cause);
}

static uint64_t terms_of(const struct endpoint_options *options)
{
    const struct paging *paging = &options->paging;
    const char *const texts[] = {options->path, options->reading.records,
                                 paging->param, paging->start,
                                 paging->next,  paging->size_param};
    uint64_t terms = hash_mix(paging->type, paging->size);
    terms =
        hash_bytes((struct str){(const char *)paging->ends_with, sizeof paging->ends_with}, terms);
    for (size_t i = 0; i < COUNT(texts); i++)
        terms = hash_bytes(str_of(texts[i]), terms);
    return options->body ? hash_mix(terms, options->body->digest) : terms;
}

/* A complete read forgets the answer, so that a wrong one does not last. */
static void learn_total(const struct reader *reader, struct http_habits *habits)
{
    const struct api *api = reader->crawl.api;
    if (!api->sent)
        habits->unfiltered_total = false;
    else if (!habits->unfiltered_total && reader->crawl.total.number > reader->crawl.records)
        habits->unfiltered_total = http_recheck_total_is_unfiltered(
            api, reader->path, record_cursor_latest(reader->lists->cursor));
}

/* A sink that stops has only wanted a look, which is kept to a few requests: without a key to know
 * records by, the probes are left to a run. */
static struct doubt find_doubt(const struct reader *reader, struct http_habits *habits,
                               bool deletes)
{
    const struct crawl *crawl = &reader->crawl;
    const struct source_call *call = crawl->api->call;
    struct doubt doubt = {0};
    if (call->resource->ignored_warnings[WARNING_PAGES_UNREAD])
        return doubt;
    learn_total(reader, habits);
    if (!crawl->stopped || call->resource->key.len)
        doubt = http_recheck_counting(crawl, habits);
    return doubt.cause || crawl->address->len
               ? doubt
               : http_unread_judge(crawl->arena, crawl, habits, deletes);
}

/* Shifting is seen and not guessed, so `ignoreWarnings` cannot vouch for it. It can for pages that
 * cannot be had again, as when a quota has run out. */
static struct doubt find_shift(const struct crawl *crawl, const struct http_habits *habits)
{
    const struct source_call *call = crawl->api->call;
    struct err err = {0};
    bool shifted;
    if (http_recheck_shift(crawl, habits, &shifted, &err))
        return (struct doubt){
            shifted ? "records moved between pages while they were read, so one may have been "
                      "skipped. If that lasts, have `path` sort them by a field that never changes"
                    : NULL};
    if (call->resource->ignored_warnings[WARNING_PAGES_UNREAD])
        return (struct doubt){0};
    return (struct doubt){
        arena_printf(crawl->arena,
                     "asking for the pages again, to see that no record moved, failed: %s. "
                     "If the API has a quota, raise `paginate.size`",
                     err.message)};
}

/* A record that shifting pages hide comes with the next read, unless this one deletes it or moves
 * the cursor past it. A parent may well have no children. */
static bool is_whole(const struct reader *reader)
{
    struct lists *lists = reader->lists;
    const struct crawl *crawl = &reader->crawl;
    const struct config_resource *resource = lists->call->resource;
    const bool deletes = config_deletes(resource);
    struct doubt doubt =
        find_doubt(reader, &lists->habits, deletes && !lists->unit->resumed && !resource->parent);
    if (!doubt.cause && !crawl->stopped && (deletes || config_may_resume(resource)))
        doubt = find_shift(crawl, &lists->habits);
    if (doubt.cause)
        http_lists_doubt(lists, doubt);
    else
        http_unread_learn(crawl, &lists->habits);
    return !doubt.cause;
}

/* After a later page has failed so, the first tells whether the parent has gone meanwhile. */
static bool has_vanished(const struct crawl *crawl)
{
    if (!crawl->api->parent.len || (crawl->status != 404 && crawl->status != 410))
        return false;
    if (!crawl->pages)
        return true;
    struct crawl again = http_crawl_start(crawl->arena, crawl->api, crawl->first_url, NULL, NULL);
    (void)http_crawl_next(&again, &(struct err){0});
    return again.status == crawl->status;
}

enum list_end http_list_read(struct lists *lists, const struct api *api, const char *path,
                             struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct source_call *call = lists->call;
    struct reader reader = {lists, path, .record = crypto_buffer(&arena)};
    if (call->store && call->resource->key.len && api->paging->type)
        reader.digests = sorter_open(&arena, store_folder(call->store),
                                     api->parent.len ? SORTER_MEMORY / 64 : SORTER_MEMORY);
    reader.crawl =
        http_crawl_start(&arena, api, http_request_first(&arena, api, path), take_item, &reader);
    uint64_t number = 1;
    while (http_crawl_next(&reader.crawl, err))
        number++;
    lists->read_at = clock_steady();
    if (!err_none(err) && has_vanished(&reader.crawl)) {
        *err = (struct err){0};
        return LIST_VANISHED;
    }
    if (!err_none(err))
        err_locate(err, "%s, page %" PRIu64, lists->origin, number);
    if (!err_none(err) || !count_repeats(&reader, err))
        return LIST_FAILED;
    warning_add(call->arena, &lists->unit->warnings, WARNING_CELLS_ERRORS, reader.crawl.cell_errors,
                NULL);
    warning_add(call->arena, &lists->unit->warnings, WARNING_CELLS_CUT, reader.crawl.cells_cut,
                NULL);
    const bool whole = is_whole(&reader);
    return reader.crawl.stopped ? LIST_STOPPED : whole ? LIST_WHOLE : LIST_DOUBTFUL;
}

/* Of a URL that is a secret, the path may be too. */
bool http_lists_open(const struct api *api, struct unit *unit, struct lists *lists, struct err *err)
{
    const struct source_call *call = api->call;
    const struct config_web *settings = call->resource->source.options;
    const char *path = api->options->path ? api->options->path : "";
    *lists = (struct lists){
        .call = call,
        .unit = unit,
        .origin = url_below(call->arena,
                            settings->url.place == SECRET_PLAIN ? api->web.url.shown
                                                                : api->web.url.origin,
                            arena_text(call->arena, (struct str){path, strcspn(path, "?")})),
        .address = hash_bytes(str_of(api->web.url.shown), 0)};
    const uint64_t terms = hash_mix(terms_of(api->options), lists->address);
    source_memo_read(call, habits_layout, &lists->habits);
    if (lists->habits.terms != terms)
        lists->habits = (struct http_habits){.terms = terms};
    return call->sink->part(call->sink->context, lists->origin, err);
}

void http_lists_finish(const struct lists *lists)
{
    lists->unit->memo = source_memo_of(lists->call, habits_layout, &lists->habits);
}
