/* Names the columns from a header, and refuses a row that only seems to be one. */
#pragma once

#include "agent/format/csv_columns.h"

struct csv_header {
    struct csv_row row;
    text_list names, numbered;
    struct str *spelled; /* the names, measured */
    struct csv_columns columns;
    bool first;   /* the resource has had no other */
    bool guessed; /* rows above it were passed over, and nothing confirms that */
};

bool csv_header_read(struct arena *, const struct csv_row *, struct str sample,
                     const struct csv_layout *, const struct reading *, const struct sink *,
                     struct csv_header *, struct err *);
