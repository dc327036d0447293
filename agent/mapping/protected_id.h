/* The ids of records without a key, where `drop` or `hash` hides a field. A digest of the record as
 * read would give a short hidden value away to anyone who tries them all. So these digest only what
 * the destination gets. Ids rest in destinations, so none of this can ever change. */
#pragma once

#include "agent/mapping/mapping.h"

#define PROTECTED_ID_PREFIX "protected:"

/* How a hidden value could be guessed from plain ids. */
enum exposure { EXPOSURE_NONE, EXPOSURE_NO_KEY, EXPOSURE_DROPPED_KEY };

enum exposure protected_id_exposure(const struct mapping *);

/* Lives in the arena. The mapping's transform must have its hash keys. */
struct protected_id *protected_id_open(struct arena *, const struct mapping *);

/* The record as read, less what is hidden. `loaded` is the same record, transformed. Other steps
 * leave no trace, so that editing them changes no id. Lasts until the next call. */
struct str protected_id_view(struct protected_id *, struct str record, struct str loaded);

/* Differs when the same records would get other ids. */
uint64_t protected_id_terms(const struct protected_id *);
