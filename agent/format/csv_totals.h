/* Adds up the columns of numbers, to tell a row of totals from a record that is named Total. */
#pragma once

#include "agent/format/csv_columns.h"

enum csv_totals_verdict {
    CSV_NOT_TOTALS,
    CSV_MAYBE_TOTALS, /* it has the label, but not only sums */
    CSV_TOTALS,
};

struct csv_totals *csv_totals_open(struct arena *, const struct csv_columns *);
void csv_totals_add(struct csv_totals *, struct str record);
void csv_totals_reset(struct csv_totals *);

/* Of a record that has not been added. Where totals are `usual`, the label needs no sums. */
enum csv_totals_verdict csv_totals_judge(const struct csv_totals *, struct str record, bool usual);
