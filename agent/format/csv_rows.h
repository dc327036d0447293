/* Delimited text as rows of cells. Knows nothing of headers. */
#pragma once

#include "agent/format/csv_split.h"
#include "agent/format/input.h"

/* Lasts until the next row. */
struct csv_row {
    struct str cells; /* each sized */
    size_t count;
    size_t filled;            /* cells that hold more than spaces */
    size_t reach;             /* cells up to the last of those */
    uint64_t line, last_line; /* where it starts and ends */
    struct str text;          /* as it stands in the file */
    const char *problem;      /* if set, the cells are only those before it */
};

/* Starts at `first_line`. Closes with the arena. */
struct csv_rows *csv_rows_open(struct arena *, struct input *, struct csv_dialect,
                               uint64_t first_line);

/* Passes over rows whose cells are all empty. */
bool csv_rows_next(struct csv_rows *, struct csv_row *, struct err *);

/* Says that a row was a record. All else counts towards the limit of filler. */
void csv_rows_gave_record(struct csv_rows *);

/* Whether the last row stopped in an unquoted cell, with no line end. */
bool csv_rows_unended(const struct csv_rows *);
