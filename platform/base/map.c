#include "platform/base/map.h"

#include "platform/base/hash.h"

struct map_slot {
    struct str name; /* `at` is NULL in a free slot */
    size_t scope, value;
};

static struct map_slot *slot_for(const struct map *map, size_t scope, struct str name)
{
    for (size_t i = hash_bytes(name, scope);; i++) {
        struct map_slot *slot = &map->slots[i & (map->cap - 1)];
        if (!slot->name.at || (slot->scope == scope && str_equal(slot->name, name)))
            return slot;
    }
}

size_t map_get(const struct map *map, size_t scope, struct str name)
{
    const struct map_slot *slot = map->cap ? slot_for(map, scope, name) : NULL;
    return slot && slot->name.at ? slot->value : MAP_NONE;
}

void map_put(struct arena *arena, struct map *map, size_t scope, struct str name, size_t value)
{
    if (map->len * 2 >= map->cap) {
        struct map old = *map;
        map->cap = old.cap ? old.cap * 2 : 32;
        map->slots = arena_alloc(arena, map->cap * sizeof *map->slots);
        for (size_t i = 0; i < old.cap; i++)
            if (old.slots[i].name.at)
                *slot_for(map, old.slots[i].scope, old.slots[i].name) = old.slots[i];
    }
    struct map_slot *slot = slot_for(map, scope, name);
    map->len += !slot->name.at;
    *slot = (struct map_slot){name, scope, value};
}
