/* A column's cell from the `data` of a row that is already stored. */
#pragma once

#include "agent/mapping/row.h"

/* Lives in the arena. */
struct recaster *recaster_open(struct arena *, const struct mapping *,
                               const struct config_resource *, const struct limits *);

/* `run_id` starts with the id of the row's run, by which a later repair is left out. False if
 * `data` lacks the field, or has a value that does not fit. The cell lasts until the next call. */
bool recast(struct recaster *, const struct column *, struct str run_id, struct str data,
            struct str *cell);
