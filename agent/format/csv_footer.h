/* Tells the last rows of a file, by keeping that many rows behind. */
#pragma once

#include "agent/format/csv_rows.h"

/* Closes with the arena. */
struct csv_footer *csv_footer_open(struct arena *, struct csv_rows *, size_t count);

bool csv_footer_next(struct csv_footer *, struct csv_row *, bool *in_footer, struct err *);
