/* Splits lines of delimited text into cells. */
#pragma once

#include "platform/base/buf.h"

/* Advice to end a bad record's cause with. */
#define CSV_TRY_ESCAPE " (if a backslash escapes what follows it, set `escape: '\\'`)"
#define CSV_TRY_NO_QUOTE " (if quotes are plain text in this file, set `quote: false`)"

struct csv_dialect {
    char delimiter;
    char quote, escape; /* '\0' for none */
    bool padded;        /* the spaces around a cell belong to the delimiter */
    bool trusted;       /* the quoting was set, not assumed */
};

/* One row. Starts zeroed but for its dialect. */
struct csv_split {
    struct csv_dialect dialect;
    struct buf cells; /* each sized, up to the most that a record may have */
    size_t count;
    size_t filled; /* cells that hold more than spaces */
    size_t reach;  /* cells up to the last of those */
    bool quoted;   /* the last cell began with a quote */
    bool open;     /* it goes on in the next line */
    struct buf cell;
};

/* `line` has its line end. Returns NULL, or why the row cannot be split. */
const char *csv_split_line(struct csv_split *, struct str line);

/* Why a row that is still open at the end of the file is bad. */
const char *csv_split_why_open(const struct csv_split *);

void csv_split_reset(struct csv_split *);
void csv_split_free(struct csv_split *);
