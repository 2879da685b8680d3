/* mb cpu: what the core's instructions cost, its peak arithmetic, and its clock. */
#include "cmd/cli/cli.h"
#include "cmd/cli/measure.h"
#include "probes/cpu/cpu.h"

enum {
    KEY_ISA = CLI_FIRST_KEY,
    KEY_CORES
};

static const char *const isa_names[] = {ISA_WIDEST_NAME, "scalar", "sse2", "avx2",
                                        "avx512",        "neon",   "sve",  NULL};

static const struct argp_option options[] = {
    {"isa", KEY_ISA, "NAME", 0,
     "The vector instructions for the tests flops and clock: widest, scalar, sse2, avx2, avx512, "
     "neon or sve"},
    {"cores", KEY_CORES, "one|all|both", 0,
     "Run flops and clock on one core, on all cores, or both ways (default: both)"},
    {0},
};

struct request {
    struct measure_options measure;
    struct cpu_settings settings;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &request->measure;
    else if (key == ARGP_KEY_ARG)
        request->settings.tests |= 1U << cli_choice("the test", arg, cpu_test_names);
    else if (key == KEY_ISA)
        request->settings.isa = isa_names[cli_choice("--isa", arg, isa_names)];
    else if (key == KEY_CORES)
        request->settings.cores = cli_choice("--cores", arg, cpu_cores_names);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static int check_plan(const struct bench *bench, void *input, struct error *err)
{
    const struct request *request = input;
    return cpu_check(&bench->topology, &request->measure.run, &request->settings, err);
}

static int run_plan(struct bench *bench, void *input, struct error *err)
{
    const struct request *request = input;
    return cpu_run(bench, &request->measure.run, &request->settings, err);
}

static int run(int argc, char **argv)
{
    struct request request = {0};
    cli_parse(&command_cpu, 0, argc, argv, &request);
    if (request.measure.counters == COUNTERS_SIMULATED)
        cli_refuse("--counters simulated does not go with tests of the real core");
    if (request.measure.output.format == FORMAT_MICBENCH)
        cli_refuse("micbench has no format for these tests; use --format text or json");
    return measure(&request.measure, (struct measure_plan){check_plan, run_plan, &request});
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "[TEST...]",
    .doc = "Measure the core: what its instructions cost in cycles, its peak FLOP/s and its clock. "
           "It needs neither root nor hardware counters."
           "\vThe tests are add, multiply, divide and fma (latency and throughput), mispredict (a "
           "mispredicted branch), store_forward (a load from a recent store), window (the reorder "
           "window), flops (peak FLOP/s), clock (under light and vector load) and sharing (do two "
           "CPUs share a core?). By default all of them run, in under 10 seconds.",
    .children = measure_children,
};

static const struct option_choices choices[] = {{"isa", isa_names}, {0}};

const struct command command_cpu = {"cpu", "instruction costs, peak FLOP/s and the core's clock",
                                    &argp, run, choices};
