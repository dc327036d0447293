/* Structs kept in the store as JSON. What is read lives in the arena. */
#pragma once

#include "platform/base/json.h"
#include "storage/store.h"

/* Zeroes the members of `to` when there is no such entry. */
bool document_get(struct arena *, struct store *, struct key, const struct json_layout *, void *to,
                  struct err *);
void document_put(struct store *, struct key, const struct json_layout *, const void *from);

/* As store_next and store_previous. */
bool document_next(struct arena *, struct store *, struct key prefix, struct key *at,
                   const struct json_layout *, void *to, struct err *);
bool document_previous(struct arena *, struct store *, struct key prefix, struct key *at,
                       const struct json_layout *, void *to, struct err *);
