/* A growing run of bytes on the heap. Starts zeroed; set `len` to 0 to reuse it. */
#pragma once

#include <endian.h>
#include <stdarg.h>

#include "platform/base/mem.h"

struct buf {
    char *at;
    size_t len, cap;
};

void buf_grow(struct buf *, size_t extra);
void buf_free(struct buf *);
PRINTF(2, 3) void buf_printf(struct buf *, const char *format, ...);
PRINTF(2, 0) void buf_vprintf(struct buf *, const char *format, va_list);
void buf_hex(struct buf *, const void *bytes, size_t len);

/* Makes room for `extra` bytes and a NUL, and returns the end. The caller advances `len`. */
static inline char *buf_room(struct buf *buf, size_t extra)
{
    if (buf->cap - buf->len <= extra)
        buf_grow(buf, extra);
    return buf->at + buf->len;
}

static inline void buf_add(struct buf *buf, struct str bytes)
{
    if (bytes.len)
        memcpy(buf_room(buf, bytes.len), bytes.at, bytes.len);
    buf->len += bytes.len;
}

static inline void buf_char(struct buf *buf, char c)
{
    *buf_room(buf, 1) = c;
    buf->len++;
}

static inline void buf_varint(struct buf *buf, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buf_char(buf, (char)(value | 0x80));
    buf_char(buf, (char)value);
}

static inline void buf_sized(struct buf *buf, struct str bytes)
{
    buf_varint(buf, bytes.len);
    buf_add(buf, bytes);
}

/* Big-endian, so that bytes sort as the numbers do. */
static inline void buf_u64(struct buf *buf, uint64_t value)
{
    value = htobe64(value);
    buf_add(buf, (struct str){(const char *)&value, sizeof value});
}

static inline struct str buf_str(const struct buf *buf)
{
    return (struct str){buf->at ? buf->at : "", buf->len};
}

/* The bytes with a NUL behind them, valid until the next change. */
static inline char *buf_text(struct buf *buf)
{
    *buf_room(buf, 0) = '\0';
    return buf->at;
}
