/* From the name that the configuration gives a field to the name that the source gives it now. */
#pragma once

#include "agent/shape/shape.h"

struct names {
    const struct shape *shape;
    rename_list followed; /* oldest first */
    rename_list approved; /* ahead, by the configuration */
    bool old;             /* the shape may be from before the renames */
};

/* Every name that the field has had or is approved to get, the likeliest first. A name written
 * after `since` renames had been followed is not moved by those. */
text_list names_all(struct arena *, const struct names *, const char *name, size_t since);

/* The first of those that the shape has, or else the first. Earlier names count only if `old`. */
const char *names_resolve(struct arena *, const struct names *, const char *name, size_t since);
