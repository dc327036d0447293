/* A stream of bytes as checked UTF-8, handed out a line at a time. A long line
 * comes in pieces, so that no line decides how much memory is used. */
#pragma once

#include "agent/format/stream.h"
#include "platform/base/buf.h"

struct piece {
    struct str text; /* with its LF, CRLF or CR; lasts until the next call */
    uint64_t line;
    bool ends_line;
};

bool input_knows_encoding(const char *encoding);

/* `encoding` is NULL for UTF-8, or one that is known. Both close with the arena. */
struct input *input_open(struct arena *, struct stream, const char *encoding);
struct input *input_of_text(struct arena *, struct str text);

bool input_next(struct input *, struct piece *, struct err *);

/* What has been read ahead, which may be any amount. */
struct str input_ahead(const struct input *);

/* At least `len` bytes of what is ahead, or all of it. */
bool input_peek(struct input *, size_t len, struct str *ahead, struct err *);
