/* The patterns: which I/O a thread issues next. */
#include "probes/io/walk.h"

#include <stdlib.h>

void walk_start(struct walk *walk, const struct workload *workload, const struct worker *w,
                _Atomic uint64_t *replay_cursor)
{
    const struct io_settings *settings = &workload->settings;
    *walk = (struct walk){
        .pattern = settings->pattern,
        .rng = rng_seeded(workload->seed, w->index),
        .spans = workload->spans,
        .target_count = workload->session->target_count,
        .block_bytes = settings->block_bytes,
        .operation = workload->writes ? OP_WRITE : OP_READ,
        .mixed_write_share = workload->reads ? settings->write_share : 0,
        .cursors = alloc_isolated(workload->session->target_count, sizeof *walk->cursors),
        .workload = workload,
        .replay_cursor = replay_cursor,
    };
    for (uint32_t i = 0; walk->pattern == IO_SEQ && i < walk->target_count; i++) {
        uint64_t begin, end;
        worker_share(w, walk->spans[i].blocks, &begin, &end);
        begin += (uint64_t)(workload->start_share * (double)walk->spans[i].blocks);
        walk->cursors[i] = begin % walk->spans[i].blocks;
    }
    if (walk->pattern == IO_SHUFFLE || walk->pattern == IO_ZIPF)
        walk->order = permutation_seeded(workload->total_blocks, workload->seed);
    if (walk->pattern == IO_ZIPF)
        walk->zipf = zipf_over(workload->total_blocks, settings->zipf_exponent);
    if (walk->pattern == IO_SHUFFLE)
        walk->position = walk->first_position = w->index % workload->total_blocks;
}

void walk_free(struct walk *walk)
{
    free(walk->cursors);
}

/* The permutation also scatters Zipf's hot blocks, which would otherwise be neighbours. */
static void aim_in_order(struct walk *walk, struct io_request *request, uint64_t rank)
{
    uint64_t block = permutation_at(&walk->order, rank);
    uint32_t target = 0;
    for (; block >= walk->spans[target].blocks; target++)
        block -= walk->spans[target].blocks;
    walk_aim(walk, request, target, block);
}

static uint64_t block_at_either_end(const struct block_range *span, uint64_t step, struct rng *rng)
{
    uint64_t within = rng_below(rng, span->stride);
    return step % 2 ? within : span->blocks - span->stride + within;
}

/* Step k lies k strides from the one before it. At the ends of the range it starts again. */
static uint64_t block_ever_further(const struct block_range *span, uint64_t step)
{
    uint64_t middle = (span->blocks - 1) / 2;
    step %= 2 * (middle / span->stride) + 1;
    uint64_t reach = (step + 1) / 2 * span->stride;
    return step % 2 ? middle + reach : middle - reach;
}

static const struct traced_io *claim_traced(struct walk *walk)
{
    const struct trace *trace = &walk->workload->session->trace;
    if (!walk->replay_claimed)
        walk->position = atomic_fetch_add_explicit(walk->replay_cursor, 1, memory_order_relaxed);
    walk->replay_claimed = true;
    return &trace->ios[walk->position % trace->count];
}

uint64_t walk_replay_time_ns(struct walk *walk)
{
    const struct trace *trace = &walk->workload->session->trace;
    const struct traced_io *io = claim_traced(walk);
    /* A lap follows the last after the dump's mean gap. */
    uint64_t length_ns = trace->ios[trace->count - 1].time_ns;
    uint64_t lap_ns = length_ns + (trace->count > 1 ? length_ns / (trace->count - 1) : 0);
    return walk->position / trace->count * lap_ns + io->time_ns;
}

static void aim_as_traced(struct walk *walk, struct io_request *request)
{
    const struct io_target *target = &walk->workload->session->targets[0];
    const struct traced_io *io = claim_traced(walk);
    walk->replay_claimed = false;

    uint64_t room = target->end - target->start, offset = io->offset;
    if (offset + io->bytes > room) { /* --replay-wrap, which keeps the sectors aligned */
        uint64_t sector = target->direct_alignment;
        offset %= room > sector ? room / sector * sector : room;
        if (offset + io->bytes > room)
            offset = (room - io->bytes) / sector * sector;
    }
    request->target = 0;
    request->offset = target->start + offset;
    request->bytes = io->bytes;
    request->operation = io->is_write ? OP_WRITE : OP_READ;
}

void walk_next_uncommon(struct walk *walk, struct io_request *request)
{
    if (walk->pattern == IO_REPLAY) {
        aim_as_traced(walk, request);
    } else if (walk->pattern == IO_ZIPF) {
        aim_in_order(walk, request, zipf_next(&walk->zipf, &walk->rng));
    } else if (walk->pattern == IO_SHUFFLE) {
        /* Dealt like cards, which is also how the runner shares out a count. */
        aim_in_order(walk, request, walk->position);
        walk->position += walk->workload->threads;
        if (walk->position >= walk->workload->total_blocks)
            walk->position = walk->first_position;
    } else {
        uint32_t target = walk_target_in_turn(walk);
        const struct block_range *span = &walk->spans[target];
        uint64_t step = walk->cursors[target]++;
        walk_aim(walk, request, target,
                 walk->pattern == IO_SEEKDIST ? block_at_either_end(span, step, &walk->rng)
                                              : block_ever_further(span, step));
    }
}
