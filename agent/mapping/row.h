/* A transformed record as the cells of a row. Typing is soft: what does not fit is NULL, and is
 * kept in the row's errors. */
#pragma once

#include "agent/mapping/cast.h"
#include "agent/mapping/limits.h"
#include "agent/mapping/mapping.h"

/* What the key index knows of the record. */
enum row_action {
    ROW_NEW = 'n',     /* nothing: the destination may have it all the same */
    ROW_CHANGED = 'c', /* it differs from the one last delivered */
    ROW_SAME = 's',    /* it is that one, written again in today's form */
    ROW_OLDER = 'o',   /* it is a version from before that one, which a reload must make good */
    ROW_GONE = 'g',    /* it has vanished; the row has only its id */
};

/* A cell whose `at` is NULL is NULL. */
struct row {
    struct str id;
    enum row_action action;
    struct str run_id; /* in a batch of runs */
    struct str data, errors;
    struct str source; /* where its record was read, under `output.lineage` */
    const struct str *cells;
};

/* Lives in the arena. */
struct row_maker *row_maker_open(struct arena *, const column_list *, bool with_data,
                                 const struct limits *);

/* Fills `data`, `errors` and `cells`, which last until the next call. Returns how many errors. */
size_t row_make(struct row_maker *, struct str record, struct row *);

/* What a column of the last row was made from, and how that went. */
struct row_cell {
    struct value value;
    enum cast_result result;
};

struct row_cell row_cell(const struct row_maker *, size_t column);

/* How often each result has come up for a column. The index past the last column is `data`. */
const uint64_t *row_results(const struct row_maker *, size_t column);
