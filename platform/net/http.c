#include "platform/net/http.h"

#include "platform/base/clock.h"
#include "platform/net/easy.h"

#define CONNECT_PATIENCE (15 * CLOCK_SECOND)

enum { MOST_UNREAD = 128 * 1024 };

struct http {
    CURLM *multi;
    bool borrowed; /* that is another's */
    CURL *easy;
    struct curl_slist *headers;
    struct buf body; /* received, of which `taken` bytes have been read */
    size_t taken;
    bool paused, done;
    CURLcode result;
    char why[CURL_ERROR_SIZE];
};

/* The last is for any other result. */
static const struct cause {
    const char *code;
    enum err_kind kind;
    const char *hint;
    CURLcode result, other_result;
} causes[] = {
    {"http.host", ERR_OPERATOR, "Check the host's name in `url`, and this machine's DNS.",
     CURLE_COULDNT_RESOLVE_HOST},
    {"http.proxy", ERR_OPERATOR, "Check `proxy`.", CURLE_COULDNT_RESOLVE_PROXY, CURLE_PROXY},
    {"http.connect", ERR_RETRY, "Check that the server is up, and `url` and `proxy` are right.",
     CURLE_COULDNT_CONNECT},
    {"http.timeout", ERR_RETRY, "Check the server and the network, or raise `timeout`.",
     CURLE_OPERATION_TIMEDOUT},
    {"http.certificate", ERR_OPERATOR,
     "Set `tls.ca` to the CA that signed the server's certificate, use a host name that the "
     "certificate has, and check this machine's clock.",
     CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE},
    {"http.client_certificate", ERR_OPERATOR,
     "`tls.cert` and `tls.key` must be a matching pair of PEM files, without a passphrase.",
     CURLE_SSL_CERTPROBLEM},
    {"http.tls", ERR_RETRY,
     "Check that the server speaks https on that port, and whether it wants a client certificate.",
     CURLE_SSL_CONNECT_ERROR},
    {"http.disconnected", ERR_RETRY,
     "Try again. If it keeps happening, see whether the server wants a client certificate."},
};

static bool fail(const struct http *http, struct err *err)
{
    const struct cause *cause = causes;
    while (cause->result && cause->result != http->result && cause->other_result != http->result)
        cause++;
    err_set(err, cause->kind, cause->code, "%s",
            http->why[0] ? http->why : curl_easy_strerror(http->result));
    return err_hint(err, "%s", cause->hint);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the type
static size_t receive(char *bytes, size_t one, size_t len, void *handle)
{
    struct http *http = handle;
    if ((http->paused = http->body.len > MOST_UNREAD))
        return CURL_WRITEFUNC_PAUSE;
    buf_add(&http->body, (struct str){bytes, one * len});
    return len;
}

/* On every exchange that shares the connections. */
static void work(CURLM *multi)
{
    int count;
    mem_check(curl_multi_perform(multi, &count) ? NULL : multi);
    for (const CURLMsg *message; (message = curl_multi_info_read(multi, &count));) {
        void *handle = NULL;
        (void)curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &handle);
        struct http *ended = mem_check(handle);
        ended->done = true;
        ended->result = message->data.result;
    }
}

/* Works until some of the body is there, or the exchange has ended. */
static bool advance(struct http *http, struct err *err)
{
    if (http->taken == http->body.len)
        http->body.len = http->taken = 0;
    if (http->paused && !http->body.len) {
        http->paused = false;
        (void)curl_easy_pause(http->easy, CURLPAUSE_CONT);
    }
    while (!http->done && !http->body.len) {
        work(http->multi);
        if (!http->done && !http->body.len)
            (void)curl_multi_poll(http->multi, NULL, 0, CLOCK_SECOND, NULL);
    }
    return http->result == CURLE_OK || fail(http, err);
}

void http_wait(struct http *http, int64_t span)
{
    for (const int64_t end = clock_steady() + span; span > 0; span = end - clock_steady()) {
        work(http->multi);
        (void)curl_multi_poll(http->multi, NULL, 0,
                              (int)(span < CLOCK_SECOND ? span : CLOCK_SECOND), NULL);
    }
}

static void end_exchange(struct http *http)
{
    (void)curl_multi_remove_handle(http->multi, http->easy);
    curl_easy_reset(http->easy);
    for (const struct curl_slist *header = http->headers; header; header = header->next)
        explicit_bzero(header->data, strlen(header->data));
    curl_slist_free_all(http->headers);
    *http = (struct http){
        .multi = http->multi, .borrowed = http->borrowed, .easy = http->easy, .body = http->body};
    http->body.len = 0;
}

