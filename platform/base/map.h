/* A hash table from (scope, name) to a number, in an arena. Starts zeroed. Names are borrowed. */
#pragma once

#include "platform/base/mem.h"

#define MAP_NONE SIZE_MAX

struct map {
    struct map_slot *slots;
    size_t len, cap;
};

size_t map_get(const struct map *, size_t scope, struct str name);
void map_put(struct arena *, struct map *, size_t scope, struct str name, size_t value);
