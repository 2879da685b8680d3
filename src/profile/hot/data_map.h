/* What kind of memory lies at an address of a running process. */
#ifndef MB_PROFILE_HOT_DATA_MAP_H
#define MB_PROFILE_HOT_DATA_MAP_H

#include "profile/code/locations.h"

struct data_region {
    struct extent extent;
    uint64_t offset, inode;
    bool shared;
    const char *name;    /* "heap", "stack", "shared memory" or a file's path */
    uint64_t page_bytes; /* of most of it; 0 when unknown */
};

/* The regions of a few recently seen processes. All zeros is empty. */
struct data_maps {
    struct data_map {
        uint32_t serial;
        struct data_region *regions;
        size_t count;
    } slots[64];
    uint64_t next_read_ns;
};

/* Reads /proc again, unless that has lately taken too much of the time. */
void data_maps_refresh(struct data_maps *maps, struct symbols *symbols, const struct space *space);
/* From the latest reading; NULL if that has none. */
const struct data_region *data_maps_find(const struct data_maps *maps, const struct space *space,
                                         uint64_t address);
void data_maps_free(struct data_maps *maps);

struct variable {
    struct extent extent;
    const char *name;
};
/* Is the address in a module's own data? If it also has a symbol, `variable` is set. */
bool static_data_at(struct symbols *symbols, struct space *space, uint64_t address,
                    struct variable *variable);

#endif
