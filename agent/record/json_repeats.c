#include "agent/record/json_repeats.h"

#include "agent/record/record.h"

struct place {
    struct str name, whole;
    bool replaced;
};

void json_repeats_remove(struct json_repeats *repeats, struct buf *out, size_t start, size_t most)
{
    size_t size = 16, count = 0;
    while (size < 4 * most)
        size *= 2;
    struct place *places = (void *)buf_room(&repeats->members, most * sizeof *places);
    uint16_t *slots = (void *)buf_room(&repeats->slots, size * sizeof *slots); /* a place, from 1 */
    memset(slots, 0, size * sizeof *slots);
    bool repeated = false;
    for (struct str rest = str_from(buf_str(out), start); rest.len;) {
        const char *at = rest.at;
        struct str name = member_take(&rest).name;
        size_t slot = hash_bytes(name, 0) & (size - 1);
        while (slots[slot] && !str_equal(places[slots[slot] - 1].name, name))
            slot = (slot + 1) & (size - 1);
        if (slots[slot])
            repeated = places[slots[slot] - 1].replaced = true;
        places[count++] = (struct place){.name = name, .whole = {at, (size_t)(rest.at - at)}};
        slots[slot] = (uint16_t)count;
    }
    if (!repeated)
        return;
    out->len = start;
    for (size_t i = 0; i < count; i++) {
        if (!places[i].replaced) {
            memmove(out->at + out->len, places[i].whole.at, places[i].whole.len);
            out->len += places[i].whole.len;
        }
    }
}
