/* One tree from a configuration's files: with `include` spliced in and `vars` filled in. It is the
 * tree that the same settings would give if they were written out, so its digests are too. */
#pragma once

#include "config/node.h"

enum { CONFIG_MOST = 4 << 20 };

/* `*shared` gets a digest without `vars` and `site`, and from before the former were filled in.
 * NULL when `text` is not well-formed. */
const struct node *assemble(struct loader *, struct str text, uint64_t *shared);

/* A resource's keys with its connection's `defaults`, which may be NULL. */
const struct node *assemble_resource(struct loader *, const struct node *own,
                                     const struct node *defaults);
