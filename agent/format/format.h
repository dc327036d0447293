/* Turns a stream of CSV or JSON into records, which go to a sink one at a time. */
#pragma once

#include "agent/format/input.h"
#include "agent/record/record.h"

struct envelope;
struct shape;

enum format { FORMAT_UNSET, FORMAT_CSV, FORMAT_TSV, FORMAT_JSONL, FORMAT_JSON };

/* What earlier CSV exports were like. The reader goes by it, and adds to it. */
struct csv_habits {
    bool totals;
    unsigned left_out, recordlike; /* rows, by the settings; and those that could be records */
};

/* The reader fills in the `delimiter` that it found. */
struct reading {
    enum format format;
    const char *records;
    uint64_t header_row;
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
    bool filtered; /* a filter may take out the rows that are no records */

    /* What the reader of CSV found. */
    struct csv_habits habits;
    uint64_t header_found;
    uint64_t totals_line; /* of the last row of totals that was left out */
    uint64_t last_record; /* its hash */
    enum { ENDING_UNKNOWN, ENDING_BEFORE_HEADER, ENDING_IN_CELL, ENDING_WHOLE } ending;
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

    /* A new file or page starts. `origin` must last for the run. */
    bool (*part)(void *context, const char *origin, struct err *);
    /* `numbered` has the names that depend on a column's place, as total_2 and column_3 do. */
    bool (*header)(void *context, const text_list *names, const text_list *numbered, struct err *);
    bool (*catalog)(void *context, const struct shape *, struct err *); /* lasts for the run */
    bool (*record)(void *context, struct str record, uint64_t line, struct err *);
    bool (*bad)(void *context, const char *cause, struct str text, uint64_t line, struct err *);
    void (*totals)(void *context, struct str record); /* that was left out. May be NULL */
};

/* A sink that heeds nothing but good records. */
struct sink format_sink(void *context, bool (*record)(void *, struct str, uint64_t, struct err *));

/* By the name's extension, ignoring a final .gz. */
enum format format_of_name(const char *name);
bool format_read(struct arena *, struct input *, struct reading *, const struct sink *,
                 struct err *);

/* One for each format. */
bool csv_read(struct arena *, struct input *, struct reading *, const struct sink *, struct err *);
bool json_read_lines(struct arena *, struct input *, const struct sink *, struct err *);
bool json_read_document(struct arena *, struct input *, struct reading *, const struct sink *,
                        struct err *);
