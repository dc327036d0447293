/* What it takes to make the table fit the mapping. Working that out changes nothing there. */
#pragma once

#include "agent/destination/table.h"

struct column_plan {
    struct column *column;
    enum { STEP_KEEP, STEP_ADD, STEP_CONVERT } step;
    const char *avoided; /* the name that it would have had, but for another's column */
    bool takes_over;     /* it is declared, and until now was another's */
    text_list obstacles; /* what does not allow the conversion */
    text_list carried;   /* what the database will have to carry over */
};

struct table_plan {
    LIST(struct column_plan) columns;
    enum { KEY_KEEP, KEY_ADD, KEY_WIDEN } key;
    bool changes; /* the definition must change */
};

/* Settles the names and types of the automatic columns, by `table->stored`. */
bool table_plan(struct table *, column_list *, bool inherited, struct table_plan *, struct err *);

/* Fails if the column has obstacles, and names them. */
bool table_plan_check(const struct table *, const struct column_plan *, struct err *);
