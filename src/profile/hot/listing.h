/* The decoded instructions around a sampled one, and the ways that control can flow through them.
 */
#ifndef MB_PROFILE_HOT_LISTING_H
#define MB_PROFILE_HOT_LISTING_H

#include "profile/code/locations.h"

struct listing {
    const struct code_module *module;
    struct extent extent;
    struct instruction *items;
    int count;
};

/* The most recently used listings. All zeros is empty. */
struct listings {
    struct listing slots[512];
    uint64_t decoded; /* instructions, in all */
};

/* NULL if the code cannot be read. It is valid until the next call. */
const struct listing *listings_get(struct listings *listings, struct symbols *symbols, pid_t pid,
                                   struct code_module *module, uint64_t address);
void listings_free(struct listings *listings);

/* Instructions go by their positions in the listing, and -1 is none. */
int listing_find(const struct listing *listing, uint64_t address);
int listing_target(const struct listing *listing, int at);
/* Those that can run just before one, a loop's closing jump first. Returns how many. */
int listing_predecessors(const struct listing *listing, int at, int *found, int most);

struct loop {
    int first, last; /* -1 outside any loop */
};
struct loop listing_loop(const struct listing *listing, int at);

/* Reads a running process's memory, which it neither stops nor changes. */
bool process_read(pid_t pid, uint64_t address, void *buffer, size_t bytes);

#endif
