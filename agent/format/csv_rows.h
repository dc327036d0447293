/* Delimited text as rows of cells. Knows nothing of headers. */
#pragma once

#include "agent/format/input.h"

/* csv_split.c: splits lines of delimited text into cells. */

/* Advice to end a bad record's cause with. */
#define CSV_TRY_ESCAPE " (if a backslash escapes what follows it, set `escape: '\\'`)"
#define CSV_TRY_NO_QUOTE " (if quotes are plain text in this file, set `quote: false`)"

struct csv_dialect {
    char delimiter;
    char quote, escape; /* '\0' for none */
    bool padded;        /* the spaces around a cell belong to the delimiter */
    bool trusted;       /* the quoting was set, not assumed */
};

/* One row. Starts empty but for its dialect. The caller frees the two buffers. */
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

/* csv_rows.c: gathers lines into rows. A row lasts until the next. */

struct csv_row {
    struct str cells; /* each sized */
    struct str kinds; /* of a sheet: each cell's enum value_kind, or 0 to go by its text */
    size_t count;
    size_t filled;            /* cells that hold more than spaces */
    size_t reach;             /* cells up to the last of those */
    uint64_t line, last_line; /* where it starts and ends */
    struct str text;          /* as it stands in the file */
    const char *problem;      /* if set, the cells are only those before it */
    bool unended;             /* it stopped in an unquoted cell, with no line end */
};

/* Where a table's rows come from. */
struct row_source {
    /* Passes over rows whose cells are all empty. */
    bool (*next)(void *context, struct csv_row *, struct err *);
    void (*gave_record)(void *context, const struct csv_row *); /* may be NULL */
    void *context;
};

enum { CSV_SAMPLE_ROWS = 100 };

typedef LIST(struct csv_row) row_list;

/* Copies of its next rows, as many as a sample has. */
bool csv_rows_sample(struct arena *, struct row_source, row_list *, struct err *);

/* Starts at `first_line`. Closes with the arena. */
struct row_source csv_rows_open(struct arena *, struct input *, struct csv_dialect,
                                uint64_t first_line);

/* csv_swallow.c: in a file that was written without quoting, a cell that starts with a quote and a
 * later one that ends with one read as a single cell, which holds the rows between them. */

/* `wrapped` says that the file has had a true cell of several lines, which settles a doubt. */
bool csv_swallows_rows(const struct csv_row *, const struct csv_dialect *, bool wrapped);

/* csv_footer.c: tells the last rows of a file, by keeping that many rows behind. */

/* Closes with the arena. */
struct csv_footer *csv_footer_open(struct arena *, struct row_source, size_t count);

bool csv_footer_next(struct csv_footer *, struct csv_row *, bool *in_footer, struct err *);
