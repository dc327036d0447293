/* In a file that was written without quoting, a cell that starts with a quote and a later one that
 * ends with one read as a single cell, which holds the rows between them. */
#pragma once

#include "agent/format/csv_rows.h"

/* `wrapped` says that the file has had a true cell of several lines, which settles a doubt. */
bool csv_swallows_rows(const struct csv_row *, const struct csv_dialect *, bool wrapped);
