#include "platform/base/hash.h"

#include <endian.h>
#include <xxhash.h>

uint64_t hash_bytes(struct str bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.at, bytes.len, seed);
}

struct hash128 hash_wide(struct str bytes, uint64_t seed)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.at, bytes.len, seed);
    return (struct hash128){hash.low64, hash.high64};
}

uint64_t hash_mix(uint64_t a, uint64_t b)
{
    uint64_t both[] = {htole64(a), htole64(b)};
    return XXH3_64bits(both, sizeof both);
}
