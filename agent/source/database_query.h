/* Reads a table or a query, whole or from a cursor. The database sources all share this. */
#pragma once

#include "agent/shape/shape.h"
#include "agent/source/cursor.h"
#include "agent/source/source.h"
#include "platform/db/db.h"

struct query_options {
    text_list table; /* its schema, if given, and its name */
    const char *query;
    struct lookback lookback;

    /* Postgres only. */
    const char *encoding;
    bool row_security; /* it is meant to hide rows */
};

/* A table that has been described, in a transaction that sees one moment. */
struct open_table {
    struct db *db;
    const char *from, *select; /* its quoted name, and the statement that reads it */
    const db_column_list *columns;
    const struct shape *catalog;
    struct rows *rows; /* for what that statement gives */
};

option_fn option_table; /* text_list */

bool database_query_read(const struct source_call *, struct unit *, struct err *);

/* database_tables.c: which tables there are. */

/* All, in order and without their keys. `like` is any resource of the connection. */
bool database_tables_list(struct arena *, const struct config_resource *like, struct store *,
                          found_list *, struct err *);

/* The resource's schema, if it has one, and its table. Empty for a query. */
text_list database_table_of(struct arena *, const struct config_resource *);
bool database_table_is(const struct config_resource *, const struct found_table *);

/* The table as a statement names it. */
const char *database_table_quoted(struct arena *, const struct db *, const text_list *parts);

/* Fails for a resource whose table the last listing did not have. */
bool database_table_check(const struct config_resource *, struct err *);

/* database_rows.c: a database's columns as a shape, and its rows as records. */

/* Indexed, and in the order of the columns. Lives in the arena. */
const struct shape *database_rows_catalog(struct arena *, const struct db *, const db_column_list *,
                                          const struct config_output *);

/* For database_rows_take, which hands a row to the sink. Lives in the arena. */
struct rows *database_rows_open(struct arena *, const struct db *, const db_column_list *,
                                const struct sink *);
bool database_rows_take(struct rows *, const struct str *cells, struct err *);

/* database_rescan.c: a scan under short locks misses a row that an update moves behind it, and that
 * row would count as deleted. Longer locks would stop the source's writers, so the table is looked
 * at once more. */

/* NULL unless one of the keys is made of columns. `key` is the resource's, and may be empty. */
struct rescan *database_rescan_open(struct arena *, const db_column_list *,
                                    const struct shape *catalog, const text_list *key);

/* Remembers a row of the first read. */
void database_rescan_note(struct rescan *, const struct str *cells);

/* Runs `read`, which is of all columns of `from`, for just the rows that have not been noted. */
bool database_rescan_take(struct rescan *, struct db *, const char *from,
                          const struct db_query *read, struct err *);
