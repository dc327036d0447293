/* Leaves out the last rows of a file, by keeping that many rows behind. */
#pragma once

#include "agent/record/csv_rows.h"

/* Closes with the arena. */
struct csv_footer *csv_footer_open(struct arena *, struct csv_rows *, size_t count);

bool csv_footer_next(struct csv_footer *, struct csv_row *, struct err *);

/* After a stray quote one row may hold any number of others, and so is never left out. */
static inline bool csv_may_leave_out(const struct csv_row *row)
{
    return !row->problem || row->line == row->last_line;
}
