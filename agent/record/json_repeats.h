/* Of the members of an object that share a name, only the last counts. */
#pragma once

#include "platform/base/buf.h"
#include "platform/base/hash.h"

enum { JSON_NAME_BITS = 12 };

/* Reused from one object to the next. Starts zeroed, and the caller frees the buffers. */
struct json_repeats {
    uint64_t named_by[1 << JSON_NAME_BITS]; /* the last object to have a name with this hash */
    struct buf members, slots;
};

/* Notes a name, and says whether its object may have had it before, which spares most objects the
 * search. Objects are numbered from 1 as they open, so only those inside it are higher. */
static inline bool json_repeats_suspect(struct json_repeats *repeats, struct str name,
                                        uint64_t object, size_t depth)
{
    uint64_t *last = &repeats->named_by[hash_bytes(name, depth) >> (64 - JSON_NAME_BITS)];
    bool suspect = *last >= object;
    *last = object;
    return suspect;
}

/* Takes the others out of the object that `out` holds from `start` on. It has at most `most`. */
void json_repeats_remove(struct json_repeats *, struct buf *out, size_t start, size_t most);
