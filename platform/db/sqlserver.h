/* Loading rows into SQL Server, which needs to know more than `load_begin` of struct db is told.
 * `load_row` and `load_end` then work as ever. */
#pragma once

#include "platform/db/db.h"

/* FreeTDS sends an empty text as NULL, and some versions trim spaces off its end. So each cell of
 * KIND_TEXT arrives with this behind it, for the statement that reads the table to take off. */
#define SQLSERVER_END_MARK "."

/* `kinds` has one entry for each column of the table, and must last until the load ends. A cell of
 * KIND_JSON arrives as it is. One of KIND_TIME is in UTC. Without `bulk`, rows go as parameters. */
bool db_sqlserver_load(struct db *, const char *table, const enum db_kind *kinds, size_t count,
                       bool bulk, struct err *);
