/* The HTTP source: the pages of a JSON API. */
#include <inttypes.h>

#include "agent/source/http_cursor.h"
#include "agent/source/http_doubt.h"
#include "platform/base/clock.h"
#include "platform/base/log.h"
#include "storage/sorter.h"
#include "storage/store.h"

struct endpoint_options {
    const char *path, *records, *cursor_param;
    struct paging paging;
    struct lookback lookback;
};

struct reader {
    struct api api;
    struct http_cursor cursor;
    struct crawl crawl;
    const char *all;        /* the first page's URL without the cursor */
    uint64_t address;       /* a digest of `url`, without its credentials and its query */
    struct sorter *digests; /* of the records, each with its page; NULL if repeats do not matter */
};

static const struct option api_options[] = {
    WEB_OPTIONS(OPTION_REQUIRED | OPTION_REREAD),
    {"headers", option_secrets, offsetof(struct config_web, headers)},
    {"auth", option_auth, offsetof(struct config_web, auth)},
    {0},
};

#define AT(member) offsetof(struct endpoint_options, member)

static const struct option endpoint_options[] = {
    {"path", option_text, AT(path), .flags = OPTION_REREAD},
    {"records", option_text, AT(records), .flags = OPTION_REREAD},
    {"paginate", option_paging, AT(paging), .flags = OPTION_REREAD},
    {"cursorParam", option_text, AT(cursor_param), .flags = OPTION_REREAD},
    {"lookback", option_lookback, AT(lookback)},
    {0},
};

static const struct json_layout habits_layout[] = {
    {"terms", JSON_HASH, offsetof(struct http_habits, terms)},
    {"pageSize", JSON_COUNT, offsetof(struct http_habits, page_size)},
    {"names", JSON_HASH, offsetof(struct http_habits, names)},
    {"endings", JSON_SMALL, offsetof(struct http_habits, endings)},
    {"statesEnd", JSON_FLAG, offsetof(struct http_habits, states_end)},
    {"unfilteredTotal", JSON_FLAG, offsetof(struct http_habits, unfiltered_total)},
    {"countsAsSet", JSON_FLAG, offsetof(struct http_habits, counts_as_set)},
    {0},
};

static void check(struct loader *loader, const struct node *node,
                  const struct config_resource *resource)
{
    const struct endpoint_options *options = resource->options;
    if (!resource->cursor != !options->cursor_param)
        node_problem(loader, node,
                     "`cursor` names a field and `cursorParam` the parameter that its last value "
                     "is sent in. Give both");
    cursor_check_lookback(loader, node, resource);
    if (options->path &&
        str_starts(str_of(options->path + strcspn(options->path, ":?")), STR("://")))
        node_problem(loader, node_get(node, "path"),
                     "`path` is what follows the source's `url`, such as /orders");
    if (options->paging.next && !options->records)
        node_problem(
            loader, node,
            "a page that has `next` is an object, so `records` must give the path of its array");
}

static bool take_item(void *context, struct page_item item, struct err *err)
{
    struct reader *reader = context;
    const struct sink *sink = reader->api.call->sink;
    if (item.fault)
        return sink->bad(sink->context, item.fault, item.text, item.line, err);
    http_cursor_see(&reader->cursor, item.text, !reader->crawl.pages);
    const struct str page = {(const char *)&reader->crawl.pages, sizeof reader->crawl.pages};
    return (!reader->digests || sorter_add(reader->digests, hash_bytes(item.text, 0), page, err)) &&
           sink->record(sink->context, item.text, item.line, err);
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
static void report(const struct source_call *call, struct doubt doubt, struct unit *unit)
{
    unit->partial = true;
    warning_add(call->arena, &unit->warnings, WARNING_PAGES_UNREAD, 1, doubt.field);
    (call->resource->ignored_warnings[WARNING_PAGES_UNREAD] ? log_warning : log_note)(
        "%s: %s.", call->resource->name, doubt.cause);
}

static uint64_t terms_of(const struct endpoint_options *options)
{
    const struct paging *paging = &options->paging;
    const char *const texts[] = {options->path, options->records, paging->param,
                                 paging->start, paging->next,     paging->size_param};
    uint64_t terms = hash_mix(paging->type, paging->size);
    terms =
        hash_bytes((struct str){(const char *)paging->ends_with, sizeof paging->ends_with}, terms);
    for (size_t i = 0; i < COUNT(texts); i++)
        terms = hash_bytes(str_of(texts[i] ? texts[i] : ""), terms);
    return terms;
}

/* A complete read forgets the answer, so that a wrong one does not last. */
static void learn_total(const struct reader *reader, struct http_habits *habits)
{
    const struct api *api = &reader->api;
    const struct endpoint_options *options = api->call->resource->options;
    if (!api->sent)
        habits->unfiltered_total = false;
    else if (!habits->unfiltered_total && reader->crawl.total.number > reader->crawl.records)
        habits->unfiltered_total = http_recheck_total_is_unfiltered(
            api, reader->all,
            url_with(reader->crawl.arena, reader->all, options->cursor_param,
                     http_cursor_latest(&reader->cursor)));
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
               : http_unread_judge(call->arena, crawl, habits, deletes);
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
        arena_printf(call->arena,
                     "asking for the pages again, to see that no record moved, failed: %s. "
                     "If the API has a quota, raise `paginate.size`",
                     err.message)};
}

