/* The timed loops of a chase: dependent loads. */
#ifndef MB_PROBES_MEM_WALK_H
#define MB_PROBES_MEM_WALK_H

#define WALK_LOADS 64 /* of each chain in a round */

#ifndef __ASSEMBLER__
#include <stdint.h>

/* `rounds` is at least 1 in all of these. */
void *walk_one(void *at, uint64_t rounds);
/* Advances each of `count` cursors, whose loads do not wait for each other. */
void walk_many(void **cursors, unsigned count, uint64_t rounds);
#endif

#endif
