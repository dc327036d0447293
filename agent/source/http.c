/* The HTTP source: the pages of a JSON API. */
#include <inttypes.h>
#include <strings.h>

#include "agent/source/cursor.h"
#include "agent/source/paging.h"
#include "agent/source/source.h"
#include "agent/web.h"
#include "platform/clock.h"
#include "platform/crypto.h"
#include "platform/log.h"
#include "platform/map.h"

enum { MOST_REDIRECTS = 5 };
enum { SEEN_URL, SEEN_RECORDS };

struct endpoint_options {
    const char *path, *records, *cursor_param;
    struct paging paging;
};

/* Stands between the reader and the run's sink, to see each page go by. */
struct crawl {
    const struct source_call *call;
    struct arena *arena;
    struct web web;
    int64_t deadline;
    struct pages pages;
    uint64_t digest; /* of this page's records */
    struct map seen; /* under the digests of earlier URLs and pages */
    struct buf *top; /* the cursor's highest value */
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
    struct crawl *crawl = context;
    const struct source_call *call = crawl->call;
    crawl->pages.last_records++;
    crawl->digest = hash_bytes(record, crawl->digest);
    list_each (name, &call->cursor) {
        struct value value = record_find(record, str_of(*name));
        if (value.kind != VALUE_NUMBER && value.kind != VALUE_STRING)
            continue;
        if (!crawl->top->len ||
            cursor_precedes(buf_str(crawl->top), value.bytes, &call->resource->conventions)) {
            crawl->top->len = 0;
            buf_add(crawl->top, value.bytes);
        }
        break;
    }
    return call->sink->record(call->sink->context, record, line, err);
}

static bool on_bad(void *context, const char *cause, struct str text, uint64_t line,
                   struct err *err)
{
    struct crawl *crawl = context;
    crawl->pages.last_records++;
    crawl->digest = hash_bytes(text, crawl->digest);
    return crawl->call->sink->bad(crawl->call->sink->context, cause, text, line, err);
}

static bool is_new(struct crawl *crawl, unsigned what, uint64_t digest, struct err *err)
{
    if (map_get(&crawl->seen, digest + what, STR("")) == MAP_NONE) {
        map_put(crawl->arena, &crawl->seen, digest + what, STR(""), 0);
        return true;
    }
    err_set(err, ERR_OPERATOR, "http.repeated_page", "%s",
            what == SEEN_URL ? "it leads back to an earlier page"
                             : "it has the same records as an earlier page");
    return err_hint(err, "Nothing was loaded. Check `paginate` against the API's documentation.");
}

static bool resolve(struct arena *arena, const char *text, struct url *url, struct err *err)
{
    if (url_parse(arena, url->whole, text, url))
        return true;
    err_set(err, ERR_DATA, "http.url", "the address to go on to is not an http or https URL");
    return err_hint(err, "Check `path`, and `paginate` against the API's documentation.");
}

/* Credentials go only to the configured origin. */
static long send_get(struct crawl *crawl, const struct url *url, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct http_request *own = &crawl->web.request;
    int64_t left = crawl->deadline - clock_steady();
    struct http_request request = {url->whole, .tls.ca = own->tls.ca, .proxy = own->proxy,
                                   .timeout = left > 0 ? left : 1};
    bool accepts = false;
    if (strcasecmp(url->origin, crawl->web.url.origin) == 0) {
        request.tls = own->tls;
        list_each (header, &own->headers) {
            texts_add(&arena, &request.headers, *header);
            accepts |= strncasecmp(*header, "Accept:", strlen("Accept:")) == 0;
        }
    }
    if (!accepts)
        texts_add(&arena, &request.headers, "Accept: application/json");
    return http_send(crawl->web.http, &request, err);
}

