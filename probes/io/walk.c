/* The patterns: which I/O a thread issues next. */
#include "probes/io/walk.h"

#include <math.h>
#include <stdlib.h>

#include "base/arithmetic.h"

static enum walk_kind kind_for(const struct workload *workload)
{
    const struct io_settings *settings = &workload->settings;
    struct size_bounds sizes = settings_sizes(settings);
    bool mixed = workload->reads && workload->writes;
    if (sizes.least != sizes.most || workload->step_bytes != sizes.least || settings->skip_bytes ||
        settings->sequential_share > 0 || (mixed && settings_limited(settings)) ||
        (mixed && workload->job && settings->pattern == IO_SEQ))
        return WALK_VARIED;
    return settings->pattern == IO_RAND  ? WALK_RANDOM
           : settings->pattern == IO_SEQ ? WALK_SEQUENTIAL
                                         : WALK_BLOCKS;
}

/* The threads of a single load start in different parts of each target. */
static void spread_cursors(struct walk *walk, const struct worker *w)
{
    for (uint32_t i = 0; i < walk->target_count; i++) {
        uint64_t begin, end;
        worker_share(w, walk->spans[i].blocks, &begin, &end);
        begin += (uint64_t)(walk->workload->start_share * (double)walk->spans[i].blocks);
        walk->cursors[i] = begin % walk->spans[i].blocks;
    }
}

void walk_start(struct walk *walk, const struct workload *workload, const struct worker *w,
                _Atomic uint64_t *replay_cursor)
{
    const struct io_settings *settings = &workload->settings;
    *walk = (struct walk){
        .kind = kind_for(workload),
        .pattern = settings->pattern,
        .rng = rng_seeded(workload->seed, w->index),
        .spans = workload->spans + workload_first_target(workload, w->index),
        .target_count = workload->thread_targets,
        .block_bytes = workload->step_bytes,
        .operation = workload->writes ? OP_WRITE : OP_READ,
        .mixed_write_share = workload->reads ? settings->write_share : 0,
        .cursors = alloc_isolated(2 * workload->thread_targets, sizeof *walk->cursors),
        .positions_at_once = workload->job ? 1 : workload->threads,
        .sizes = {settings_sizes_of(settings, OP_READ), settings_sizes_of(settings, OP_WRITE)},
        .workload = workload,
        .replay_cursor = replay_cursor,
    };
    for (uint32_t i = 0; i < walk->target_count; i++)
        walk->total_blocks += walk->spans[i].blocks;
    if (walk->kind == WALK_SEQUENTIAL && !workload->job)
        spread_cursors(walk, w);
    bool own_order = workload->job && walk->pattern == IO_SHUFFLE;
    walk->order =
        permutation_seeded(walk->total_blocks, own_order ? rng_next(&walk->rng) : workload->seed);
    if (walk->pattern == IO_ZIPF)
        walk->zipf = zipf_over(walk->total_blocks, settings->zipf_exponent);
    if (walk->pattern == IO_PARETO)
        walk->pareto_power = log(settings->pareto_share) / log1p(-settings->pareto_share);
    if (walk->pattern == IO_SHUFFLE && !workload->job && walk->total_blocks)
        walk->position = walk->first_position = w->index % walk->total_blocks;
}

void walk_free(struct walk *walk)
{
    free(walk->cursors);
}

struct place {
    uint32_t target;
    uint64_t block;
};

/* The permutation also scatters hot blocks, which would otherwise be neighbours. */
static struct place place_in_order(const struct walk *walk, uint64_t rank)
{
    struct place place = {0, permutation_at(&walk->order, rank)};
    for (; place.block >= walk->spans[place.target].blocks; place.target++)
        place.block -= walk->spans[place.target].blocks;
    return place;
}

/* Dealt like cards, which is also how the runner shares out a count. A job's copy has all the cards
 * to itself, and shuffles them anew for each pass. */
static struct place place_shuffled(struct walk *walk)
{
    struct place place = place_in_order(walk, walk->position);
    walk->position += walk->positions_at_once;
    if (walk->position < walk->total_blocks)
        return place;
    walk->position = walk->first_position;
    if (walk->workload->job)
        walk->order = permutation_seeded(walk->total_blocks, rng_next(&walk->rng));
    return place;
}

