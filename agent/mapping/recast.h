/* Typed cells from the `data` of a row that is already stored. A column's repair holds only for
 * rows from the run that it began with, or a later one. `marked` is for a row that names
 * the run which marked it as deleted. If a repair began before that, its cell is left as it is. */
#pragma once

#include "agent/mapping/row.h"

/* Lives in the arena. */
struct recaster *recaster_open(struct arena *, const struct mapping *,
                               const struct config_resource *, const struct limits *);

/* False if `data` lacks the field, or has a value
 * that does not fit. The cell lasts until the next call. */
bool recast(struct recaster *, const struct column *, struct str run_id, bool marked,
            struct str data, struct str *cell);

/* What to do with a cell that the row already has, if that is not NULL. */
enum recast_advice {
    RECAST_REPLACE = 'r',
    RECAST_KEEP = 'k',  /* it was made from more than `data` has kept */
    RECAST_DOUBT = 'd', /* the value once fitted, and now does not */
};

/* Fills the cells of a row that has its run. Its errors are those of
 * these columns, and the others among `errors`. The columns must be the same each time. False if
 * `data` is no record. */
bool recast_row(struct recaster *, const column_list *, const text_list *moved, bool marked,
                struct str data, struct str errors, struct row *);

/* A letter for each cell of that row. For the `moved` columns it is to replace. */
struct str recast_last_advice(const struct recaster *);
