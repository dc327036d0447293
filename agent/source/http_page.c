#include "agent/source/http_page.h"

#include "agent/format/format.h"
#include "platform/base/text.h"
#include "platform/crypto/crypto.h"

enum { QUOTED_MOST = 300 };

struct request {
    const struct api *api;
    struct arena *arena;
    struct page *page;
    page_item_fn *take;
    void *context;
    text_list names, numbered; /* of a header that no record has followed yet */
    char *complaint;           /* the first in a top-level `errors`, or NULL */
};

static bool count(struct request *request, struct page_item item, struct err *err)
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
    const text_list names = request->names;
    if (names.len) {
        item.names = &names;
        item.numbered = &request->numbered;
        request->names.len = 0;
    }
    return !request->take || request->take(request->context, item, err);
}

static bool on_record(void *context, struct str record, uint64_t line, struct err *err)
{
    struct request *request = context;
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

static text_list copy_of(struct arena *arena, const text_list *texts)
{
    text_list copy = {0};
    list_each (text, texts)
        texts_add(arena, &copy, arena_text(arena, str_of(*text)));
    return copy;
}

static bool on_header(void *context, const text_list *names, const text_list *numbered,
                      struct err *err)
{
    struct request *request = context;
    request->names = copy_of(request->arena, names);
    request->numbered = copy_of(request->arena, numbered);
    return err_none(err);
}

static void on_envelope(void *context, const char *path, struct value value, bool listed)
{
    struct request *request = context;
    http_clues_take_value(&request->page->clues, path, value, listed);
    if (listed && !value_is_null(value) && !(request->complaint && request->complaint[0]) &&
        (text_equal(path, "errors") || text_equal(path, "errors.message")))
        request->complaint =
            arena_text(request->arena, value.kind == VALUE_STRING ? value.bytes : STR(""));
}

/* GraphQL answers 200 whatever has failed, with null in place of that. */
static bool is_failed_query(const struct request *request)
{
    const char *asked = strchr(request->page->url.whole, '?');
    return request->complaint &&
           (request->api->options->method == METHOD_POST ||
            (asked && (strstr(asked, "?query=%7B") || strstr(asked, "?query={") ||
                       strstr(asked, "?query=query"))));
}

static bool refuse_query(const struct request *request, struct err *err)
{
    char *text = request->complaint;
    http_request_blot(request->api, text);
    text[text_valid_len((struct str){text, strnlen(text, QUOTED_MOST)})] = '\0';
    err_set(err, ERR_DATA, "http.errors", "the answer has `errors`%s%s",
            text[0] ? ", saying: " : "", text);
    return err_hint(
        err, "Nothing was loaded. Check the query in `body`, and what the credentials allow.");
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
        if (text_equal(err->code, codes[i]) && text_equal(reading->format->name, "json"))
            return err_hint(err, "Check `url`, `path` and `auth`: the API must answer with one "
                                 "JSON document, in UTF-8.");
    if (!text_equal(err->code, "read.records"))
        return false;
    const struct clue *error = http_clues_find(&page->clues, CLUE_ERROR);
    if (reading->largest_array[0] && !error) {
        const struct err before = *err;
        return err_hint(err, "%s If the answer is one record, set `records: .`", before.hint);
    }
    page->end = page->clues.misshapen ? END_USUAL : END_MISSING;
    if (error)
        return err_hint(err, "The answer reports an error in `%s`. See the server's log.",
                        error->name);
    return err_hint(err,
                    "Check that `records` is the array's path, or . if the answer is one record.");
}

/* Earlier pages have given such a child as one value, and cannot be taken back. */
static bool keep_arrays(const struct api *api, const struct reading *found, struct err *err)
{
    struct reading *lasting = api->reading;
    list_each (name, &found->arrays) {
        if (texts_have(&lasting->arrays, *name))
            continue;
        if (lasting->ending) {
            err_set(err, ERR_DATA, "read.xml", "`%s` repeats here, and did not on earlier pages",
                    *name);
            return err_hint(err, "Nothing was loaded. List it in `arrays`.");
        }
        lasting->arrays = copy_of(lasting->arena, &found->arrays);
    }
    return true;
}

static bool read_body(struct request *request, struct err *err)
{
    const struct api *api = request->api;
    struct page *page = request->page;
    struct reading reading = *api->reading;
    struct sink sink = format_sink(request, on_record);
    reading.arena = request->arena;
    reading.arrays = copy_of(request->arena, &reading.arrays);
    reading.ending = ENDING_UNKNOWN;
    reading.envelope = &(struct envelope){request, on_envelope};
    sink.known = api->call->sink->known;
    sink.expected = api->call->sink->expected;
    sink.arrays = api->call->sink->arrays;
    sink.objects = api->call->sink->objects;
    sink.header = on_header;
    sink.bad = on_bad;
    const bool ok = format_read((struct stream){.read = http_read, .context = api->web.http},
                                &reading, &sink, err);
    page->cell_errors = reading.errors.cells;
    page->cells_cut = reading.cut.cells;
    if (is_failed_query(request))
        return refuse_query(request, err);
    if (reading.ending != ENDING_EMPTY) {
        if (!ok)
            return advise(&reading, page, err);
        if (page->records && !keep_arrays(api, &reading, err))
            return false;
        api->reading->ending = page->records ? ENDING_WHOLE : api->reading->ending;
        return true;
    }
    page->end = page->status == 204 ? END_204 : END_MISSING;
    err_set(err, ERR_DATA, "read.json", "the answer, with status %ld, is empty", page->status);
    return err_hint(err, "Check `path`, and see the server's log.");
}

static bool read_once(struct request *request, const char *address, struct err *err)
{
    struct page *page = request->page;
    struct http *http = request->api->web.http;
    page->status = http_request_send(request->api, request->arena, address, &page->url, err);
    page->end = page->status == 404 ? END_404 : END_USUAL;
    if (page->status / 100 != 2)
        return page->status && web_refused(&request->api->web, page->status, err);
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
        *page = (struct page){.clues = {.records_path = api->reading->records,
                                        .next_path = api->paging->next,
                                        .sent = api->sent,
                                        .token = crypto_buffer(arena)}};
        request.complaint = NULL;
        if (read_once(&request, address, err))
            return true;
        patience.lasting = text_equal(err->code, "http.busy") && !err->retry_after;
    } while (may_pass(page, err) && web_persist(&patience, err));
    return false;
}
