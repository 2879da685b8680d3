#include "profile/code/extents.h"

#include <stdlib.h>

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
