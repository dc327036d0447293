/* The records by which a run is judged: those whose keys have the lowest hashes, so that the same
 * ones are chosen run after run. Their number and size are bounded. */
#pragma once

#include "agent/record/record.h"

struct value_sample;

/* Lives in the arena. `key` has the names in the records, and may be empty. */
struct value_sample *value_sample_open(struct arena *, const text_list *key);

/* For every record of a run, so it costs next to nothing for those that are not chosen. */
void value_sample_offer(struct value_sample *, struct str record);

/* The chosen records, each sized, repeats of a key included. Offering them to a new sample with the
 * same key gives the same sample. */
void value_sample_write(const struct value_sample *, struct buf *out);

struct sampled {
    uint64_t hash;  /* of its key, or without one of all of it */
    uint64_t order; /* of its arrival */
    struct str record;
};

typedef LIST(struct sampled) sampled_list;

/* By hash, and the repeats of a key as they came. They last until the next offer. */
sampled_list value_sample_records(struct arena *, const struct value_sample *);
bool value_sample_is_keyed(const struct value_sample *);
