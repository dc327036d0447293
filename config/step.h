/* The `transform` list, flattened to one step for each field that it names. */
#pragma once

#include "config/secret.h"

enum step_kind { STEP_FILTER, STEP_RENAME, STEP_DROP, STEP_HASH, STEP_SET };

extern const char *const step_names[];

struct config_step {
    enum step_kind kind;
    const char *field;
    const char *to;           /* rename */
    const struct node *value; /* set: a scalar. filter: a list of them */
    bool keep_listed;         /* filter: `in` rather than `notIn` */
    struct config_secret key; /* hash */
};

typedef LIST(struct config_step) step_list;

option_fn option_transform; /* step_list */

bool steps_have(const step_list *, enum step_kind);

/* Whether they drop or hash the field, or a part of it, under whatever name it has by then. */
bool steps_hide(struct arena *, const step_list *, const char *field);

/* The length of the part of a nested name that names its parent, with the dot. 0 at the top. */
size_t step_parent_len(const char *field);