static void add_header(struct http *http, const char *header)
{
    http->headers = mem_check(curl_slist_append(http->headers, header));
}

static void begin_exchange(struct http *http, const struct http_request *request)
{
    end_exchange(http);
    add_header(http, "Expect:");
    list_each (header, &request->headers)
        add_header(http, *header);
    EASY_SET(http->easy, CURLOPT_URL, request->url);
    EASY_SET(http->easy, CURLOPT_HTTPHEADER, http->headers);
    EASY_SET(http->easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    EASY_SET(http->easy, CURLOPT_USERAGENT, "siphon");
    EASY_SET(http->easy, CURLOPT_PROXY, request->proxy ? request->proxy : "");
    EASY_SET(http->easy, CURLOPT_NOPROXY, "");
    EASY_SET(http->easy, CURLOPT_TIMEOUT_MS,
             (long)(request->timeout < INT32_MAX ? request->timeout : INT32_MAX));
    EASY_SET(http->easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_PATIENCE);
    EASY_SET(http->easy, CURLOPT_TCP_KEEPALIVE, 1L);
    EASY_SET(http->easy, CURLOPT_ERRORBUFFER, http->why);
    EASY_SET(http->easy, CURLOPT_WRITEFUNCTION, receive);
    EASY_SET(http->easy, CURLOPT_WRITEDATA, http);
    EASY_SET(http->easy, CURLOPT_PRIVATE, http);
    easy_set_tls(http->easy, &request->tls);
    if (request->body.at) {
        EASY_SET(http->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
        EASY_SET(http->easy, CURLOPT_POSTFIELDS, request->body.at);
    }
    mem_check(curl_multi_add_handle(http->multi, http->easy) ? NULL : http);
}

void http_start(struct http *http, const struct http_request *request)
{
    begin_exchange(http, request);
    work(http->multi);
}

long http_send(struct http *http, const struct http_request *request, struct err *err)
{
    http_start(http, request);
    return http_await(http, err);
}

long http_await(struct http *http, struct err *err)
{
    long status = 0;
    if (advance(http, err))
        (void)curl_easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

bool http_reach(struct http *http, const struct http_request *request, struct err *err)
{
    begin_exchange(http, request);
    EASY_SET(http->easy, CURLOPT_CONNECT_ONLY, 1L);
    return advance(http, err);
}

bool http_read(void *handle, char *into, size_t room, size_t *got, struct err *err)
{
    struct http *http = handle;
    if (http->taken == http->body.len && !advance(http, err))
        return false;
    struct str rest = str_from(buf_str(&http->body), http->taken), some = str_take(&rest, room);
    memcpy(into, some.at, some.len);
    http->taken += *got = some.len;
    return true;
}

const char *http_header(struct http *http, const char *name, size_t index)
{
    struct curl_header *header;
    return curl_easy_header(http->easy, name, index, CURLH_HEADER, -1, &header) ? NULL
                                                                                : header->value;
}

void http_each_header(struct http *http, void (*take)(void *, const char *name, const char *value),
                      void *context)
{
    struct curl_header *header = NULL;
    while ((header = curl_easy_nextheader(http->easy, CURLH_HEADER, -1, header)))
        take(context, header->name, header->value);
}

int64_t http_retry_after(struct http *http)
{
    curl_off_t seconds = 0;
    (void)curl_easy_getinfo(http->easy, CURLINFO_RETRY_AFTER, &seconds);
    return seconds <= 0                         ? 0
           : seconds < CLOCK_DAY / CLOCK_SECOND ? seconds * CLOCK_SECOND
                                                : CLOCK_DAY;
}

int64_t http_date(struct http *http)
{
    const char *date = http_header(http, "Date", 0);
    time_t seconds = date ? curl_getdate(date, NULL) : 0;
    return seconds > 0 ? seconds * CLOCK_SECOND : 0;
}

static void close_http(void *handle)
{
    struct http *http = handle;
    end_exchange(http);
    curl_easy_cleanup(http->easy);
    if (!http->borrowed)
        (void)curl_multi_cleanup(http->multi);
    buf_free(&http->body);
}

struct http *http_open_beside(struct arena *arena, const struct http *other)
{
    struct http *http = arena_own(arena, arena_alloc(arena, sizeof *http), close_http);
    http->easy = mem_check(curl_easy_init());
    http->borrowed = other;
    http->multi = other ? other->multi : mem_check(curl_multi_init());
    return http;
}

struct http *http_open(struct arena *arena)
{
    return http_open_beside(arena, NULL);
}
