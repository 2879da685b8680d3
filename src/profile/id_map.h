/* A hash table from 64-bit keys to indexes into some array of the caller's. */
#ifndef MB_PROFILE_ID_MAP_H
#define MB_PROFILE_ID_MAP_H

#include <stddef.h>
#include <stdint.h>

#define ID_NONE UINT32_MAX

/* All zeros is empty. */
struct id_map {
    struct id_slot *slots;
    size_t capacity, count;
};

/* Where the id of a key is kept, until the next call; a new key's id is ID_NONE. The group, which
 * is below ID_NONE, is a second part of the key. */
uint32_t *id_map_at(struct id_map *map, uint32_t group, uint64_t key);
/* These serve group 0. An absent key gives ID_NONE. */
uint32_t id_map_find(const struct id_map *map, uint64_t key);
void id_map_set(struct id_map *map, uint64_t key, uint32_t id);
void id_map_remove(struct id_map *map, uint64_t key);
void id_map_free(struct id_map *map);

#endif
