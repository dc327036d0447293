#include "agent/source/http_page.h"

#include "agent/format/format.h"
#include "platform/base/clock.h"
#include "platform/crypto/crypto.h"

enum { MOST_REDIRECTS = 5 };

struct request {
    const struct api *api;
    struct arena *arena;
    struct page *page;
    page_item_fn *take;
    void *context;
};

static bool count(const struct request *request, struct page_item item, struct err *err)
{
    struct page *page = request->page;
    if (!item.key)
        item.key = hash_bytes(item.text, 0);
    page->digest = hash_bytes(item.text, page->digest);
    page->last_key = item.key;
    page->keys += item.key;
    if (page->records < PAGE_LEADING)
        page->leading[page->records] = item.key;
    page->records++;
    return !request->take || request->take(request->context, item, err);
}

static bool on_record(void *context, struct str record, uint64_t line, struct err *err)
{
    const struct request *request = context;
    struct page_item item = {.text = record, .line = line};
    list_each (name, &request->api->call->resource->key) {
        struct value value = record_find(record, str_of(*name));
        if (!value_is_null(value))
            item.key = hash_bytes(value.bytes, item.key);
    }
    return count(request, item, err);
}

static bool on_bad(void *request, const char *cause, struct str text, uint64_t line,
                   struct err *err)
{
    return count(request, (struct page_item){.fault = cause, .text = text, .line = line}, err);
}

bool http_page_resolve(struct arena *arena, const char *text, struct url *url, struct err *err)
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
        if (!http_page_resolve(arena, location, &page->url, err))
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
    const struct clue *error = http_clues_find(&page->clues, CLUE_ERROR);
    if (reading->largest_array[0] && !error)
        return false;
    page->end = page->clues.misshapen ? END_USUAL : END_MISSING;
    if (error)
        return err_hint(err, "The answer reports an error in `%s`. See the server's log.",
                        error->name);
    return err_hint(err, "Check that `records` is the array's path.");
}

static bool read_body(struct request *request, struct err *err)
{
    struct page *page = request->page;
    struct reading reading = {.format = format_named("json"),
                              .records = request->api->records,
                              .envelope = &(struct envelope){&page->clues, http_clues_take_value}};
    const struct sink sink = {.context = request, .record = on_record, .bad = on_bad};
    const struct stream body = {.read = http_read, .context = request->api->web.http};
    if (format_read(body, &reading, &sink, err))
        return true;
    if (reading.ending != ENDING_EMPTY)
        return advise(&reading, page, err);
    page->end = page->status == 204 ? END_204 : END_MISSING;
    err_set(err, ERR_DATA, "read.json", "the answer, with status %ld, is empty", page->status);
    return err_hint(err, "Check `path`, and see the server's log.");
}

static bool read_once(struct request *request, struct err *err)
{
    struct page *page = request->page;
    struct http *http = request->api->web.http;
    if (!fetch(request->api, request->arena, page, err))
        return false;
    if (!is_readable(http_header(http, "Content-Encoding", 0))) {
        err_set(err, ERR_DATA, "http.encoding", "the answer's Content-Encoding is not gzip");
        return err_hint(err, "Siphon unpacks nothing else. In the source's `headers`, set "
                             "`Accept-Encoding: gzip`.");
    }
    http_each_header(http, http_clues_take_header, &page->clues);
    page->link = http_paging_link(request->arena, http);
    return read_body(request, err);
}

/* A record that has been handed on cannot be taken back. */
static bool may_pass(const struct page *page, const struct err *err)
{
    return !page->records &&
           (err->retry_after || page->status == 502 || page->status == 504 ||
            text_equal(err->code, "http.busy") || text_equal(err->code, "http.disconnected"));
}

bool http_page_read(const struct api *api, struct arena *arena, const char *address,
                    page_item_fn *take, void *context, struct page *page, struct err *err)
{
    struct request request = {
        .api = api, .arena = arena, .page = page, .take = take, .context = context};
    struct patience patience = {.deadline = api->deadline};
    do {
        *page = (struct page){.clues = {.records_path = api->records,
                                        .next_path = api->paging->next,
                                        .sent = api->sent,
                                        .token = crypto_buffer(arena)}};
        if (http_page_resolve(arena, address, &page->url, err) && read_once(&request, err))
            return true;
        patience.lasting = text_equal(err->code, "http.busy") && !err->retry_after;
    } while (may_pass(page, err) && web_persist(&patience, err));
    return false;
}
