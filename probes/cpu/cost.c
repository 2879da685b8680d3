/* The cost of instructions in core cycles. Each test has a few loops. A sample times them and the
 * core's clock in alternating slices, so that all see the same clock rate, and keeps the best slice
 * of each. */
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "machine/core_clock.h"
#include "probes/cpu/probes.h"
#include "probes/cpu/slices.h"
#include "result/quantity.h"

#define MOST_LOOPS 3
#define LEAST_SLICES 8
/* The number of mispredictions in a slice is random. In a shorter slice, the best one would be the
 * luckiest by several percent. */
#define BRANCH_SLICE_NS 50000.0
#define EVERY_OTHER_BRANCH UINT64_C(0x5555555555555555)
#define GENERATOR_MULTIPLIER UINT64_C(0xd1342543de82ef95)

#define COST(name, ...)                                                                            \
    {                                                                                              \
        name, "cycles", BETTER_LOWER, AGGREGATE_P10, SOURCE_ESTIMATED, CLOCK_METHOD, __VA_ARGS__   \
    }
const struct metric cpu_latency_cycles = COST("latency_cycles", .main = true);
static const struct metric partial_cycles = COST("partial_latency_cycles");
static const struct metric blocked_cycles = COST("blocked_latency_cycles");
static const struct metric issue_cycles = COST("issue_cycles");
static const struct metric per_cycle = {"per_cycle", "ratio", BETTER_HIGHER,
                                        .source = SOURCE_DERIVED};

struct cost_thread {
    uint64_t forwarded[2];
    struct branch_bits random_bits, regular_bits;
    struct timed_loop loops[MOST_LOOPS]; /* the last may be unused */
    double round_cycles[MOST_LOOPS];     /* of each loop, in the last sample */
};

void move_to_next_cpu(struct worker *w)
{
    const struct core_config *config = w->job->config;
    struct error ignored; /* if the move fails, this CPU is as good */
    unsigned turn = w->job->sample_index + (config->round ? config->round->index : 0);
    if (config->cpus.count > 1)
        topology_pin(w->job->topology, config->cpus.ids[turn % config->cpus.count], &ignored);
}

static int cost_attach(struct worker *w, struct error *err)
{
    const struct core_config *config = w->job->config;
    const struct core_loops *all = &config->loops;
    struct cost_thread *thread = w->state = alloc_isolated(1, sizeof *thread);
    thread->random_bits =
        (struct branch_bits){mix64(w->job->spec->options.seed), GENERATOR_MULTIPLIER, 1};
    thread->regular_bits = (struct branch_bits){EVERY_OTHER_BRANCH, 1, 0};
    const struct {
        loop_function *run;
        void *argument;
    } tests[TEST_COUNT][MOST_LOOPS] = {
        [TEST_ADD] = {{all->add_chain}, {all->add_spread}},
        [TEST_MULTIPLY] = {{all->multiply_chain}, {all->multiply_spread}},
        [TEST_DIVIDE] = {{all->divide_chain}, {all->divide_spread}},
        [TEST_FMA] = {{all->fma_chain}, {all->fma_spread}},
        [TEST_MISPREDICT] = {{all->branches, &thread->random_bits},
                             {all->branches, &thread->regular_bits}},
        [TEST_STORE_FORWARD] = {{all->forward_chain, thread->forwarded},
                                {all->blocked_forward_chain, thread->forwarded},
                                {all->partial_forward_chain, thread->forwarded}},
    };
    for (size_t i = 0; i < MOST_LOOPS && tests[config->test][i].run; i++)
        thread->loops[i] =
            timed_loop_fit(tests[config->test][i].run, tests[config->test][i].argument,
                           config->test == TEST_MISPREDICT ? BRANCH_SLICE_NS : SLICE_NS);
    return 0;
}

static int cost_run(struct worker *w, struct error *err)
{
    struct cost_thread *thread = w->state;
    double cycle_ns = INFINITY, round_ns[MOST_LOOPS] = {INFINITY, INFINITY, INFINITY};
    for (unsigned slices = 0; worker_continues(w) || slices < LEAST_SLICES; slices++) {
        cycle_ns = fmin(cycle_ns, core_clock_cycle_ns(1, thread->loops[0].reading_ns));
        for (size_t i = 0; i < MOST_LOOPS && thread->loops[i].run; i++) {
            round_ns[i] = fmin(round_ns[i], timed_loop_ns(&thread->loops[i], 1));
            w->tally.ops += thread->loops[i].rounds;
        }
    }
    for (size_t i = 0; i < MOST_LOOPS; i++)
        thread->round_cycles[i] = round_ns[i] / cycle_ns;
    return 0;
}

static void cost_report(const struct sample *sample, struct numbers *metrics)
{
    const struct core_config *config = sample->job->config;
    const struct cost_thread *thread = sample->job->workers[0].state;
    double first = thread->round_cycles[0], second = thread->round_cycles[1];
    switch (config->test) {
    case TEST_MISPREDICT: /* half of the random branches are mispredicted */
        numbers_sample(metrics, &cpu_latency_cycles, fmax(first - second, 0) * 2 / LOOP_BRANCHES);
        break;
    case TEST_STORE_FORWARD:
        numbers_sample(metrics, &cpu_latency_cycles, first / LOOP_OPS);
        numbers_sample(metrics, &partial_cycles, thread->round_cycles[2] / LOOP_OPS);
        numbers_sample(metrics, &blocked_cycles, second / LOOP_OPS);
        break;
    case TEST_DIVIDE:
        numbers_sample(metrics, &cpu_latency_cycles, first / LOOP_DIVIDES - 1);
        numbers_sample(metrics, &issue_cycles, second / LOOP_DIVIDES);
        break;
    default:
        numbers_sample(metrics, &cpu_latency_cycles, first / LOOP_OPS);
        numbers_sample(metrics, &issue_cycles, second / LOOP_OPS);
    }
}

static int cost_finish(const struct job *job, struct result *result, struct error *err)
{
    if (numbers_find(&result->metrics, issue_cycles.name))
        quantity_store(result, &result->metrics, &per_cycle,
                       quantity_ratio(quantity_exact(1), quantity_of(result, issue_cycles.name)));
    return 0;
}

static void cost_detach(struct worker *w)
{
    free(w->state);
}

const struct probe cost_probe = {
    .name = CPU_PROBE_NAME,
    .version = 1,
    .op_name = "round",
    .phases = (const struct phase[]){{"slices", cost_run}, {0}},
    .attach = cost_attach,
    .reset = move_to_next_cpu,
    .report = cost_report,
    .finish = cost_finish,
    .detach = cost_detach,
};
