/* One thread's run of a user's benchmark. The function is called once, so that its set-up is done
 * once, but the runner wants a call for each sample. So the function runs as a coroutine on the
 * worker's thread, and between samples it waits inside MB_LOOP or mb_batch. */
#ifndef MB_PROBES_BENCH_LOOP_H
#define MB_PROBES_BENCH_LOOP_H

#include <ucontext.h>

#include "harness/probe.h"
#include "probes/bench/cases.h"

#define RECENT_RUNS 15

enum loop_outcome {
    LOOP_FINE,
    LOOP_SKIPPED,
    LOOP_FAILED
};

enum loop_state {
    LOOP_NOT_REACHED,
    LOOP_TIMING,
    LOOP_BEFORE_BATCH, /* between mb_batch and its MB_LOOP */
    LOOP_AFTER_BATCH,
    LOOP_ENDED,
};

struct mb_bench {
    _Alignas(FALSE_SHARING_BYTES) const struct bench_case *item;
    struct worker *worker;

    /* What the function has said. */
    uint64_t bytes, items;
    enum loop_outcome outcome;
    char reason[512];

    /* The last sample. Its iterations are the worker's tally. */
    uint64_t start_ns, end_ns, timed_ns, batches;
    /* The time for an iteration in its last runs. A run lasts from one reading of the clock to the
     * next. Batches are not noted here. */
    double recent_ns[RECENT_RUNS];
    uint64_t runs;

    uint64_t all_iterations;

    enum loop_state state;
    bool in_batches, must_end, returned;
    uint64_t sample_ns, run_start_ns, run_iterations;
    ucontext_t own, runner;
    void *stack;
};

/* Runs the function's set-up. These three are called on the worker's thread. */
int loop_start(struct mb_bench *b, struct error *err);
/* Runs its loop for about this long, and at least once. It leaves the counters paused. */
void loop_sample(struct mb_bench *b, uint64_t sample_ns);
/* Ends the loop, and lets the function clean up and return. */
void loop_finish(struct mb_bench *b);

#endif
