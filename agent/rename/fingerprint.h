/* What rename detection keeps of a record: for each field with a value, a digest of the value and
 * one of its form. Fingerprints are stored, so their making is part of the state's format. */
#pragma once

#include "agent/record/record.h"
#include "config/config.h"

/* How likely two unrelated fields are to share the value. */
enum rarity {
    RARITY_FLAG,   /* true, no */
    RARITY_SMALL,  /* 7, "B" */
    RARITY_COMMON, /* 1250, a date */
    RARITY_RARE,   /* a word, a long number */
};

struct fingerprint {
    uint32_t field; /* fingerprint_field of its name */
    uint32_t value; /* never 0. The same for 36.00, 36 and "36" */
    uint16_t form;  /* the same for "WO-0012" and "WO-0345" */
    uint8_t rarity;
    uint8_t branded; /* the form has letters of its own, as "WO-" is */
};

/* Sorted by field. */
struct fingerprints {
    const struct fingerprint *at;
    size_t len;
};

/* Starts zeroed. */
struct fingerprint_reader {
    struct buf path, text, found;
    enum date_order order; /* unset for what is stored */
};

uint32_t fingerprint_field(const char *name);

/* Of a scalar, and without its field. */
struct fingerprint fingerprint_of(struct fingerprint_reader *, struct value);

/* A digest like the fingerprint's `value`, but long enough to tell millions apart. */
uint64_t fingerprint_meaning(struct fingerprint_reader *, struct value);

/* The result lasts until the next call. */
struct fingerprints fingerprint_read(struct fingerprint_reader *, struct str record);
void fingerprint_reader_free(struct fingerprint_reader *);

/* NULL if the field had no value. */
const struct fingerprint *fingerprint_find(struct fingerprints, uint32_t field);
