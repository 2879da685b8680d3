#include "profile/id_map.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/random.h"

struct id_slot {
    uint64_t key;
    uint32_t id_plus_one; /* 0 in a free slot */
};

static size_t slot_of(const struct id_map *map, uint64_t key)
{
    size_t mask = map->capacity - 1, at = mix64(key) & mask;
    while (map->slots[at].id_plus_one && map->slots[at].key != key)
        at = (at + 1) & mask;
    return at;
}

uint32_t id_map_find(const struct id_map *map, uint64_t key)
{
    return map->count ? map->slots[slot_of(map, key)].id_plus_one - 1 : ID_NONE;
}

static void grow(struct id_map *map)
{
    struct id_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 64;
    map->slots = alloc_zeroed(map->capacity, sizeof(*map->slots));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].id_plus_one)
            map->slots[slot_of(map, old.slots[i].key)] = old.slots[i];
    free(old.slots);
}

void id_map_set(struct id_map *map, uint64_t key, uint32_t id)
{
    if (4 * map->count >= 3 * map->capacity)
        grow(map);
    struct id_slot *slot = &map->slots[slot_of(map, key)];
    map->count += !slot->id_plus_one;
    *slot = (struct id_slot){key, id + 1};
}

void id_map_remove(struct id_map *map, uint64_t key)
{
    if (id_map_find(map, key) == ID_NONE)
        return;
    size_t mask = map->capacity - 1, hole = slot_of(map, key);
    map->slots[hole].id_plus_one = 0;
    map->count--;
    /* Keys that probed past this slot would no longer be found, so they are placed again. */
    for (size_t at = (hole + 1) & mask; map->slots[at].id_plus_one; at = (at + 1) & mask) {
        struct id_slot moved = map->slots[at];
        map->slots[at].id_plus_one = 0;
        map->slots[slot_of(map, moved.key)] = moved;
    }
}

void id_map_free(struct id_map *map)
{
    free(map->slots);
    *map = (struct id_map){0};
}
