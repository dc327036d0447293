/* What the first rows under a header hold, column by column. It tells names from values. */
#pragma once

#include "agent/format/csv_layout.h"

struct csv_column {
    enum csv_kind named;     /* what its cell in the header looks like */
    size_t kinds[CSV_KINDS]; /* how many cells are of each */
    size_t late_texts;       /* those below a number or a date */
    bool numeric;            /* numbers and dates outnumber the texts */
};

struct csv_columns {
    struct csv_column *at;
    size_t len;
    size_t numeric; /* columns that are */
    size_t rows;
    size_t subheaders; /* rows above the first number or date, years aside, if they are few */
    size_t echoes;     /* cells that repeat the name above them */
};

struct csv_columns csv_columns_of(struct arena *, struct str sample, const struct csv_layout *,
                                  const struct csv_row *header, size_t width);

/* Whether a word stands above numbers, which only a header explains. */
bool csv_columns_confirm_header(const struct csv_columns *);

/* Whether the names are like the values below them. */
bool csv_columns_resemble_header(const struct csv_columns *);

/* Whether the first row under the header holds units or a second line of names. */
bool csv_columns_have_subheader(const struct csv_columns *, const struct csv_row *first);

/* Whether a row is filled as the records are. */
bool csv_columns_fit(const struct csv_columns *, const struct csv_row *);
