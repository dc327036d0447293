/* CHECK: more records break a declared rule than it tolerates. Unlike the detectors, this sees
 * every record. */
#pragma once

#include "agent/values/values.h"

/* Lives in the arena. `fields` has an entry for each check; it is zeroed for one of `records`. Of
 * its `cast`, only the factor counts. `key` is empty if the examples must not show it. */
struct checker *checker_open(struct arena *, const check_list *, const struct value_field *fields,
                             const text_list *key);
void checker_see(struct checker *, struct str record);

/* The number of records is checked only if the run is a snapshot or a file of its own. */
void checker_conclude(const struct checker *, bool counts, finding_list *);