static uint64_t block_at(double share, uint64_t blocks)
{
    return smaller((uint64_t)(share * (double)blocks), blocks - 1);
}

static uint64_t block_in_a_zone(struct walk *walk, uint64_t blocks)
{
    const struct io_settings *settings = &walk->workload->settings;
    const struct io_zone *zone = settings->zones;
    double draw = rng_real(&walk->rng), start = 0;
    for (; zone + 1 < settings->zones + settings->zone_count && draw >= zone->io_share; zone++) {
        draw -= zone->io_share;
        start += zone->range_share;
    }
    return block_at(start + rng_real(&walk->rng) * zone->range_share, blocks);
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

/* Of every pattern but a sequential one and a replay. */
static struct place next_place(struct walk *walk)
{
    if (walk->pattern == IO_SHUFFLE)
        return place_shuffled(walk);
    if (walk->pattern == IO_ZIPF)
        return place_in_order(walk, zipf_next(&walk->zipf, &walk->rng));
    if (walk->pattern == IO_PARETO)
        return place_in_order(
            walk, block_at(pow(rng_real(&walk->rng), walk->pareto_power), walk->total_blocks));

    uint32_t target = walk_target_in_turn(walk);
    const struct block_range *span = &walk->spans[target];
    if (walk->pattern == IO_RAND)
        return (struct place){target, rng_below(&walk->rng, span->blocks)};
    if (walk->pattern == IO_ZONED)
        return (struct place){target, block_in_a_zone(walk, span->blocks)};
    uint64_t step = walk->cursors[target]++;
    return (struct place){target, walk->pattern == IO_SEEKDIST
                                      ? block_at_either_end(span, step, &walk->rng)
                                      : block_ever_further(span, step)};
}

static uint64_t draw_size(struct walk *walk, enum io_operation operation)
{
    const struct size_bounds *bounds = &walk->sizes[operation];
    const struct io_sizes *sizes = &walk->workload->settings.sizes[operation];
    if (bounds->least == bounds->most)
        return bounds->least;
    if (sizes->least_bytes)
        return bounds->least * (1 + rng_below(&walk->rng, bounds->most / bounds->least));
    const struct io_size_share *size = sizes->split;
    for (double draw = rng_real(&walk->rng);
         size + 1 < sizes->split + sizes->count && draw >= size->share; size++)
        draw -= size->share;
    return size->bytes;
}

/* Reads and writes each go on from their own last I/O. At the end of the range, a sequential I/O is
 * shortened, so that one pass covers all of it, and a random one is moved back. */
void walk_next_varied(struct walk *walk, struct io_request *request, enum io_operation operation)
{
    const struct io_settings *settings = &walk->workload->settings;
    uint64_t bytes = draw_size(walk, operation), least = walk->sizes[operation].least, offset;
    uint32_t target = walk->pattern == IO_SEQ ? walk_target_in_turn(walk) : walk->last_target;
    if (walk->pattern == IO_SEQ ||
        (settings->sequential_share > 0 && rng_real(&walk->rng) < settings->sequential_share)) {
        offset = walk->cursors[2 * target + operation];
        bytes = smaller(bytes, (walk->spans[target].bytes - offset) / least * least);
    } else {
        struct place place = next_place(walk);
        uint64_t alignment = settings->align_bytes ? settings->align_bytes : least;
        target = walk->last_target = place.target;
        offset =
            smaller(place.block * walk->workload->step_bytes, walk->spans[target].bytes - bytes);
        offset -= offset % alignment;
    }
    uint64_t next = offset + bytes + settings->skip_bytes;
    walk->cursors[2 * target + operation] = next + least > walk->spans[target].bytes ? 0 : next;
    request->target = target;
    request->offset = walk->spans[target].first_byte + offset;
    request->bytes = bytes;
    request->operation = operation;
}

void walk_next_uncommon(struct walk *walk, struct io_request *request)
{
    if (walk->kind == WALK_VARIED) {
        walk_next_varied(walk, request, walk_draw_operation(walk));
    } else if (walk->pattern == IO_REPLAY) {
        aim_as_traced(walk, request);
    } else {
        struct place place = next_place(walk);
        walk_aim(walk, request, place.target, place.block);
    }
}
