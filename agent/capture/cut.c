#include "agent/capture/cut.h"

#include <stdlib.h>

#include "platform/base/json.h"

static const struct json_layout cut_layout[] = {
    {"epoch", JSON_HASH, offsetof(struct cut, epoch)},
    {"layout", JSON_HASH, offsetof(struct cut, layout)},
    {"before", JSON_HASH, offsetof(struct cut, before)},
    {"seenBefore", JSON_HASH, offsetof(struct cut, seen_before)},
    {"snapshot", JSON_TEXT, offsetof(struct cut, snapshot)},
    {0},
};

struct cut cut_read(struct arena *arena, const char *position)
{
    struct cut cut = {0};
    if (position)
        json_unpack(arena, json_parse(arena, str_of(position)), cut_layout, &cut);
    return cut;
}

const char *cut_write(struct arena *arena, const struct cut *cut)
{
    cJSON *object = json_object(arena);
    json_pack(object, cut_layout, cut);
    return json_line(arena, object);
}

bool cut_has(const struct cut *cut, uint64_t commit, uint32_t xid)
{
    char *at = cut->snapshot ? strchr(cut->snapshot, ':') : NULL;
    if (commit < cut->before || commit >= cut->seen_before || !at)
        return commit < cut->before;
    if ((int32_t)(xid - (uint32_t)strtoull(at + 1, &at, 10)) >= 0)
        return false;
    while (at[0] && at[1])
        if ((uint32_t)strtoull(at + 1, &at, 10) == xid)
            return false;
    return true;
}
