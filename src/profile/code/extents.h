/* Sorts ranges of addresses, and finds the one that holds an address. */
#ifndef MB_PROFILE_CODE_EXTENTS_H
#define MB_PROFILE_CODE_EXTENTS_H

#include <stddef.h>
#include <stdint.h>

/* As the first member of a struct, it lets these functions serve arrays of that struct. */
struct extent {
    uint64_t start, end;
};
void extents_sort(void *items, size_t count, size_t size);
/* The last item to start at or before the address, if it holds the address; otherwise NULL. */
void *extents_find(const void *items, size_t count, size_t size, uint64_t address);

#endif
