/* A database's columns as a shape, and its rows as records. */
#pragma once

#include "agent/format/format.h"
#include "agent/shape/shape.h"
#include "platform/db/db.h"

/* Indexed, and in the order of the columns. Lives in the arena. */
const struct shape *rows_catalog(struct arena *, const db_column_list *);

/* A query's `context` for rows_take, which hands each row to the sink. Lives in the arena. */
struct rows *rows_open(struct arena *, const struct db *, const db_column_list *,
                       const struct sink *);
db_row_fn rows_take;
