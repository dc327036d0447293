/* Turns a stream of bytes into records, which go to a sink one at a time. A format is a row of the
 * table in format.c, and a file with its read function.
 *
 *     stream      the bytes, and gzip and a digest as filters over them
 *     input       those bytes as lines of checked UTF-8, for the formats that are text
 *     csv_read    CSV and TSV; csv_rows.h and csv_table.h say what the other csv_ files do
 *     json_*      JSON Lines, a JSON document, and the cutting out of records that both need
 *     xlsx_read   a sheet of a workbook; xlsx.h says what the other xlsx_ files do
 *     fixed_*     lines of fixed width, and a guess at their columns
 *     xml*        the parser, an element as a record, and the records of a document
 *     zip         the files in an archive
 *     filler      the limit on what may stand between two records */
#pragma once

#include "agent/format/input.h"
#include "agent/record/record.h"
#include "agent/shape/layout.h"

struct shape;

/* What earlier CSV exports were like. The reader goes by it, and adds to it. */
struct csv_habits {
    bool totals;
    unsigned left_out, recordlike; /* rows, by the settings; and those that could be records */
};

/* What a JSON document holds around its records, for a caller that wants to see it. */
struct envelope {
    void *context;

    /* Gets each value with its dotted path. An object or an array comes without its content, which
     * follows. `listed` says that the value is inside an array. All of it lasts for the call. */
    void (*value)(void *context, const char *path, struct value, bool listed);
};

/* In characters, from 1. */
struct fixed_column {
    const char *name;
    size_t first, last;
};

typedef LIST(struct fixed_column) fixed_list;

enum { FIXED_WIDEST = 1 << 20 };

/* The settings for one stream, and what its reader found. It also fills in `delimiter`. */
struct reading {
    const struct format *format;
    const char *encoding; /* NULL for UTF-8 */
    const char *records;
    uint64_t header_row;
    const char *sheet;
    text_list arrays; /* the reader of XML sets it to all that there are */
    bool arrays_only; /* and then reads no record */
    fixed_list columns;
    char delimiter;
    struct quote_setting {
        bool set;
        char mark; /* '\0' if nothing is quoted */
    } quote;
    char escape;
    struct rows_setting {
        bool set; /* which vouches for the count, even 0 */
        uint16_t count;
    } skip_rows, footer_rows;
    bool tabs_first; /* no other delimiter is tried if tabs give several columns */
    bool filtered;   /* a filter may take out the rows that are no records */

    text_list nulls;

    struct arena *arena; /* for what is found, which must last for the run */
    const char *origin;  /* as the sink was told it */
    const char *scratch; /* a folder for what does not fit in memory */

    /* What the readers of tables found. */
    struct cell_tally {
        uint64_t cells;
        text_list fields;
    } errors, cut;    /* such as #N/A; and of fixed width, with text that runs on past an edge */
    text_list sheets; /* those with data, after a failure to choose one */
    struct csv_habits habits;
    uint64_t header_found;
    uint64_t totals_line; /* of the last row of totals that was left out */
    uint64_t units_line;
    uint64_t last_record; /* its hash */
    enum { ENDING_UNKNOWN, ENDING_EMPTY, ENDING_IN_CELL, ENDING_WHOLE } ending;
    bool header_guessed; /* rows above the header were passed over, and nothing confirms that */

    const struct envelope *envelope; /* may be NULL */
    char largest_array[256];         /* what `records` might be, after a failure to find them */
};

/* A function that returns false stops the reading. What it is handed lasts for the call. */
struct sink {
    void *context;

    /* Names that the resource has had. A header that has one of them, in any case, gets this
     * spelling; a header that has none of them is refused. */
    text_list known;

    /* Names that the configuration expects. Like `known`, they help to find the header. */
    text_list expected;

    /* The paths that have been arrays and objects, for a format that cannot always tell. */
    text_list arrays, objects;

    /* A new file, sheet or list starts. `origin` must last for the run. */
    bool (*part)(void *context, const char *origin, struct err *);
    void (*page)(void *context, uint64_t number); /* of the next record. May be NULL */
    /* `numbered` has the names that depend on a column's place, as total_2 and column_3 do. This
     * and `catalog` may be NULL. */
    bool (*header)(void *context, const text_list *names, const text_list *numbered, struct err *);
    bool (*catalog)(void *context, const struct shape *, struct err *); /* lasts for the run */
    bool (*record)(void *context, struct str record, uint64_t line, struct err *);
    bool (*bad)(void *context, const char *cause, struct str text, uint64_t line, struct err *);
    void (*totals)(void *context, struct str record); /* that was left out. May be NULL */

    /* How lines of fixed width were filled, once they are all read. May be NULL. */
    void (*layout)(void *context, const struct layout *);

    /* The source's own key, before any record. It lasts for the run. May be NULL. */
    void (*key)(void *context, const text_list *fields);

    /* From a database's log, just the key of a record that has been deleted. Under `forEach`, just
     * a `_parent`, whose children are gone unless the run has them. May be NULL. */
    bool (*gone)(void *context, struct str key, uint64_t line, struct err *);
};

/* A sink that heeds nothing but good records. */
struct sink format_sink(void *context, bool (*record)(void *, struct str, uint64_t, struct err *));

/* A sink that hands everything on to another, until some of its functions are replaced. Their
 * context is the relay, which may be the first member of a larger struct. */
struct sink_relay {
    struct sink sink;
    const struct sink *to;
};

void sink_relay_open(struct sink_relay *, const struct sink *to);

/* `bytes` are unpacked already. The arena is freed on return. */
typedef bool format_fn(struct arena *, struct stream bytes, struct reading *, const struct sink *,
                       struct err *);

format_fn csv_read, csv_read_tabs, json_lines_read, json_document_read;
format_fn xlsx_read, fixed_read, xml_read;

/* For `init`: fills in the columns and the rows around the records, if the text has columns. */
bool fixed_propose(struct stream, struct reading *, struct err *);

struct format {
    const char *name;
    const char *extensions[3]; /* messages give the first */
    format_fn *read;
    const char *keys[4]; /* of a resource; each is refused under a format that does not list it */
};

extern const struct format formats[]; /* ends with a zeroed row */

/* Each is NULL if there is none. A file's extension may have .gz behind it. */
const struct format *format_named(const char *name);
const struct format *format_of_file(const char *path);

bool format_has_key(const struct format *, const char *key);

/* For messages: the names of all formats, or else their extensions, as "a, b or c". */
const char *format_list(struct arena *, bool extensions);

bool format_read(struct stream, struct reading *, const struct sink *, struct err *);
