/* The evidence for renames: the fingerprints of a few hundred delivered records. They are those
 * whose ids have the lowest hashes, so the same records are chosen run after run. */
#pragma once

#include "agent/rename/fingerprint.h"
#include "platform/base/map.h"

enum { SAMPLE_SIZE = 400 };

/* Whether a field's value differed between two runs in most of the records that both had. */
enum volatility { VOLATILITY_UNKNOWN, VOLATILITY_STABLE, VOLATILITY_VOLATILE };

struct field_volatility {
    uint32_t field, compared, changed;
};

struct sample {
    struct arena *arena;
    struct sample_row {
        uint64_t id;
        struct buf fingerprints;
    } rows[SAMPLE_SIZE + 1]; /* by id */
    size_t len, bytes;
    uint64_t ceiling; /* no id from here on can be chosen */
    struct fingerprint_reader reader;
    LIST(struct field_volatility) volatilities;
    struct map volatility_index;
};

/* From what sample_write wrote, or empty. Closes with the arena. */
struct sample *sample_open(struct arena *, struct str stored);
void sample_write(const struct sample *, struct buf *out);

/* Cheap for the many records that are not chosen. */
void sample_offer(struct sample *, uint64_t id_hash, struct str record);

/* Learns volatilities from the last run's sample, and with `keep` fills up with its records. */
void sample_follow(struct sample *, const struct sample *earlier, bool keep);

struct fingerprints sample_fingerprints(const struct sample *, size_t row);
enum volatility sample_volatility(const struct sample *, uint32_t field);
