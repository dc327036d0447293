/* Typed columns as the configuration declares them, and the names they may have. */
#pragma once

#include "config/factor.h"

enum column_kind {
    COLUMN_STRING,
    COLUMN_INTEGER,
    COLUMN_NUMBER,
    COLUMN_FLOAT,
    COLUMN_BOOLEAN,
    COLUMN_DATE,
    COLUMN_TIMESTAMP,
    COLUMN_JSON,
    COLUMN_UUID,
    COLUMN_BINARY,
    COLUMN_TIME,
    COLUMN_LOCALTIMESTAMP,
};

enum { COLUMN_KINDS = COLUMN_LOCALTIMESTAMP + 1, COLUMN_NAME_MOST = 63, COLUMNS_MOST = 1000 };

struct column_type {
    enum column_kind kind;
    unsigned size;  /* n of string(n) or p of number(p,s); 0 for no limit */
    unsigned scale; /* s */
};

/* How a number is read as a date or a time. */
enum epoch { EPOCH_UNSET, EPOCH_SECONDS, EPOCH_MILLISECONDS, EPOCH_EXCEL };

extern const char *const epoch_names[];

struct config_column {
    const char *name, *from;
    struct column_type type;
    enum epoch epoch;
    struct factor factor;
};

struct config_output {
    const char *table, *schema; /* the second is NULL for the destination's */
    bool automatic;             /* `auto`, or with this one `native` */
    bool native;
    LIST(struct config_column) columns;
    LIST(text_list) indexes;
    bool lineage;
    const char *after; /* SQL, or NULL */
    bool key_index;    /* the columns of the key get one too */
    bool narrow;       /* the destination's numbers have at most 38 digits, and it counts UTF-16 */
};

static inline bool column_is_numeric(enum column_kind kind)
{
    return kind >= COLUMN_INTEGER && kind <= COLUMN_FLOAT;
}

static inline bool column_is_time(enum column_kind kind)
{
    return kind == COLUMN_DATE || kind == COLUMN_TIMESTAMP || kind == COLUMN_LOCALTIMESTAMP;
}

/* Each returns NULL when all is well, and otherwise what is wrong. */
const char *column_type_parse(struct arena *, const char *text, struct column_type *);
const char *column_name_problem(struct arena *, const char *name);
const char *column_from_problem(struct arena *, const char *from);

const char *column_type_text(struct arena *, struct column_type);

option_fn option_identifier; /* const char *, which is short enough for a name in a database */

extern const struct option output_options[]; /* struct config_output */
