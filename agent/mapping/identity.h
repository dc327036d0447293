/* The external id of a record. Ids rest in destinations, so none of this can ever change. */
#pragma once

#include "agent/mapping/limits.h"
#include "agent/mapping/transform.h"

/* An id of more bytes than this is digested, to fit a database's index. Some take less. */
enum { IDENTITY_MOST = 2048 };

/* Lives in the arena. `key` has the source's names, and may be empty. */
struct identity *identity_open(struct arena *, const text_list *key, const struct transform *,
                               const struct limits *);

/* For a primary key, of which an empty text is a value like any other. */
void identity_allow_empty(struct identity *);

/* Whether any part of the key has a value. `*rounded` is a part that has lost digits to a
 * spreadsheet, so that records would merge; or NULL. */
bool identity_present(const text_list *key, struct str record, const char **rounded);

/* NULL if the record lacks its key. Never holds a NUL, and lasts until the next call. */
const char *identity_of(struct identity *, struct str record);

/* Differs when the same records would get other ids. */
uint64_t identity_terms(const text_list *fields, const struct transform *);

/* Of the raw record under its fields' first names, so that following a rename changes nothing. */
struct hash128 identity_digest(struct identity *, struct str record);

/* The start of the id of a record without a key, which the caller ends with its occurrence. */
enum { IDENTITY_STEM_SIZE = 16 };
void identity_stem(struct hash128 digest, const char *file, uint8_t stem[IDENTITY_STEM_SIZE]);
