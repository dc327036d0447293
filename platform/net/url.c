#include "platform/net/url.h"

#include <curl/curl.h>

#include "platform/base/buf.h"

static void close_url(void *handle)
{
    curl_url_cleanup(handle);
}

static const char *part_of(struct arena *arena, CURLU *handle, CURLUPart which, unsigned flags)
{
    char *part = NULL;
    return curl_url_get(handle, which, &part, flags) ? "" : arena_own(arena, part, curl_free);
}

bool url_parse(struct arena *arena, const char *base, const char *text, struct url *url)
{
    CURLU *handle = arena_own(arena, mem_check(curl_url()), close_url);
    if ((base && curl_url_set(handle, CURLUPART_URL, base, 0)) ||
        curl_url_set(handle, CURLUPART_URL, text, 0))
        return false;
    const char *scheme = part_of(arena, handle, CURLUPART_SCHEME, 0);
    const char *port = part_of(arena, handle, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    url->whole = part_of(arena, handle, CURLUPART_URL, 0);
    url->origin = arena_printf(arena, "%s://%s%s%s", scheme,
                               part_of(arena, handle, CURLUPART_HOST, 0), port[0] ? ":" : "", port);
    url->shown =
        arena_printf(arena, "%s%s", url->origin, part_of(arena, handle, CURLUPART_PATH, 0));
    url->secure = text_equal(scheme, "https");
    url->has_password = part_of(arena, handle, CURLUPART_PASSWORD, 0)[0];
    return url->secure || text_equal(scheme, "http");
}

static const char *unescaped(struct arena *arena, const char *text)
{
    return arena_own(arena, mem_check(curl_easy_unescape(NULL, text ? text : "", 0, NULL)),
                     curl_free);
}

bool url_split(struct arena *arena, const char *text, struct url_parts *parts)
{
    CURLU *handle = arena_own(arena, mem_check(curl_url()), close_url);
    if (curl_url_set(handle, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) ||
        part_of(arena, handle, CURLUPART_FRAGMENT, 0)[0])
        return false;
    struct str host = str_of(part_of(arena, handle, CURLUPART_HOST, 0));
    const char *path = part_of(arena, handle, CURLUPART_PATH, 0);
    (void)(str_skip(&host, STR("[")) && str_chop(&host, STR("]")));
    *parts = (struct url_parts){part_of(arena, handle, CURLUPART_SCHEME, 0),
                                unescaped(arena, part_of(arena, handle, CURLUPART_USER, 0)),
                                unescaped(arena, part_of(arena, handle, CURLUPART_PASSWORD, 0)),
                                arena_text(arena, host),
                                part_of(arena, handle, CURLUPART_PORT, 0),
                                unescaped(arena, path + (path[0] == '/'))};
    char *query = arena_text(arena, str_of(part_of(arena, handle, CURLUPART_QUERY, 0)));
    while (query && query[0]) {
        char *value = strsep(&query, "&");
        const char *name = unescaped(arena, strsep(&value, "="));
        *list_add(arena, &parts->query) = (struct url_pair){name, unescaped(arena, value)};
    }
    return true;
}

const char *url_mended(struct arena *arena, const char *text)
{
    SCOPED(buf_free) struct buf mended = {0};
    struct str raw = str_trim(str_of(text));
    for (size_t i = 0; i < raw.len; i++) {
        unsigned char c = (unsigned char)raw.at[i];
        if (c > ' ' && c <= '~')
            buf_char(&mended, raw.at[i]);
        else
            buf_printf(&mended, "%%%02X", c);
    }
    return arena_text(arena, buf_str(&mended));
}

/* Takes the query off `url`, which must have no fragment that matters. */
static struct str take_query(struct str *url)
{
    url->len = strcspn(url->at, "#");
    const char *mark = memchr(url->at, '?', url->len);
    struct str query = str_from(*url, mark ? (size_t)(mark - url->at) : url->len);
    url->len -= query.len;
    (void)str_skip(&query, STR("?"));
    return query;
}

const char *url_below(struct arena *arena, const char *url, const char *path)
{
    struct str above = str_of(url), below = str_of(path);
    struct str first = take_query(&above), second = take_query(&below);
    if (below.len)
        (void)str_chop(&above, STR("/"));
    return arena_printf(arena, "%.*s%s%.*s%s%.*s%s%.*s", (int)above.len, above.at,
                        below.len && below.at[0] != '/' ? "/" : "", (int)below.len, below.at,
                        first.len || second.len ? "?" : "", (int)first.len, first.at,
                        first.len && second.len ? "&" : "", (int)second.len, second.at);
}

const char *url_escape(struct arena *arena, const char *text)
{
    return arena_own(arena, mem_check(curl_easy_escape(NULL, text, 0)), curl_free);
}

const char *url_without(struct arena *arena, const char *url, const char *name, const char **value)
{
    SCOPED(buf_free) struct buf rest = {0};
    struct str front = str_of(url), query = take_query(&front);
    const char *lead = arena_printf(arena, "%s=", url_escape(arena, name));
    buf_add(&rest, front);
    while (query.len) {
        struct str pair = str_take(&query, strcspn(query.at, "&#"));
        (void)str_skip(&query, STR("&"));
        if (str_skip(&pair, str_of(lead)))
            *value = unescaped(arena, arena_text(arena, pair));
        else
            buf_printf(&rest, "%c%.*s", rest.len > front.len ? '&' : '?', (int)pair.len, pair.at);
    }
    return arena_text(arena, buf_str(&rest));
}

const char *url_with(struct arena *arena, const char *url, const char *name, const char *value)
{
    url = url_without(arena, url, name, &(const char *){NULL});
    return arena_printf(arena, "%s%c%s=%s", url, strchr(url, '?') ? '&' : '?',
                        url_escape(arena, name), url_escape(arena, value));
}
