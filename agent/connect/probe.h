/* What `siphon test` finds: one line for each thing that a run needs. */
#pragma once

#include "agent/warning/warning.h"
#include "platform/base/mem.h"

struct finding {
    const char *need;          /* such as "create tables in schema public" */
    const struct err *failure; /* NULL if it is met */
    bool of_table;             /* and not of the connection or a right */
    bool note;                 /* it is no need, but something that a run will do or may meet */
    warning_list warnings;     /* that a run would raise */
};

struct probe {
    struct arena *arena;
    LIST(struct finding) findings;
    struct err err; /* for the attempt under way */
};

/* Notes how an attempt that was given `&probe->err` went, and returns `ok`. A need that has been
 * noted before is not repeated. */
bool probe_note(struct probe *, const char *need, bool ok);

/* Notes a permission. `grant` is the statement that gives it. */
void probe_right(struct probe *, const char *need, bool held, const char *code, const char *grant);
