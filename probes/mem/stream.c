/* Times the bandwidth loops, and checks what they wrote. */
#include "probes/mem/stream.h"

#include <stdlib.h>

#include "machine/ticks.h"
#include "probes/mem/metrics.h"

#define BATCH_BYTES (4 * MIB) /* of each array, between readings of the clock */
#define ARRAY_ALIGNMENT (4 * KIB)
#define SPOT_CHECKS 61

static const struct metric bytes_moved = {"bytes", "bytes", .aggregate = AGGREGATE_SUM};

struct streamer {
    double *a, *b, *c;
    size_t bytes, offset; /* of each array; where the next batch begins */
};

unsigned stream_array_count(enum stream_op op)
{
    return op == STREAM_TRIAD ? 3 : op == STREAM_COPY ? 2 : 1;
}

/* Never zero, since some cores skip the storing of zeros over zeros, and small enough that the
 * triad is exact with a fused multiply-add and without. */
static double filling(unsigned array, size_t index)
{
    return (double)((index & 0xfffff) + 5 + array);
}

static double expected(enum stream_op op, size_t index)
{
    switch (op) {
    case STREAM_WRITE:
        return STREAM_SCALAR;
    case STREAM_COPY:
        return filling(1, index);
    case STREAM_TRIAD:
        return filling(1, index) + STREAM_SCALAR * filling(2, index);
    default:
        return filling(0, index);
    }
}

static int stream_attach(struct worker *w, struct error *err)
{
    const struct stream_config *config = w->job->config;
    if (arena_claim(config->arena, w->index, w, err) < 0)
        return -1;
    unsigned arrays = stream_array_count(config->op);
    size_t bytes = config->thread_bytes / arrays / STREAM_BLOCK_BYTES * STREAM_BLOCK_BYTES;
    /* At one offset in their pages, no load seems to depend on a store just before it. */
    size_t pitch =
        (bytes + ARRAY_ALIGNMENT - 1) / ARRAY_ALIGNMENT * ARRAY_ALIGNMENT / sizeof(double);
    struct arena_part *part = &config->arena->parts[w->index];
    double *base = part->region.base;
    struct streamer *streamer = w->state = alloc_isolated(1, sizeof *streamer);
    *streamer = (struct streamer){base, base + (arrays > 1 ? pitch : 0),
                                  base + (arrays > 2 ? 2 * pitch : 0), bytes};
    if (config->op == STREAM_READ && part->filled_bytes == bytes)
        return 0;

    for (unsigned array = 0; array < arrays && !interrupted(); array++)
        for (size_t i = 0; i < bytes / sizeof(double); i++)
            base[array * pitch + i] = filling(array, i);
    part->filled_bytes = config->op == STREAM_READ ? bytes : 0;
    config->loop(streamer->a, streamer->b, streamer->c, bytes, 1);
    stream_drain();
    return 0;
}

/* Many passes over small arrays, or the next stretch of large ones. Returns the bytes of each. */
static uint64_t run_batch(struct streamer *streamer, stream_loop *loop)
{
    size_t first = streamer->offset / sizeof(double), bytes = streamer->bytes - streamer->offset;
    bytes = bytes < BATCH_BYTES ? bytes : BATCH_BYTES;
    uint64_t passes = bytes == streamer->bytes ? BATCH_BYTES / bytes : 1;
    loop(streamer->a + first, streamer->b + first, streamer->c + first, bytes, passes);
    streamer->offset = (streamer->offset + bytes) % streamer->bytes;
    return bytes * passes;
}

static int stream_run(struct worker *w, struct error *err)
{
    const struct stream_config *config = w->job->config;
    do
        w->tally.bytes += run_batch(w->state, config->loop) * stream_array_count(config->op);
    while (worker_continues(w));
    stream_drain();
    w->tally.ops = w->tally.bytes / w->job->topology->line_bytes;
    return 0;
}

static void stream_verify(const struct job *job, struct result *result)
{
    const struct stream_config *config = job->config;
    for (unsigned thread = 0; thread < job->worker_count; thread++) {
        const struct streamer *streamer = job->workers[thread].state;
        size_t last = streamer->bytes / sizeof(double) - 1;
        for (size_t spot = 0; spot <= SPOT_CHECKS; spot++) {
            size_t i = last * spot / SPOT_CHECKS;
            if (streamer->a[i] != expected(config->op, i))
                result_fail(result, "element %zu of thread %u holds %g, not %g", i, thread,
                            streamer->a[i], expected(config->op, i));
        }
    }
}

static void stream_report(const struct sample *sample, struct numbers *metrics)
{
    numbers_sample(metrics, &mem_bytes_per_s, (double)sample->tally.bytes / sample->wall_ns * 1e9);
}

static int stream_finish(const struct job *job, struct result *result, struct error *err)
{
    const struct stream_config *config = job->config;
    arena_describe(config->arena, result);
    if (config->reports_totals) {
        numbers_set(&result->metrics, &bytes_moved, (double)job->total.tally.bytes);
        numbers_set(&result->metrics, &mem_time_s, job->total.wall_ns / 1e9);
        ticks_report(&result->metrics);
    }
    return 0;
}

static void stream_detach(struct worker *w)
{
    free(w->state);
}

const struct probe stream_probe = {
    .name = MEM_PROBE_NAME,
    .version = 1,
    .op_name = "line",
    .phases = (const struct phase[]){{"stream", stream_run}, {0}},
    .attach = stream_attach,
    .verify = stream_verify,
    .report = stream_report,
    .finish = stream_finish,
    .detach = stream_detach,
};
