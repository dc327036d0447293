/* JSON that is written in the configuration, for a request's body or a tap. */
#pragma once

#include "config/node.h"
#include "platform/base/json.h"

/* Gives what stands in place of a node, or NULL to have it as it is written. */
typedef cJSON *template_fill_fn(void *context, const struct node *);

/* The arena owns the result. A number keeps its digits. */
cJSON *template_json(struct arena *, const struct node *, template_fill_fn *, void *context);

/* Puts `text` at a path such as filters.0.value. It is a number if it can be, and if a number is
 * there already, or else `numeric`. */
void template_set(cJSON *, const char *path, const char *text, bool numeric);
