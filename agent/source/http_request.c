#include "agent/source/http_request.h"

#include <inttypes.h>

#include "agent/connect/connect.h"
#include "agent/connect/oauth.h"
#include "agent/connect/pace.h"
#include "agent/source/export_habits.h"
#include "agent/source/template.h"
#include "platform/base/clock.h"

enum { MOST_REDIRECTS = 5 };

static struct exchange *new_exchange(struct arena *arena)
{
    return arena_copy(arena, &(struct exchange){.body = crypto_buffer(arena)},
                      sizeof(struct exchange));
}

bool http_request_open(struct arena *arena, const struct source_call *call, struct api *api,
                       struct err *err)
{
    const struct config_resource *resource = call->resource;
    const struct api_options *settings = resource->source.options;
    const struct endpoint_options *options = resource->options;
    struct reading reading = export_habits_apply(call, "", &(struct export_habits){0});
    reading.format = reading.format ? reading.format : format_named("json");
    *api = (struct api){.call = call,
                        .options = options,
                        .paging = &options->paging,
                        .exchange = new_exchange(arena),
                        .reading = arena_copy(arena, &reading, sizeof reading),
                        .deadline = clock_steady() + resource->timeout};
    return web_open(arena, &settings->web, call->store, &api->web, err) &&
           (settings->web.auth.type != AUTH_OAUTH2 ||
            (api->oauth = oauth_open(arena, &settings->web.auth, &api->web, call->store, err))) &&
           (!settings->gap || (api->pace = pace_open(arena, store_folder(call->store),
                                                     resource->connection, settings->gap, err)));
}

struct api http_request_beside(struct arena *arena, const struct api *api)
{
    struct api beside = *api;
    beside.web.http = http_open_beside(arena, api->web.http);
    beside.exchange = new_exchange(arena);
    return beside;
}

static bool has_json_body(const struct api *api)
{
    return api->options->body && api->options->body->kind != NODE_SCALAR;
}

/* A page is known by its address, so `paginate.param` stands there until the request is sent. */
const char *http_request_first(struct arena *arena, const struct api *api, const char *path)
{
    struct paging paging = *api->paging;
    const char *url = url_below(arena, api->web.url.whole, path ? path : "");
    if (has_json_body(api))
        paging.size_param = NULL;
    else if (api->sent)
        url = url_with(arena, url, api->options->cursor_param, api->sent);
    return http_paging_first(arena, &paging, url);
}

struct str http_request_placeholder(struct str text)
{
    const bool braced = str_skip(&text, STR("{")) && str_chop(&text, STR("}"));
    return braced && !memchr(text.at, '{', text.len) && !memchr(text.at, '}', text.len) ? text
                                                                                        : STR("");
}

static cJSON *fill_from_parent(void *parent, const struct node *node)
{
    SCOPED(buf_free) struct buf text = {0};
    const struct str name = http_request_placeholder(str_of(node->text));
    const struct value value = record_find(*(const struct str *)parent, name);
    if (!name.len || value_is_null(value))
        return NULL;
    buf_add(&text, value.bytes);
    return mem_check(
        (value_is_text(value) ? cJSON_CreateString : cJSON_CreateRaw)(buf_text(&text)));
}

/* Returns the address without what has gone into the body. */
static const char *write_body(struct arena *arena, const struct api *api, const char *url)
{
    const struct paging *paging = api->paging;
    const char *place = NULL;
    struct str parent = api->parent;
    api->exchange->body->len = 0;
    if (!has_json_body(api)) {
        buf_add(api->exchange->body, str_of(api->options->body ? api->options->body->text : ""));
        return url;
    }
    cJSON *body = template_json(arena, api->options->body, fill_from_parent, &parent);
    if (paging->param)
        url = url_without(arena, url, paging->param, &place);
    if (place)
        template_set(body, paging->param, place, http_paging_is_counted(paging));
    if (paging->size_param)
        template_set(body, paging->size_param, arena_printf(arena, "%" PRIu64, paging->size), true);
    if (api->sent)
        template_set(body, api->options->cursor_param, api->sent, false);
    json_write(body, api->exchange->body);
    return url;
}