/* A record that shifting pages hide comes with the next read, unless this one deletes it or moves
 * the cursor past it. */
static void check_whole(const struct reader *reader, struct unit *unit)
{
    const struct crawl *crawl = &reader->crawl;
    const struct source_call *call = crawl->api->call;
    const struct config_resource *resource = call->resource;
    const uint64_t terms = hash_mix(terms_of(resource->options), reader->address);
    struct http_habits habits = {0};
    source_memo_read(call, habits_layout, &habits);
    if (habits.terms != terms)
        habits = (struct http_habits){.terms = terms};
    bool deletes = !unit->resumed && (resource->detect_deletes || resource->mode == SYNC_OVERWRITE);
    struct doubt doubt = find_doubt(reader, &habits, deletes);
    if (!doubt.cause && !crawl->stopped && (deletes || resource->cursor))
        doubt = find_shift(crawl, &habits);
    if (doubt.cause)
        report(call, doubt, unit);
    else
        http_unread_learn(crawl, &habits);
    unit->memo = source_memo_of(call, habits_layout, &habits);
}

static bool read_pages(const struct source_call *call, struct unit *unit, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct endpoint_options *options = call->resource->options;
    const struct config_web *settings = call->resource->source.options;
    const int64_t began = clock_steady();
    struct reader reader = {.api = {.call = call,
                                    .records = options->records,
                                    .paging = &options->paging,
                                    .deadline = began + call->resource->timeout}};
    struct api *api = &reader.api;
    if (!web_open(&arena, settings, call->store, &api->web, err))
        return false;
    reader.address = hash_bytes(str_of(api->web.url.shown), 0);
    reader.cursor = http_cursor_start(&arena, call, reader.address, options->lookback, clock_now());
    if (call->store && call->resource->key.len && options->paging.type)
        reader.digests = sorter_open(&arena, store_folder(call->store), SORTER_MEMORY);
    const char *path = options->path ? options->path : "",
               *first = url_below(&arena, api->web.url.whole, path);
    reader.all = http_paging_first(&arena, &options->paging, first);
    api->sent = reader.cursor.since;
    if ((unit->resumed = api->sent))
        first = url_with(&arena, first, options->cursor_param, api->sent);

    /* Of a URL that is a secret, the path may be too. */
    const char *origin = url_below(
        call->arena, settings->url.place == SECRET_PLAIN ? api->web.url.shown : api->web.url.origin,
        arena_text(&arena, (struct str){path, strcspn(path, "?")}));
    if (!call->sink->part(call->sink->context, origin, err))
        return false;
    first = http_paging_first(&arena, &options->paging, first);
    reader.crawl = http_crawl_start(&arena, api, first, take_item, &reader);
    uint64_t number = 1;
    while (http_crawl_next(&reader.crawl, err))
        number++;
    const int64_t span = clock_steady() - began;
    if (!err_none(err)) {
        err_locate(err, "%s, page %" PRIu64, origin, number);
        return false;
    }
    if (!count_repeats(&reader, err))
        return false;
    check_whole(&reader, unit);
    return http_cursor_finish(&reader.cursor, span, unit, err) && !reader.crawl.stopped;
}

const struct source_driver http_source = {
    .config = {.type = "http",
               .options = api_options,
               .size = sizeof(struct config_web),
               .resource_options = endpoint_options,
               .resource_size = sizeof(struct endpoint_options),
               .check_resource = check,
               .cursors = true},
    .read = read_pages,
};
