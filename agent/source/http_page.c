#include "agent/source/http_page.h"

#include <strings.h>

#include "agent/format/format.h"
#include "platform/base/clock.h"
#include "platform/crypto/crypto.h"

enum { MOST_REDIRECTS = 5 };

struct counter {
    struct page *page;
    const struct api *api;
    const struct sink *sink;
};

uint64_t page_key(const struct api *api, struct str record)
{
    uint64_t key = 0;
    list_each (name, &api->call->resource->key) {
        struct value value = record_find(record, str_of(*name));
        if (!value_is_null(value))
            key = hash_bytes(value.bytes, key);
    }
    return key ? key : hash_bytes(record, 0);
}

static void count(struct page *page, struct str text, uint64_t key)
{
    page->digest = hash_bytes(text, page->digest);
    page->last_key = key;
    page->keys += key;
    if (page->records < PAGE_LEADING)
        page->leading[page->records] = key;
    page->records++;
}

static bool on_record(void *context, struct str record, uint64_t line, struct err *err)
{
    const struct counter *counter = context;
    count(counter->page, record, page_key(counter->api, record));
    return !counter->sink || counter->sink->record(counter->sink->context, record, line, err);
}

static bool on_bad(void *context, const char *cause, struct str text, uint64_t line,
                   struct err *err)
{
    const struct counter *counter = context;
    count(counter->page, text, hash_bytes(text, 0));
    return !counter->sink || counter->sink->bad(counter->sink->context, cause, text, line, err);
}

bool page_resolve(struct arena *arena, const char *text, struct url *url, struct err *err)
{
    if (url_parse(arena, url->whole, url_mended(arena, text), url))
        return true;
    err_set(err, ERR_DATA, "http.url", "the address to go on to is not an http or https URL");
    return err_hint(err, "Check `path`, and `paginate` against the API's documentation.");
}

/* Credentials go only to the configured origin. */
static long send_get(const struct api *api, const struct url *url, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct http_request *own = &api->web.request;
    int64_t left = api->deadline - clock_steady();
    struct http_request request = {.url = url->whole,
                                   .tls.ca = own->tls.ca,
                                   .proxy = own->proxy,
                                   .timeout = left > 0 ? left : 1};
    bool accepts = false;
    if (strcasecmp(url->origin, api->web.url.origin) == 0) {
        request.tls = own->tls;
        list_each (header, &own->headers) {
            texts_add(&arena, &request.headers, *header);
            accepts |= strncasecmp(*header, "Accept:", strlen("Accept:")) == 0;
        }
    }
    if (!accepts)
        texts_add(&arena, &request.headers, "Accept: application/json");
    return http_send(api->web.http, &request, err);
}

static bool fetch(const struct api *api, struct arena *arena, struct page *page, struct err *err)
{
    for (unsigned redirects = 0;; redirects++) {
        page->status = send_get(api, &page->url, err);
        if (!page->status || page->status / 100 == 2)
            return page->status;
        const char *location = http_header(api->web.http, "Location", 0);
        if (page->status / 100 != 3 || !location || redirects == MOST_REDIRECTS)
            break;
        if (!page_resolve(arena, location, &page->url, err))
            return false;
    }
    page->end = page->status == 404 ? END_404 : END_USUAL;
    return web_refused(&api->web, page->status, err);
}

static bool is_readable(const char *coding)
{
    return !coding || !coding[0] || !strcasecmp(coding, "identity") ||
           !strcasecmp(coding, "gzip") || !strcasecmp(coding, "x-gzip");
}

/* The readers advise on files. */
static bool advise(const struct reading *reading, struct page *page, struct err *err)
{
    static const char *const codes[] = {"read.json", "read.encoding", "read.workbook", "read.gzip",
                                        "read.incomplete"};
    for (size_t i = 0; i < COUNT(codes); i++)
        if (text_equal(err->code, codes[i]))
            return err_hint(err, "Check `url`, `path` and `auth`: the API must answer with one "
                                 "JSON document, in UTF-8.");
    if (!text_equal(err->code, "read.records"))
        return false;
    const struct clue *error = clues_find(&page->clues, CLUE_ERROR);
    if (reading->largest_array[0] && !error)
        return false;
    page->end = page->clues.misshapen ? END_USUAL : END_MISSING;
    if (error)
        return err_hint(err, "The answer reports an error in `%s`. See the server's log.",
                        error->name);
    return err_hint(err, "Check that `records` is the array's path.");
}

static bool read_body(const struct api *api, const struct sink *sink, struct page *page,
                      struct err *err)
{
    struct reading reading = {.format = format_named("json"),
                              .records = api->records,
                              .envelope = &(struct envelope){&page->clues, clues_take_value}};
    struct counter counter = {page, api, sink};
    const struct sink counting = {.context = &counter, .record = on_record, .bad = on_bad};
    const struct stream body = {.read = http_read, .context = api->web.http};
    if (format_read(body, &reading, &counting, err))
        return true;
    if (reading.ending != ENDING_EMPTY)
        return advise(&reading, page, err);
    page->end = page->status == 204 ? END_204 : END_MISSING;
    err_set(err, ERR_DATA, "read.json", "the answer, with status %ld, is empty", page->status);
    return err_hint(err, "Check `path`, and see the server's log.");
}

static bool read_once(const struct api *api, struct arena *arena, const struct sink *sink,
                      struct page *page, struct err *err)
{
    struct http *http = api->web.http;
    if (!fetch(api, arena, page, err))
        return false;
    if (!is_readable(http_header(http, "Content-Encoding", 0))) {
        err_set(err, ERR_DATA, "http.encoding", "the answer's Content-Encoding is not gzip");
        return err_hint(err, "Siphon unpacks nothing else. In the source's `headers`, set "
                             "`Accept-Encoding: gzip`.");
    }
    http_each_header(http, clues_take_header, &page->clues);
    page->link = paging_link(arena, http);
    return read_body(api, sink, page, err);
}

/* A record that has been handed on cannot be taken back. */
static bool may_pass(const struct page *page, const struct err *err)
{
    return !page->records &&
           (err->retry_after || page->status == 502 || page->status == 504 ||
            text_equal(err->code, "http.busy") || text_equal(err->code, "http.disconnected"));
}

bool page_read(const struct api *api, struct arena *arena, const char *address,
               const struct sink *sink, struct page *page, struct err *err)
{
    struct patience patience = {.deadline = api->deadline};
    do {
        *page = (struct page){.clues = {.records_path = api->records,
                                        .next_path = api->paging->next,
                                        .sent = api->sent,
                                        .token = crypto_buffer(arena)}};
        if (page_resolve(arena, address, &page->url, err) && read_once(api, arena, sink, page, err))
            return true;
        patience.lasting = text_equal(err->code, "http.busy") && !err->retry_after;
    } while (may_pass(page, err) && web_persist(&patience, err));
    return false;
}
