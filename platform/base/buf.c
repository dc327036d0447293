#include "platform/base/buf.h"

#include <stdio.h>
#include <stdlib.h>

void buf_grow(struct buf *buf, size_t extra)
{
    size_t needed = buf->len + extra + 1;
    buf->cap += buf->cap / 2 + 64;
    if (buf->cap < needed)
        buf->cap = needed;
    buf->at = mem_check(realloc(buf->at, buf->cap));
}

void buf_free(struct buf *buf)
{
    free(buf->at);
    *buf = (struct buf){0};
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    char *text = NULL;
    int len = vasprintf(&text, format, args);
    buf_add(buf, (struct str){mem_check(len < 0 ? NULL : text), (size_t)len});
    free(text);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

void buf_hex(struct buf *buf, const void *bytes, size_t len)
{
    for (const uint8_t *byte = bytes; len--; byte++) {
        buf_char(buf, "0123456789abcdef"[*byte >> 4]);
        buf_char(buf, "0123456789abcdef"[*byte & 15]);
    }
}
