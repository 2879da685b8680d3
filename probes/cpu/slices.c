#include "probes/cpu/slices.h"

#include <math.h>

#include "base/clock.h"
#include "machine/core_clock.h"

#define LEAST_READINGS 100
#define FITTING_SLICES 4
#define LEAST_OVERLAP 1.7 /* real cores reach 4 to 16, and half of that beside a busy sibling */

double timed_loop_ns(const struct timed_loop *loop, unsigned slices)
{
    double best = INFINITY;
    for (unsigned i = 0; i < slices; i++) {
        uint64_t start = clock_ns();
        loop->run(loop->rounds, loop->argument);
        double ns = (double)(clock_ns() - start) - loop->reading_ns;
        best = ns > 0 ? fmin(best, ns) : best;
    }
    return best / (double)loop->rounds;
}

struct timed_loop timed_loop_fit(loop_function *run, void *argument, double slice_ns)
{
    struct timed_loop loop = {run, argument, 1, core_clock_reading_ns()};
    slice_ns = fmax(slice_ns, LEAST_READINGS * loop.reading_ns);
    for (;; loop.rounds *= 4) {
        double round_ns = timed_loop_ns(&loop, FITTING_SLICES);
        if (isfinite(round_ns) && round_ns * (double)loop.rounds >= slice_ns / 4) {
            loop.rounds = (uint64_t)ceil(slice_ns / round_ns);
            return loop;
        }
    }
}

bool core_is_emulated(const struct core_loops *loops)
{
    struct timed_loop chain = timed_loop_fit(loops->float_chain, NULL, SLICE_NS);
    struct timed_loop spread = timed_loop_fit(loops->float_spread, NULL, SLICE_NS);
    double chain_ns = INFINITY, spread_ns = INFINITY;
    for (unsigned i = 0; i < 32; i++) {
        chain_ns = fmin(chain_ns, timed_loop_ns(&chain, 1));
        spread_ns = fmin(spread_ns, timed_loop_ns(&spread, 1));
    }
    return chain_ns < LEAST_OVERLAP * spread_ns;
}
