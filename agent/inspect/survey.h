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

/* Of one that can seek. The caller has set the reading's format, origin, arena and scratch. */
bool survey_stream(struct stream, struct survey *, struct err *);

/* survey_api.c: the same for the first page of an API. */

struct api_survey {
    struct survey page;
    const char *paginate; /* as YAML, or NULL */
    bool guessed;         /* the name of its parameter is */
    const char *url;      /* of the first page, if a later one was given */
};

/* `token` may be NULL. Sets `*status` if an answer came. */
bool survey_api(struct arena *, const char *url, const char *token, struct api_survey *,
                long *status, struct err *);
