/* A stream of bytes as checked UTF-8, handed out a line at a time. A long line comes in pieces, so
 * that no line decides how much memory is used. */
#pragma once

#include "agent/format/stream.h"
#include "platform/base/buf.h"

struct piece {
    struct str text; /* with its LF, CRLF or CR; lasts until the next call */
    uint64_t line;
    bool ends_line;
};

/* `encoding` is NULL for UTF-8, or one that iconv knows. Both close with the arena. */
struct input *input_open(struct arena *, struct stream, const char *encoding);
struct input *input_of_text(struct arena *, struct str text);

bool input_next(struct input *, struct piece *, struct err *);

/* The next stretch, whatever its lines. It lasts until the next call. */
bool input_take(struct input *, struct str *text, struct err *);

/* What has been read ahead, which may be any amount. */
struct str input_ahead(const struct input *);

/* Reads until at least `len` bytes are ahead, or all there is. */
bool input_fill(struct input *, size_t len, struct err *);
