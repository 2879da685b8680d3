/* The patterns: which I/O a thread issues next. A walk is the same for the same seed, and its
 * memory does not depend on the size of the targets. */
#ifndef MB_PROBES_IO_WALK_H
#define MB_PROBES_IO_WALK_H

#include "base/random.h"
#include "probes/io/settings.h"
#include "probes/io/workload.h"
#include "storage/engine.h"

/* The ways of finding the next I/O, of which the first two are the fastest. */
enum walk_kind {
    WALK_RANDOM,
    WALK_SEQUENTIAL,
    WALK_BLOCKS, /* any other pattern over blocks of one size */
    WALK_VARIED, /* the size, or the alignment, depends on the I/O */
};

struct walk {
    enum walk_kind kind;
    enum io_pattern pattern;
    struct rng rng;
    const struct block_range *spans;                 /* of this thread's targets */
    uint32_t target_count, next_target, block_bytes; /* the last is the workload's step_bytes */
    enum io_operation operation;                     /* of every I/O, unless they are mixed */
    double mixed_write_share;                        /* 0 unless they are */
    uint64_t *cursors; /* for each target: the next block, or the seeks so far */

    /* Shuffle and Zipf number the blocks of all targets as one row. */
    struct permutation order;
    struct zipf zipf;
    uint64_t position, first_position, positions_at_once, total_blocks;
    double pareto_power;

    /* Of a varied walk, by OP_READ and OP_WRITE. Its cursors are in bytes, two for each target. */
    struct size_bounds sizes[2];
    uint32_t last_target;

    const struct workload *workload;
    _Atomic uint64_t *replay_cursor; /* shared: each thread takes the dump's next I/O */
    bool replay_claimed;
};

void walk_start(struct walk *walk, const struct workload *workload, const struct worker *w,
                _Atomic uint64_t *replay_cursor);
void walk_free(struct walk *walk);

/* When the dump has this thread's next I/O, counted from the start of the run. */
uint64_t walk_replay_time_ns(struct walk *walk);

void walk_next_uncommon(struct walk *walk, struct io_request *request);
/* For a caller that has chosen between a read and a write. */
void walk_next_varied(struct walk *walk, struct io_request *request, enum io_operation operation);

/* Did a sequential write of one target just reach the end of its range? */
static inline bool walk_wrapped(const struct walk *walk)
{
    return walk->cursors[walk->kind == WALK_VARIED ? OP_WRITE : 0] == 0;
}

static inline enum io_operation walk_draw_operation(struct walk *walk)
{
    if (walk->mixed_write_share > 0)
        return rng_real(&walk->rng) < walk->mixed_write_share ? OP_WRITE : OP_READ;
    return walk->operation;
}

static inline uint32_t walk_target_in_turn(struct walk *walk)
{
    uint32_t target = walk->next_target;
    walk->next_target = target + 1 == walk->target_count ? 0 : target + 1;
    return target;
}

static inline void walk_aim(struct walk *walk, struct io_request *request, uint32_t target,
                            uint64_t block)
{
    request->target = target;
    request->offset = walk->spans[target].first_byte + block * walk->block_bytes;
    request->bytes = walk->block_bytes;
    request->operation = walk_draw_operation(walk);
}

static inline void walk_next(struct walk *walk, struct io_request *request)
{
    if (walk->kind == WALK_RANDOM) {
        uint32_t target = walk->target_count > 1 ? rng_below(&walk->rng, walk->target_count) : 0;
        walk_aim(walk, request, target, rng_below(&walk->rng, walk->spans[target].blocks));
    } else if (walk->kind == WALK_SEQUENTIAL) {
        uint32_t target = walk_target_in_turn(walk);
        uint64_t block = walk->cursors[target];
        walk->cursors[target] = block + 1 == walk->spans[target].blocks ? 0 : block + 1;
        walk_aim(walk, request, target, block);
    } else {
        walk_next_uncommon(walk, request);
    }
}

#endif
