/* The `transform` steps of a resource, bound to the names that one shape has. */
#pragma once

#include "agent/mapping/edit.h"
#include "agent/mapping/names.h"
#include "agent/shape/drift.h"

struct transform {
    struct arena *arena;
    const step_list *steps;
    struct names names;
    LIST(struct edit) edits; /* the caller gives each hash its `hmac` before transform_apply */
    struct buf turns[2];
};

/* Where a field of the source ends up. */
struct trace {
    const char *name;          /* NULL if it is dropped or overwritten */
    const struct edit *hidden; /* the first drop or hash of it or of a part of it */
    bool hashed, lifted;
};

/* Lives in the arena. Adds the source's fields that the steps name to `uses`. */
struct transform *transform_open(struct arena *, const step_list *, const struct names *,
                                 use_list *uses);

/* Only renames, each of which is left out for a record that already has the new name. */
struct transform *transform_of_renames(struct arena *, const rename_list *);
struct str transform_renamed(struct transform *, struct str record);

/* Replaces `record` until the next call. `*kept` is false if a filter stops it. */
bool transform_apply(struct transform *, struct str *record, bool *kept, struct err *);

struct trace transform_trace(const struct transform *, const char *source);

bool transform_sets(const struct transform *, const char *name);

/* The source's field behind `name` as the steps leave it, or NULL if there is none. */
const char *transform_source(const struct transform *, const char *name, size_t since);
