/* Fast hashes that guard against accidents, not against people. Their values are stored, so the
 * function (XXH3) is part of the state's format. */
#pragma once

#include "platform/base/str.h"

struct hash128 {
    uint64_t low, high;
};

uint64_t hash_bytes(struct str, uint64_t seed);
struct hash128 hash_wide(struct str, uint64_t seed);
uint64_t hash_mix(uint64_t a, uint64_t b);
