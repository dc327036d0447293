/* Rows as a table: which is the header, and which of the others are records. The rows may also be
 * those of a sheet, or lines of fixed width. */
#pragma once

#include "agent/format/csv_kind.h"
#include "agent/format/csv_rows.h"
#include "agent/format/format.h"

/* csv_layout.c: finds the delimiter and the header from the start of a file. */

enum { CSV_SAMPLE_SIZE = 256 * 1024 };

struct csv_layout {
    struct csv_dialect dialect;
    uint64_t header_line;
    size_t reach;  /* how many cells most rows fill */
    bool expected; /* the header has a name that the resource knows or the configuration uses */
    bool titled;   /* rows above it were taken for titles */

    /* Such a row that could also be a header, and one that could be a record; or 0. */
    uint64_t names_line, record_line;
};

bool csv_layout_find(struct str sample, const struct reading *, const struct sink *,
                     struct csv_layout *, struct err *);

/* The same for rows that need no splitting. They start at `headerRow`, if that is set. */
struct csv_layout csv_layout_of_rows(const row_list *sample, const struct reading *,
                                     const struct sink *);

/* csv_columns.c: what the first rows under a header hold, column by column. It tells names from
 * values. */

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

struct csv_columns csv_columns_of(struct arena *, const row_list *below,
                                  const struct csv_row *header, size_t width);

/* Whether a word stands above numbers, which only a header explains. */
bool csv_columns_confirm_header(const struct csv_columns *);

/* Whether the names are like the values below them. */
bool csv_columns_resemble_header(const struct csv_columns *);

/* Whether the first row under the header holds units or a second line of names. */
bool csv_columns_have_subheader(const struct csv_columns *, const struct csv_row *first);

/* Whether it certainly does: it has nothing else, and one stands above numbers. */
bool csv_columns_have_units(const struct csv_columns *, const struct csv_row *first);

/* Whether a row is filled as the records are. */
bool csv_columns_fit(const struct csv_columns *, const struct csv_row *);

/* csv_header.c: names the columns from a header, and refuses a row that only seems to be one. */

struct csv_header {
    struct csv_row row;
    text_list names, numbered;
    struct str *spelled; /* the names, measured */
    struct csv_columns columns;
    bool first; /* the resource has had no other */
};

bool csv_header_read(struct arena *, const struct csv_row *, const row_list *below,
                     const struct csv_layout *, struct reading *, const struct sink *,
                     struct csv_header *, struct err *);

/* csv_body.c: makes a record of each row under the header that is one. */

struct csv_body {
    struct row_source rows;
    struct csv_header header;
    bool vouched;        /* for the header, which was not just found */
    struct input *input; /* of delimited text; otherwise NULL */
};

bool csv_body_read(struct arena *, const struct csv_body *, struct reading *, const struct sink *,
                   struct err *);

void csv_body_tally(struct reading *, struct cell_tally *, const char *field);

/* csv_joined.c: exports joined end to end: tells the header of a later one from a record. */

enum csv_joint {
    CSV_RECORD,
    CSV_SAME_HEADER,  /* but for case and spaces */
    CSV_OTHER_HEADER, /* most of its cells are the header's names */
    CSV_LABELS,       /* few are, but it has a word in each column of numbers */
};

/* `vouched` says that the header's line was set, so that only a clear case counts as another. */
struct csv_joined *csv_joined_open(struct arena *, const struct csv_header *, bool vouched);

/* Cheap enough to call for each row. */
enum csv_joint csv_joined_judge(const struct csv_joined *, const struct csv_row *);

/* csv_totals.c: adds up the columns of numbers, to tell a row of totals from a record that is named
 * Total. */

enum csv_totals_verdict {
    CSV_NOT_TOTALS,
    CSV_MAYBE_TOTALS, /* it has the label, but not only sums */
    CSV_SUMS,         /* it has only those, but not the label */
    CSV_TOTALS,
};

struct csv_totals *csv_totals_open(struct arena *, const struct csv_columns *);
void csv_totals_add(struct csv_totals *, struct str record);
void csv_totals_reset(struct csv_totals *);

/* Of a record that has not been added. Where totals are `usual`, the label needs no sums. */
enum csv_totals_verdict csv_totals_judge(const struct csv_totals *, struct str record, bool usual);
