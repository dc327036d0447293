/* The look at a database that `init` takes. */
#pragma once

#include "agent/state/job.h"

#define SURVEY_LARGE 100000 /* rows */

struct cursor_offer {
    const char *key, *column;
};

struct table_survey {
    size_t tables;
    text_list keyless;
    LIST(struct cursor_offer) cursors; /* for large tables that have a key */
};

/* Takes the listing's job, and stores nothing. */
bool survey_tables(const struct job *, struct table_survey *, struct err *);
