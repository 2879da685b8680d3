/* The patterns: which I/O a thread issues next. A walk is the same for the same seed, and its
 * memory does not depend on the size of the targets. */
#ifndef MB_PROBES_IO_WALK_H
#define MB_PROBES_IO_WALK_H

#include "base/random.h"
#include "probes/io/workload.h"
#include "storage/engine.h"

struct walk {
    enum io_pattern pattern;
    struct rng rng;
    const struct block_range *spans;
    uint32_t target_count, next_target, block_bytes;
    enum io_operation operation; /* of every I/O, unless they are mixed */
    double mixed_write_share;    /* 0 unless they are */
    uint64_t *cursors;           /* for each target: the next block, or the seeks so far */

    /* Shuffle and Zipf number the blocks of all targets as one row. */
    struct permutation order;
    struct zipf zipf;
    uint64_t position, first_position;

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
    request->operation = walk->operation;
    if (walk->mixed_write_share > 0)
        request->operation = rng_real(&walk->rng) < walk->mixed_write_share ? OP_WRITE : OP_READ;
}

static inline void walk_next(struct walk *walk, struct io_request *request)
{
    if (walk->pattern == IO_RAND) {
        uint32_t target = walk->target_count > 1 ? rng_below(&walk->rng, walk->target_count) : 0;
        walk_aim(walk, request, target, rng_below(&walk->rng, walk->spans[target].blocks));
    } else if (walk->pattern == IO_SEQ) {
        uint32_t target = walk_target_in_turn(walk);
        uint64_t block = walk->cursors[target];
        walk->cursors[target] = block + 1 == walk->spans[target].blocks ? 0 : block + 1;
        walk_aim(walk, request, target, block);
    } else {
        walk_next_uncommon(walk, request);
    }
}

#endif
