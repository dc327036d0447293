/* Finds the delimiter and the header from the start of a file. */
#pragma once

#include "agent/format/csv_kind.h"
#include "agent/format/csv_rows.h"
#include "agent/format/format.h"

enum { CSV_SAMPLE_SIZE = 256 * 1024, CSV_SAMPLE_ROWS = 100 };

struct csv_layout {
    struct csv_dialect dialect;
    uint64_t header_line;
    size_t reach;  /* how many cells most rows fill */
    bool expected; /* the header has a name that the resource knows or the configuration uses */
    bool titled;   /* rows above it were taken for titles */

    /* Such a row that could also be a header, and one that could be a record; or 0. */
    uint64_t names_line, record_line;
};

bool csv_find_layout(struct str sample, const struct reading *, const struct sink *,
                     struct csv_layout *, struct err *);
