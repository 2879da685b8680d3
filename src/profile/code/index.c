#include "profile/code/index.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/random.h"
#include "base/text.h"

struct index_slot {
    uint64_t key;
    uint32_t group_plus_one; /* 0 in an empty slot */
    uint32_t position;
};

static struct index_slot *probe(const struct index *index, uint32_t group_plus_one, uint64_t key)
{
    for (uint64_t at = mix64(key + mix64(group_plus_one));; at++) {
        struct index_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->group_plus_one || (slot->key == key && slot->group_plus_one == group_plus_one))
            return slot;
    }
}

static void grow(struct index *index)
{
    struct index old = *index;
    index->capacity = old.capacity ? 2 * old.capacity : 64;
    index->slots = alloc_zeroed(index->capacity, sizeof(*index->slots));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].group_plus_one)
            *probe(index, old.slots[i].group_plus_one, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint32_t *index_at(struct index *index, uint32_t group, uint64_t key)
{
    if (4 * index->count >= 3 * index->capacity)
        grow(index);
    struct index_slot *slot = probe(index, group + 1, key);
    if (!slot->group_plus_one) {
        *slot = (struct index_slot){key, group + 1, INDEX_NONE};
        index->count++;
    }
    return &slot->position;
}

void index_free(struct index *index)
{
    free(index->slots);
    *index = (struct index){0};
}

const char *string_pool_add(struct string_pool *pool, const char *text)
{
    if (!text)
        return NULL;
    char *valid = text_valid_utf8(text);
    uint64_t hash = 0;
    for (const char *c = valid; *c; c++)
        hash = mix64(hash + (unsigned char)*c);
    for (uint32_t collisions = 0;; collisions++) {
        uint32_t *position = index_at(&pool->index, collisions, hash);
        if (*position == INDEX_NONE) {
            *position = (uint32_t)pool->count;
            APPEND(pool->strings, pool->count, valid);
            return valid;
        }
        if (!strcmp(pool->strings[*position], valid)) {
            free(valid);
            return pool->strings[*position];
        }
    }
}

void string_pool_free(struct string_pool *pool)
{
    for (size_t i = 0; i < pool->count; i++)
        free(pool->strings[i]);
    free(pool->strings);
    index_free(&pool->index);
    *pool = (struct string_pool){0};
}

static int by_start(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void extents_sort(void *items, size_t count, size_t size)
{
    if (count)
        qsort(items, count, size, by_start);
}

void *extents_find(const void *items, size_t count, size_t size, uint64_t address)
{
    struct extent *found = NULL;
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct extent *item = (struct extent *)((const char *)items + middle * size);
        if (item->start <= address) {
            found = item;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found && address < found->end ? found : NULL;
}
