/* The text of one JSON record as it is cut out of a stream, so that a bad one costs only itself and
 * a huge one is refused before it is held in memory. */
#pragma once

#include "agent/format/filler.h"
#include "agent/format/format.h"

/* The caller sets `parser` and `sink`, and frees `text`. */
struct json_cutting {
    struct json_parser *parser;
    const struct sink *sink;
    struct buf text;
    uint64_t line;
    bool refused;
    struct filler filler;
};

bool json_cutting_add(struct json_cutting *, struct str text, uint64_t line, struct err *);

/* Hands what was added to the sink, as a record or as a bad one. */
bool json_cutting_end(struct json_cutting *, struct err *);