/* Leaves `url` at where the redirects have led. */
static bool fetch(struct crawl *crawl, struct arena *arena, struct url *url, struct err *err)
{
    struct patience patience = {crawl->deadline};
    for (unsigned redirects = 0;;) {
        long status = send_get(crawl, url, err);
        if (!status || status / 100 == 2)
            return status;
        const char *location = http_header(crawl->web.http, "Location", 0);
        if (status / 100 == 3 && location && redirects++ < MOST_REDIRECTS) {
            if (!resolve(arena, location, url, err))
                return false;
            continue;
        }
        (void)web_refused(&crawl->web, status, err);
        if (!(err->retry_after || status == 429) || !web_persist(&patience, err))
            return false;
    }
}

/* Replaces `address` with the next page's, or empties it. */
static bool read_page(struct crawl *crawl, const char *first, struct buf *address, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct endpoint_options *options = crawl->call->resource->options;
    struct reading reading = {FORMAT_JSON, options->records, .sought = options->paging.next,
                              .found = crypto_buffer(&arena)};
    struct sink sink = {crawl, .record = on_record, .bad = on_bad};
    struct pages *pages = &crawl->pages;
    struct url url = {0};
    crawl->digest = pages->last_records = 0;
    if (!resolve(&arena, buf_text(address), &url, err) ||
        !is_new(crawl, SEEN_URL, hash_bytes(buf_str(address), 0), err) ||
        !fetch(crawl, &arena, &url, err) ||
        !reader_read(&arena, input_open(&arena, http_read, crawl->web.http, NULL), &reading, &sink,
                     err) ||
        (pages->last_records && !is_new(crawl, SEEN_RECORDS, crawl->digest, err)))
        return false;
    if (reading.found_other) {
        err_set(err, ERR_OPERATOR, "http.next", "`%s` is neither a token nor a URL",
                reading.sought);
        return err_hint(err, "Set `paginate.next` to the path of a text, such as links.next.href.");
    }
    pages->count++;
    pages->records += pages->last_records;
    pages->next = buf_text(reading.found);
    const char *next = paging_next(&arena, &options->paging, first, pages, crawl->web.http);
    if (!options->paging.type && paging_link(&arena, crawl->web.http))
        log_warning(
            "%s: the API links to a next page, which is not read. Set `paginate: { type: link }`",
            crawl->call->resource->name);
    if (next && !resolve(&arena, next, &url, err))
        return false;
    address->len = 0;
    buf_add(address, str_of(next ? url.whole : ""));
    return true;
}

static bool read_pages(const struct source_call *call, struct unit *unit, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct endpoint_options *options = call->resource->options;
    const struct config_web *api = call->resource->source.options;
    struct crawl crawl = {call, &arena, .deadline = clock_steady() + call->resource->timeout,
                          .top = crypto_buffer(&arena)};
    int64_t began = clock_now();
    if (!web_open(&arena, api, call->store, &crawl.web, err))
        return false;
    const char *path = options->path ? options->path : "",
               *first = url_below(&arena, crawl.web.url.whole, path);
    if ((unit->resumed = call->position))
        first = url_with(&arena, first, options->cursor_param, call->position);
    buf_add(crawl.top, str_of(call->position));

    /* Of a URL that is a secret, the path may be too. */
    const char *origin = url_below(
        call->arena, api->url.place == SECRET_PLAIN ? crawl.web.url.shown : crawl.web.url.origin,
        arena_text(&arena, (struct str){path, strcspn(path, "?")}));
    struct buf *address = crypto_buffer(&arena);
    buf_add(address, str_of(first = paging_first(&arena, &options->paging, first)));
    if (!call->sink->part(call->sink->context, origin, err))
        return false;
    while (address->len) {
        uint64_t number = crawl.pages.count + 1;
        if (!read_page(&crawl, first, address, err)) {
            err_locate(err, "%s, page %" PRIu64, origin, number);
            return false;
        }
    }
    if (crawl.top->len)
        unit->position = cursor_capped(call->arena, arena_text(call->arena, buf_str(crawl.top)),
                                       began, (struct lookback){0}, &call->resource->conventions);
    return true;
}

const struct source_driver http_source = {
    {"http", api_options, sizeof(struct config_web), NULL, endpoint_options,
     sizeof(struct endpoint_options), check, true},
    .read = read_pages,
};
