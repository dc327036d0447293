/* A scan under short locks misses a row that an update moves behind it, and that row would count as
 * deleted. Longer locks would stop the source's writers, so the table is looked at once more. */
#pragma once

#include "agent/shape/shape.h"
#include "platform/db.h"

struct second_look;

/* NULL unless one of the keys is made of columns. `key` is the resource's, and may be empty. */
struct second_look *second_look_open(struct arena *, const db_column_list *,
                                     const struct shape *catalog, const text_list *key);

/* Remembers a row of the first read. */
void second_look_note(struct second_look *, const struct str *cells);

/* Runs `read`, which is of all columns of `from`, for just the rows that have not been noted. */
bool second_look_take(struct second_look *, struct db *, const char *from,
                      const struct db_query *read, struct err *);
