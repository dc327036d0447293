#include "platform/net/request.h"

#include <http_parser.h>

#include "platform/base/clock.h"

enum { HEAD_MOST = 16 * 1024 };

struct request_reader {
    http_parser parser;
    struct buf head; /* the target, names and values, with a NUL between them */
    struct buf body;
    size_t fed, body_most;
    bool in_name, in_body, last;
    int status;
};

static struct request_reader *reader_of(http_parser *parser)
{
    return (struct request_reader *)parser;
}

static int on_target(http_parser *parser, const char *at, size_t len)
{
    buf_add(&reader_of(parser)->head, (struct str){at, len});
    return 0;
}

/* Each part can come in pieces. What follows a chunked body is no header. */
static int add_part(http_parser *parser, bool name, const char *at, size_t len)
{
    struct request_reader *reader = reader_of(parser);
    if (reader->in_body)
        return 0;
    if (reader->in_name != name)
        buf_char(&reader->head, '\0');
    reader->in_name = name;
    return on_target(parser, at, len);
}

static int on_name(http_parser *parser, const char *at, size_t len)
{
    return add_part(parser, true, at, len);
}

static int on_value(http_parser *parser, const char *at, size_t len)
{
    return add_part(parser, false, at, len);
}

static int conclude(http_parser *parser, int status)
{
    reader_of(parser)->status = status;
    http_parser_pause(parser, 1);
    return 0;
}

static int on_head_end(http_parser *parser)
{
    struct request_reader *reader = reader_of(parser);
    reader->in_body = true;
    bool large = parser->flags & F_CONTENTLENGTH && parser->content_length > reader->body_most;
    return large ? conclude(parser, HTTP_STATUS_PAYLOAD_TOO_LARGE) : 0;
}

static int on_body(http_parser *parser, const char *at, size_t len)
{
    struct request_reader *reader = reader_of(parser);
    if (reader->body.len + len > reader->body_most)
        return conclude(parser, HTTP_STATUS_PAYLOAD_TOO_LARGE);
    buf_add(&reader->body, (struct str){at, len});
    return 0;
}

static int on_end(http_parser *parser)
{
    reader_of(parser)->last = !http_should_keep_alive(parser) || parser->upgrade;
    return reader_of(parser)->status ? 0 : conclude(parser, REQUEST_WHOLE);
}

static void reset(void *handle)
{
    struct request_reader *reader = handle;
    buf_free(&reader->head);
    buf_free(&reader->body);
    *reader = (struct request_reader){0};
    http_parser_init(&reader->parser, HTTP_REQUEST);
}

struct request_reader *request_reader_open(struct arena *arena)
{
    struct request_reader *reader = arena_own(arena, arena_alloc(arena, sizeof *reader), reset);
    reset(reader);
    return reader;
}

int request_feed(struct request_reader *reader, struct str bytes, size_t body_most)
{
    static const http_parser_settings settings = {.on_url = on_target,
                                                  .on_header_field = on_name,
                                                  .on_header_value = on_value,
                                                  .on_headers_complete = on_head_end,
                                                  .on_body = on_body,
                                                  .on_message_complete = on_end};
    reader->body_most = body_most;
    reader->fed += bytes.len;
    size_t taken = http_parser_execute(&reader->parser, &settings, bytes.at, bytes.len);
    reader->last |= taken < bytes.len; /* a second request that did not wait its turn */
    if (reader->head.len > HEAD_MOST)
        return HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE;
    if (reader->status)
        return reader->status;
    return reader->parser.http_errno || reader->fed > 2 * (body_most + HEAD_MOST)
               ? HTTP_STATUS_BAD_REQUEST
               : REQUEST_PARTIAL;
}

size_t request_size(const struct request_reader *reader)
{
    return reader->fed;
}

bool request_take(struct request_reader *reader, struct request *request)
{
    char *target = arena_text(request->arena, buf_str(&reader->head));
    request->headers = (struct str){target, reader->head.len + 1};
    (void)str_take(&request->headers, strlen(target) + 1);
    request->method = http_method_str(reader->parser.method);
    request->path = strsep(&target, "?");
    request->body =
        (struct str){arena_text(request->arena, buf_str(&reader->body)), reader->body.len};
    bool more = !reader->last;
    reset(reader);
    return more;
}

const char *request_header(const struct request *request, const char *name)
{
    for (struct str rest = request->headers; rest.len;) {
        const char *own = str_take(&rest, strlen(rest.at) + 1).at;
        const char *value = rest.len ? str_take(&rest, strlen(rest.at) + 1).at : "";
        if (strcasecmp(own, name) == 0)
            return value;
    }
    return NULL;
}

void request_write_answer(const struct answer *answer, bool last, struct buf *out)
{
    SCOPED(arena_free) struct arena arena = {0};
    buf_printf(out, "HTTP/1.1 %d %s\r\nDate: %s\r\nContent-Length: %zu\r\n%s", answer->status,
               http_status_str((enum http_status)answer->status),
               clock_format(&arena, clock_now(), "%a, %d %b %Y %H:%M:%S GMT"), answer->body.len,
               last ? "Connection: close\r\n" : "");
    if (answer->type)
        buf_printf(out, "Content-Type: %s\r\n", answer->type);
    buf_add(out, str_of(answer->headers));
    buf_add(out, STR("\r\n"));
    buf_add(out, buf_str(&answer->body));
}
