/* A scan under short locks misses a row that an update moves behind it, and that row would count as
 * deleted. Longer locks would stop the source's writers, so the table is looked at once more. */
#pragma once

#include "agent/shape/shape.h"
#include "platform/db/db.h"

struct rescan;

/* NULL unless one of the keys is made of columns. `key` is the resource's, and may be empty. */
struct rescan *rescan_open(struct arena *, const db_column_list *, const struct shape *catalog,
                           const text_list *key);

/* Remembers a row of the first read. */
void rescan_note(struct rescan *, const struct str *cells);

/* Runs `read`, which is of all columns of `from`, for just the rows that have not been noted. */
bool rescan_take(struct rescan *, struct db *, const char *from, const struct db_query *read,
                 struct err *);
