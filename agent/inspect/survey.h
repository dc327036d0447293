/* A first look at a data file, for `init`: how it reads, its shape, and a field that can be its
 * key. */
#pragma once

#include "agent/format/format.h"
#include "agent/shape/shape.h"

struct survey {
    const char *member; /* of a zip archive, as a glob; NULL if it has one */
    const char *title;  /* of its sheet or member, if the file has several */
    struct reading reading;
    text_list nulls;    /* the placeholders that keep fields from being numbers or dates */
    struct shape shape; /* under those */
    const char *key;    /* NULL when no field is filled and different in every record */
};

typedef LIST(struct survey) survey_list;

/* One for each sheet and member. Of several, one that cannot be read is logged and left out.
 * `encoding` may be NULL. */
bool survey_file(struct arena *, const char *path, const char *encoding, survey_list *,
                 struct err *);
