/* Delimited text as rows of cells. Knows nothing of headers. */
#pragma once

#include "agent/record/input.h"

struct csv_dialect {
    char delimiter;
    bool padded; /* the spaces around a cell belong to the delimiter */
};

/* Lasts until the next row. */
struct csv_row {
    struct str cells; /* each sized */
    size_t count;
    size_t filled;       /* cells that hold more than spaces */
    size_t reach;        /* cells up to the last of those */
    uint64_t line;       /* where it starts */
    struct str text;     /* as it stands in the file */
    const char *problem; /* if set, the row could not be split and only `line` and `text` hold */
};

/* Starts at `first_line`. Closes with the arena. */
struct csv_rows *csv_rows_open(struct arena *, struct input *, struct csv_dialect,
                               uint64_t first_line);

/* Passes over rows whose cells are all empty. */
bool csv_rows_next(struct csv_rows *, struct csv_row *, struct err *);
