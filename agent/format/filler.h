/* What a reader passes over between two records: blank lines, spaces, rows of empty cells, repeated
 * headers, the rest of a record that is too large. It has a limit, so that a stream of nothing else
 * is refused quickly. A whole Excel sheet of empty rows, 250 cells wide, stays below it. */
#pragma once

#include "platform/base/err.h"
#include "platform/base/str.h"

/* Zero it at each record. */
struct filler {
    uint64_t bytes, lines;
};

bool filler_add(struct filler *, size_t bytes, size_t lines, uint64_t line, struct err *);
