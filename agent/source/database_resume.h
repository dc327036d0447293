/* Which rows a read with a cursor needs, and where the next may go on. The cursor's values are
 * surveyed before the rows are read, so that a row which arrives or changes in between is read
 * again and not missed. Whatever is in doubt is read. */
#pragma once

#include "agent/source/cursor.h"
#include "agent/source/database_position.h"
#include "platform/db/db.h"

struct resume {
    struct arena *arena;
    struct db *db;
    const char *from;
    const struct db_column *column;
    struct lookback lookback;
    const struct conventions *conventions;
    int64_t began;
    struct position next; /* the caller gives its layout and terms */
    bool is_key;          /* the column alone is the key */

    const char *name; /* of the column, quoted */
    struct position last;
    bool fallen; /* nothing reaches the last top, as when the table is refilled */

    bool resumed;
    const char *filter, *params[2]; /* NULL for all rows */
    int64_t floor;                  /* by instant: in microseconds */
};

/* `position` is the last read's, or NULL. */
bool database_resume_plan(struct resume *, const char *position, struct err *);

/* After that: widens or narrows the read to the rows from this value on. */
bool database_resume_from(struct resume *, const char *value, struct err *);

/* `select` with the filter, if there is one. */
struct db_query database_resume_query(const struct resume *, const char *select, db_row_fn *,
                                      void *context);

/* Under `by_instant` the filter is coarse. Whether the row with this cursor can be left out. */
bool database_resume_is_past(const struct resume *, struct str cell);

/* The rest is shared by the ways to survey. */

/* The column's `bind` for the parameter of that number. */
const char *database_resume_bind(const struct resume *, int number);

/* A cell's value, or NULL if it is none that could be stored and sent back. */
const char *database_resume_value(const struct resume *, struct str cell);

/* Whether it is a time that the database would not sort among others as one. */
bool database_resume_needs_instants(const struct resume *, const char *value);

/* Gives up, with `next.by_instant` set, on meeting such a value. */
bool database_resume_by_order(struct resume *, struct err *);
bool database_resume_by_instant(struct resume *, struct err *);
