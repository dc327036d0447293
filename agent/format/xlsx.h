/* A workbook is a zip archive of XML. All of this lives in the arena that it is given. */
#pragma once

#include "agent/format/csv_rows.h"
#include "agent/format/xml.h"
#include "agent/format/zip.h"
#include "agent/record/record.h"

/* xlsx_number.c: a number as its cell's format means it. No I/O. */

struct xlsx_style {
    enum { XLSX_NUMBER, XLSX_CODE, XLSX_DATE, XLSX_DATETIME, XLSX_TIME, XLSX_DURATION } kind;
    const char *mask; /* of a code: what is shown, with \1 for each digit */
};

/* `code` is NULL for one of the formats that every workbook has. */
struct xlsx_style xlsx_style_of(struct arena *, unsigned id, const char *code);

/* `stored` ends in a NUL. Returns VALUE_NUMBER, or VALUE_CELL for a date, a code or no number. */
enum value_kind xlsx_number_write(struct str stored, struct xlsx_style, bool from_1904,
                                  struct buf *out);

/* xlsx_book.c: what all sheets share. */

struct xlsx_tab {
    const char *name;
    const struct zip_member *part; /* NULL for a chart */
    bool hidden;
};

struct xlsx_book {
    struct zip *zip;
    zip_list parts;
    uint64_t packed;
    LIST(struct xlsx_tab) tabs;
    LIST(struct xlsx_style) styles;
    struct paged *strings, *ends;
    bool from_1904;
    bool uncalculated; /* its maker has left the formulas to whoever opens it */
};

bool xlsx_book_open(struct arena *, struct stream, const char *scratch, struct xlsx_book *,
                    struct err *);

/* Appends the shared string of that number. */
bool xlsx_book_string(struct xlsx_book *, uint64_t number, struct buf *out, struct err *);

/* Turns _x000D_ and its like, from `start` on, into their characters. */
void xlsx_unescape(struct buf *, size_t start);

/* Returns false. */
bool xlsx_refuse_damage(const char *why, struct err *);

/* xlsx_sheet.c: the rows of one sheet. Only one can be read at a time. */

/* Columns count from 0, and rows from 1. */
struct xlsx_merge {
    size_t left, right;
    uint64_t top, bottom;
};

typedef LIST(struct xlsx_merge) merge_list;
typedef LIST(size_t) xlsx_places;

/* With `columns`, a row has those, and then a cell for the first other that is filled. */
bool xlsx_sheet_open(struct arena *, struct xlsx_book *, const struct xlsx_tab *,
                     uint64_t first_row, const xlsx_places *columns, struct row_source *,
                     struct err *);

/* Those that start in the rows up to `last_row`. They stand at the end, so this reads it all. */
bool xlsx_sheet_merges(struct arena *, struct xlsx_book *, const struct xlsx_tab *,
                       uint64_t last_row, merge_list *, struct err *);

/* xlsx_header.c: each column's name, from a header that may be merged or span rows. No I/O. */

struct xlsx_header {
    struct csv_row row;
    xlsx_places columns; /* those that have a name or a value */
};

/* `at` is the header's place in the sample. */
bool xlsx_header_may_be_merged(const row_list *sample, size_t at);
struct xlsx_header xlsx_header_of(struct arena *, const row_list *sample, size_t at,
                                  const merge_list *);
