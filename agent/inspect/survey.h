/* A first look at a data file, for `init`: how it reads, its shape, and a field that can be its
 * key. */
#pragma once

#include "agent/format/format.h"
#include "agent/shape/shape.h"

struct survey {
    const char *encoding; /* set by the caller; may be NULL */
    struct reading reading;
    text_list nulls;    /* the placeholders that keep fields from being numbers or dates */
    struct shape shape; /* under those */
    const char *key;    /* NULL when no field is filled and different in every record */
};

bool survey_file(struct arena *, const char *path, struct survey *, struct err *);
