/* The HTTP source: the pages of a JSON API. */
#include <inttypes.h>

#include "agent/source/http_cursor.h"
#include "agent/source/recheck.h"
#include "platform/clock.h"
#include "platform/log.h"

struct endpoint_options {
    const char *path, *records, *cursor_param;
    struct paging paging;
    struct lookback lookback;
};

struct reader {
    struct api api;
    struct http_cursor cursor;
    struct crawl crawl;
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

static void check(struct loader *loader, const struct node *node,
                  const struct config_resource *resource)
{
    const struct endpoint_options *options = resource->options;
    if (!resource->cursor != !options->cursor_param)
        node_problem(loader, node,
                     "`cursor` names a field and `cursorParam` the parameter that its last value "
                     "is sent in. Give both");
    if (node_get(node, "lookback") && !resource->cursor)
        node_problem(loader, node_get(node, "lookback"), "`lookback` needs a `cursor`");
    if (options->path &&
        str_starts(str_of(options->path + strcspn(options->path, ":?")), STR("://")))
        node_problem(loader, node_get(node, "path"),
                     "`path` is what follows the source's `url`, such as /orders");
    if (options->paging.next && !options->records)
        node_problem(
            loader, node,
            "a page that has `next` is an object, so `records` must give the path of its array");
}

static bool on_record(void *context, struct str record, uint64_t line, struct err *err)
{
    struct reader *reader = context;
    const struct sink *sink = reader->api.call->sink;
    http_cursor_see(&reader->cursor, record, !reader->crawl.pages);
    return sink->record(sink->context, record, line, err);
}

static bool on_bad(void *context, const char *cause, struct str text, uint64_t line,
                   struct err *err)
{
    const struct sink *sink = ((struct reader *)context)->api.call->sink;
    return sink->bad(sink->context, cause, text, line, err);
}

static void report(const struct source_call *call, struct doubt doubt, struct unit *unit)
{
    unit->partial = true;
    warning_add(call->arena, &unit->warnings, WARNING_PAGES_UNREAD, 1, doubt.field);
    log_warning("%s: %s.", call->resource->name, doubt.cause);
}

static uint64_t terms_of(const struct endpoint_options *options)
{
    const struct paging *paging = &options->paging;
    const char *const texts[] = {options->path, options->records, paging->param,
                                 paging->start, paging->next,     paging->size_param};
    uint64_t terms = hash_mix(paging->type, paging->size);
    for (size_t i = 0; i < COUNT(texts); i++)
        terms = hash_bytes(str_of(texts[i] ? texts[i] : ""), terms);
    return terms;
}

/* A sink that stops has only wanted a look, which is kept to a few requests: without a key to know
 * records by, the probes are left to a run. */
static struct doubt find_doubt(const struct crawl *crawl, struct habits *habits, bool deletes)
{
    const struct source_call *call = crawl->api->call;
    struct doubt doubt = {0};
    if (call->resource->ignored_warnings[WARNING_PAGES_UNREAD])
        return doubt;
    if (!crawl->stopped || call->resource->key.len)
        doubt = recheck_counting(crawl, habits);
    return doubt.cause || crawl->address->len ? doubt
                                              : unread_judge(call->arena, crawl, habits, deletes);
}

/* A record that shifting pages hide comes with the next read, unless this one deletes it or moves
 * the cursor past it. Shifting is seen and not guessed, so `ignoreWarnings` cannot vouch for it. */
static bool check_whole(const struct crawl *crawl, struct unit *unit, struct err *err)
{
    const struct source_call *call = crawl->api->call;
    const struct config_resource *resource = call->resource;
    struct habits habits = habits_read(call->memo, terms_of(resource->options));
    bool deletes = !unit->resumed && (resource->detect_deletes || resource->mode == SYNC_OVERWRITE);
    bool shifted = false;
    struct doubt doubt = find_doubt(crawl, &habits, deletes);
    if (!doubt.cause && !crawl->stopped && (deletes || resource->cursor) &&
        !recheck_shift(crawl, &habits, &shifted, err))
        return false;
    if (shifted)
        doubt.cause = "records moved between pages while they were read, so one may have been "
                      "skipped. If that lasts, have `path` sort them by a field that never "
                      "changes, or set `paginate.type: token`";
    if (doubt.cause)
        report(call, doubt, unit);
    else
        unread_learn(crawl, &habits);
    unit->memo = habits_write(call->arena, &habits);
    return true;
}

static bool read_pages(const struct source_call *call, struct unit *unit, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct endpoint_options *options = call->resource->options;
    const struct config_web *settings = call->resource->source.options;
    const int64_t began = clock_steady();
    struct reader reader = {
        {call, options->records, &options->paging, .deadline = began + call->resource->timeout},
        http_cursor_start(&arena, call, options->lookback, clock_now())};
    struct api *api = &reader.api;
    if (!web_open(&arena, settings, call->store, &api->web, err))
        return false;
    const char *path = options->path ? options->path : "",
               *first = url_below(&arena, api->web.url.whole, path);
    api->sent = reader.cursor.since;
    if ((unit->resumed = api->sent))
        first = url_with(&arena, first, options->cursor_param, api->sent);

    /* Of a URL that is a secret, the path may be too. */
    const char *origin = url_below(
        call->arena, settings->url.place == SECRET_PLAIN ? api->web.url.shown : api->web.url.origin,
        arena_text(&arena, (struct str){path, strcspn(path, "?")}));
    if (!call->sink->part(call->sink->context, origin, err))
        return false;
    const struct sink sink = {&reader, .record = on_record, .bad = on_bad};
    reader.crawl = crawl_start(&arena, api, paging_first(&arena, &options->paging, first), &sink);
    uint64_t number = 1;
    while (crawl_next(&reader.crawl, err))
        number++;
    const int64_t span = clock_steady() - began;
    if (!err_none(err)) {
        err_locate(err, "%s, page %" PRIu64, origin, number);
        return false;
    }
    if (!check_whole(&reader.crawl, unit, err)) {
        err_locate(err, "%s, asking for its pages again", origin);
        return false;
    }
    /* Without a memo, it takes a complete read to learn what the API's total counts. */
    if (!call->memo)
        reader.cursor.floor = NULL;
    return http_cursor_finish(&reader.cursor, span, unit, err) && !reader.crawl.stopped;
}

const struct source_driver http_source = {
    {"http", api_options, sizeof(struct config_web), NULL, endpoint_options,
     sizeof(struct endpoint_options), check, true},
    .read = read_pages,
};
