/* The records that `forEach` asks for. A resource reads its parents itself, so that it has its own
 * position among them, and depends on no other run. */
#pragma once

#include "agent/source/http_list.h"

void http_parents_check(struct loader *, const struct node *, const struct config_resource *);

/* Sets `lists->used`, and the unit's position and doubts. Gives the parents with just those fields,
 * in a sorter under their digests. NULL on failure. */
struct sorter *http_parents_read(struct arena *, struct lists *, struct err *);

/* `path` with the parent's values. NULL if one cannot stand there. */
const char *http_parents_fill(struct arena *, const char *path, struct str parent, struct err *);
