/* A hash table from a pair of numbers to a position in an array of the caller's. All zeros is
 * empty. */
#ifndef MB_PROFILE_CODE_INDEX_H
#define MB_PROFILE_CODE_INDEX_H

#include <stddef.h>
#include <stdint.h>

#define INDEX_NONE UINT32_MAX

struct index {
    struct index_slot *slots;
    size_t capacity, count;
};

/* Where the key's position is kept, until the next call. A new key's is INDEX_NONE. */
uint32_t *index_at(struct index *index, uint32_t group, uint64_t key);
void index_free(struct index *index);

/* Keeps one copy of each string. All zeros is empty. */
struct string_pool {
    struct index index;
    char **strings;
    size_t count;
};
/* The copy is valid UTF-8. NULL gives NULL. */
const char *string_pool_add(struct string_pool *pool, const char *text);
void string_pool_free(struct string_pool *pool);

/* A range of addresses. As the first member of a struct, it lets these serve arrays of the struct.
 */
struct extent {
    uint64_t start, end;
};
void extents_sort(void *items, size_t count, size_t size);
/* The last item to start at or before the address, if it holds the address; otherwise NULL. */
void *extents_find(const void *items, size_t count, size_t size, uint64_t address);

#endif
