/* A queued run as it would load: what does not fit in all of it, and a few of its records. */
#pragma once

#include "agent/review/accept.h"

struct preview_cell {
    const char *text;               /* NULL for NULL */
    const char *original, *trouble; /* NULL unless the cast has failed */
};

struct preview_row {
    const char *origin;
    uint64_t line;
    const char *record; /* as JSON, only if there are no columns */
    struct preview_cell *cells;
};

struct preview_column {
    uint64_t misfits;
    uint64_t two_ways;                   /* dates such as 03/04/2026 */
    const char *sample;                  /* one of those */
    const char *readings[ORDER_MDY + 1]; /* the day that it is by each order */
};

/* Lives in the job's arena. Texts are cut to excerpts. */
struct preview {
    uint64_t records;               /* that no filter leaves out */
    struct preview_column *columns; /* one for each of the plan's */
    LIST(struct preview_row) rows; /* first those with a misfit, of each such column at least one */
};

bool preview_run(const struct job *, const struct acceptance *plan, const struct limits *,
                 struct preview *, struct err *);
