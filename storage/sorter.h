/* Sorts any number of items in constant memory: by key, then by the bytes of the payload. What
 * does not fit is sealed under a throwaway key into a file without a name. */
#pragma once

#include "platform/base/mem.h"

enum { SORTER_MEMORY = 4 << 20 };

struct sorter_item {
    uint64_t key;
    struct str payload;
};

/* Closes with the arena. */
struct sorter *sorter_open(struct arena *, const char *folder, size_t memory);
bool sorter_add(struct sorter *, uint64_t key, struct str payload, struct err *);

/* After the first call nothing may be added. The payload lasts until the next call. */
bool sorter_next(struct sorter *, struct sorter_item *, struct err *);
