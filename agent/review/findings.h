/* Value drift in the report of a held run, and the findings that were loaded instead. */
#pragma once

#include "agent/gate/examine.h"

/* `examples` adds records before and after, which no log may have. */
void findings_write(const struct job *, const struct examination *, bool examples, bool colour,
                    struct buf *out);
void findings_add_changes(const struct job *, const struct examination *, bool examples,
                          cJSON *changes);

bool findings_can_be_repaired(const struct job *, const struct run *, const struct examination *);

/* Those that still stand. Adds nothing if there are none. */
bool findings_report_loaded(const struct job *, struct buf *text, cJSON *list, struct err *);
