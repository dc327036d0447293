/* What a tap's discovery prints: its streams, their schemas, and metadata by which one is selected.
 * No I/O. */
#pragma once

#include "platform/base/json.h"

struct tap_stream {
    text_list names; /* that its messages may have */
    text_list key;
    bool whole; /* it is known to be read in full each time */
};

/* Marks `wanted` as the only selected stream, with all fields that the tap takes by default.
 * `cursor` may be NULL. The texts of the result are the catalog's. */
bool singer_catalog_select(struct arena *, cJSON *catalog, const char *wanted, const char *cursor,
                           struct tap_stream *, struct err *);

/* For a source's `describe`. */
bool singer_catalog_list(const cJSON *catalog,
                         bool (*row)(void *, const struct str *cells, struct err *), void *context,
                         struct err *);
