/* Exports joined end to end: tells the header of a later one from a record. */
#pragma once

#include "agent/format/csv_header.h"

enum csv_joint {
    CSV_RECORD,
    CSV_SAME_HEADER,  /* but for case and spaces */
    CSV_OTHER_HEADER, /* most of its cells are the header's names */
    CSV_LABELS,       /* few are, but it has a word in each column of numbers */
};

/* `vouched` says that the header's line was set, so that only a clear case counts as another. */
struct csv_joined *csv_joined_open(struct arena *, const struct csv_header *, bool vouched);

/* Cheap enough to call for each row. */
enum csv_joint csv_joined_judge(const struct csv_joined *, const struct csv_row *);
