/* The memory of a plan. It outlives the specs that use it, because the first touch of a page costs
 * more than most measurements of it. */
#ifndef MB_PROBES_MEM_ARENA_H
#define MB_PROBES_MEM_ARENA_H

#include "harness/probe.h"
#include "probes/mem/chain.h"

#define ARENA_LANES 64

/* One region, with what the last chase left in it. */
struct arena_part {
    struct region region;
    double huge_share;
    uint64_t verified_pages; /* seen on the nodes that its thread named */

    uint64_t filled_bytes; /* that hold the array of the read loop, which leaves it as it is */

    struct chain chain;
    /* Where a lone cursor stopped on that chain: the lines ahead of it are not in any cache. */
    bool can_resume;
    uint64_t resume_offset;
    /* Cursors at even distances along that chain, for chase_config.lanes. */
    bool has_lanes;
    unsigned next_lane;
    uint64_t lanes[ARENA_LANES];
};

struct arena {
    struct region_request request; /* of each part */
    struct arena_part *parts;
    unsigned count;
};

/* Allocates nothing large yet. */
void arena_init(struct arena *arena, unsigned count, struct region_request request);
void arena_free(struct arena *arena);

/* The first claim maps the part and touches it from this thread, on the nodes of its binding if it
 * names any, and then asks the kernel where every page went. */
int arena_claim(struct arena *arena, unsigned index, const struct worker *w, struct error *err);

/* Tells what really backs the parts that are claimed. */
void arena_describe(const struct arena *arena, struct result *result);

#endif
