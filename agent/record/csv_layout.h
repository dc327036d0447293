/* Finds the delimiter and the header from the start of a file. */
#pragma once

#include "agent/record/csv_rows.h"
#include "agent/record/reader.h"

enum { CSV_SAMPLE_SIZE = 256 * 1024 };

struct csv_layout {
    struct csv_dialect dialect;
    uint64_t header_line;
    size_t reach; /* how many cells most rows fill */
};

bool csv_find_layout(struct str sample, const struct reading *, const struct sink *,
                     struct csv_layout *, struct err *);

/* Whether a cell looks like a value and not a name. Past the first, years and dates head columns.
 */
bool csv_is_datalike(struct str cell, bool first);
