#include "profile/id_map.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/random.h"

struct id_slot {
    uint64_t key;
    uint32_t group_plus_one; /* 0 in a free slot */
    uint32_t id;
};

static struct id_slot *slot_for(const struct id_map *map, struct id_slot like)
{
    for (uint64_t at = mix64(like.key + mix64(like.group_plus_one));; at++) {
        struct id_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->group_plus_one ||
            (slot->key == like.key && slot->group_plus_one == like.group_plus_one))
            return slot;
    }
}

static void grow(struct id_map *map)
{
    struct id_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 64;
    map->slots = alloc_zeroed(map->capacity, sizeof(*map->slots));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].group_plus_one)
            *slot_for(map, old.slots[i]) = old.slots[i];
    free(old.slots);
}

uint32_t *id_map_at(struct id_map *map, uint32_t group, uint64_t key)
{
    if (4 * map->count >= 3 * map->capacity)
        grow(map);
    struct id_slot fresh = {key, group + 1, ID_NONE}, *slot = slot_for(map, fresh);
    if (!slot->group_plus_one) {
        *slot = fresh;
        map->count++;
    }
    return &slot->id;
}

uint32_t id_map_find(const struct id_map *map, uint64_t key)
{
    const struct id_slot *slot = map->count ? slot_for(map, (struct id_slot){key, 1}) : NULL;
    return slot && slot->group_plus_one ? slot->id : ID_NONE;
}

void id_map_set(struct id_map *map, uint64_t key, uint32_t id)
{
    *id_map_at(map, 0, key) = id;
}

void id_map_remove(struct id_map *map, uint64_t key)
{
    if (id_map_find(map, key) == ID_NONE)
        return;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot_for(map, (struct id_slot){key, 1}) - map->slots);
    map->slots[hole].group_plus_one = 0;
    map->count--;
    /* Keys that probed past this slot would no longer be found, so they are placed again. */
    for (size_t at = (hole + 1) & mask; map->slots[at].group_plus_one; at = (at + 1) & mask) {
        struct id_slot moved = map->slots[at];
        map->slots[at].group_plus_one = 0;
        *slot_for(map, moved) = moved;
    }
}

void id_map_free(struct id_map *map)
{
    free(map->slots);
    *map = (struct id_map){0};
}
