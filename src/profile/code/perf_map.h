/* The names that a JIT writes to /tmp/perf-PID.map, as lines of "START SIZE NAME" in hexadecimal.
 */
#ifndef MB_PROFILE_CODE_PERF_MAP_H
#define MB_PROFILE_CODE_PERF_MAP_H

#include <stdbool.h>
#include <sys/types.h>

#include "profile/code/extents.h"

struct jit_function {
    struct extent extent;
    char *name;
};

struct perf_map;
struct perf_map *perf_map_new(pid_t pid);
void perf_map_free(struct perf_map *map);
/* The latest entry for the address, or NULL. It reads what has been added to the file, and the
 * result is valid until the next call. */
const struct jit_function *perf_map_find(struct perf_map *map, uint64_t address);
bool perf_map_exists(const struct perf_map *map);

#endif
