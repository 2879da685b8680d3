/* Times a cache line's trips between two CPUs. */
#include "probes/mem/pairs.h"

#include <stdlib.h>

#include "probes/mem/metrics.h"

/* An address decides which slice of the cache, and which directory, a line's trips go through. The
 * mean over several lines is the pair's latency, not one address's luck. */
#define LINES 16
/* Moving on to the next line overlaps one hop with the last, an error of one in twice this many. */
#define TRIPS_A_LINE 128
#define SPINS_BETWEEN_CHECKS 4096

struct line {
    _Alignas(FALSE_SHARING_BYTES) atomic_uint turn; /* the index of the thread that may move */
};

static int bounce_prepare(struct job *job, struct error *err)
{
    job->state = alloc_isolated(LINES, sizeof(struct line));
    return 0;
}

static void bounce_reset(struct worker *w)
{
    struct line *lines = w->job->state;
    for (unsigned i = 0; i < LINES && w->index == 0; i++)
        atomic_store(&lines[i].turn, 0);
}

/* Compare-and-swap asks for the line once, to own it. A load and then a store would ask twice, and
 * a pause in the loop would add its own tens of nanoseconds. False when the sample is over. */
static bool pass_line(struct worker *w, struct line *line)
{
    for (unsigned spins = 1;; spins++) {
        unsigned mine = w->index;
        if (atomic_compare_exchange_strong_explicit(&line->turn, &mine, 1 - w->index,
                                                    memory_order_relaxed, memory_order_relaxed))
            return true;
        /* The other thread may have lost its CPU, or have finished. */
        if (spins % SPINS_BETWEEN_CHECKS == 0 &&
            (w->role == ROLE_LOAD || w->tally.ops < 4 ? worker_stopped(w) : !worker_continues(w)))
            return false;
    }
}

static int bounce_run(struct worker *w, struct error *err)
{
    struct line *lines = w->job->state;
    for (unsigned at = 0;; at = (at + 1) % LINES) {
        for (unsigned trip = 0; trip < TRIPS_A_LINE; trip++) {
            if (!pass_line(w, &lines[at]))
                return 0;
            w->tally.ops += 2;
        }
        if (w->role == ROLE_MEASURED && !worker_continues(w))
            return 0;
    }
}

static void bounce_report(const struct sample *sample, struct numbers *metrics)
{
    numbers_sample(metrics, &mem_latency_ns, sample->thread_ns / (double)sample->tally.ops);
}

static void bounce_release(struct job *job)
{
    free(job->state);
}

const struct probe bounce_probe = {
    .name = MEM_PROBE_NAME,
    .version = 1,
    .op_name = "hop",
    .phases = (const struct phase[]){{"bounce", bounce_run}, {0}},
    .prepare = bounce_prepare,
    .reset = bounce_reset,
    .report = bounce_report,
    .release = bounce_release,
};