static void add_unless_given(struct arena *arena, text_list *headers, const char *name,
                             const char *value)
{
    list_each (header, headers)
        if (strncasecmp(*header, name, strlen(name)) == 0)
            return;
    texts_add(arena, headers, secret_join(arena, name, " ", value));
}

static const char *media_type(const struct format *format)
{
    return text_equal(format->name, "json")  ? "application/json"
           : text_equal(format->name, "xml") ? "application/xml, text/xml, */*;q=0.1"
           : text_equal(format->name, "csv") ? "text/csv, */*;q=0.1"
                                             : "*/*";
}

static bool is_own(const struct api *api, const struct url *url)
{
    return strcasecmp(url->origin, api->web.url.origin) == 0;
}

/* Credentials and the body go only to the configured origin. */
static bool start(const struct api *api, const struct url *url, bool post, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    const struct http_request *own = &api->web.request;
    struct http_request request = {.url = url->whole, .tls.ca = own->tls.ca, .proxy = own->proxy};
    if (is_own(api, url)) {
        if (api->pace && !pace_wait(api->pace, api->web.http, api->deadline, err))
            return false;
        const char *token = api->oauth ? oauth_token(api->oauth, api->deadline, err) : NULL;
        if (api->oauth && !token)
            return false;
        request.tls = own->tls;
        texts_append(&arena, &request.headers, own->headers);
        if (token)
            texts_add(&arena, &request.headers,
                      secret_join(&arena, "Authorization", ": Bearer ", token));
        api->exchange->token = hash_bytes(str_of(token), 0);
    }
    if (post && is_own(api, url)) {
        request.url = write_body(&arena, api, url->whole);
        request.body = buf_str(api->exchange->body);
        add_unless_given(&arena, &request.headers, "Content-Type:",
                         str_starts(request.body, STR("<")) ? "text/xml; charset=utf-8"
                                                            : "application/json");
    }
    add_unless_given(&arena, &request.headers, "Accept:", media_type(api->reading->format));
    const int64_t left = api->deadline - clock_steady();
    request.timeout = left > 0 ? left : 1;
    http_start(api->web.http, &request);
    return true;
}

bool http_request_resolve(struct arena *arena, const char *text, struct url *url, struct err *err)
{
    if (url_parse(arena, url->whole, url_mended(arena, text), url))
        return true;
    err_set(err, ERR_DATA, "http.url", "the address to go on to is not an http or https URL");
    return err_hint(err, "Check `path`, and `paginate` against the API's documentation.");
}

bool http_request_ahead(const struct api *api, const char *address, struct err *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct url url = {0};
    return api->exchange->ahead = http_request_resolve(&arena, address, &url, err) &&
                                  start(api, &url, api->options->method == METHOD_POST, err);
}

/* The token that replaces a refused one may be another process's, and as old. Some APIs answer an
 * expired one with 403. */
long http_request_send(const struct api *api, struct arena *arena, const char *address,
                       struct url *url, struct err *err)
{
    bool post = api->options->method == METHOD_POST;
    if (!http_request_resolve(arena, address, url, err))
        return 0;
    for (unsigned redirects = 0, renewals = 0;
         api->exchange->ahead || start(api, url, post, err);) {
        api->exchange->ahead = false;
        const long status = http_await(api->web.http, err);
        address = status / 100 == 3 ? http_header(api->web.http, "Location", 0) : NULL;
        if (api->oauth && is_own(api, url) && renewals < (status == 401 ? 2U : status == 403)) {
            oauth_refused(api->oauth, api->exchange->token);
            renewals++;
            continue;
        }
        if (!address || redirects++ == MOST_REDIRECTS)
            return status;
        if (!http_request_resolve(arena, address, url, err))
            break;
        /* After those two, the result is to be had there. */
        post = post && status != 303 && (status != 302 || is_own(api, url));
        if (post && !is_own(api, url))
            return status;
    }
    return 0;
}

static void blot(char *text, const char *secret)
{
    for (char *at = text; secret && secret[0] && (at = strstr(at, secret)); at += strlen(secret))
        memset(at, '*', strlen(secret));
}

void http_request_blot(const struct api *api, char *text)
{
    list_each (header, &api->web.request.headers)
        blot(text, strrchr(*header, ' ') + 1);
    if (api->oauth)
        blot(text, oauth_last_token(api->oauth));
}
