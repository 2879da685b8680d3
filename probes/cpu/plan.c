/* The plan of mb cpu: which tests run, on which CPUs, and for how long. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "probes/cpu/probes.h"
#include "probes/cpu/slices.h"
#include "result/processor.h"

#define CORE_SAMPLES 100
#define LEAST_SAMPLE_S 0.001
#define SHARING_SAMPLES 7
#define LEAST_PAIR_SAMPLE_S 0.0003 /* a few turns of load and rest */
#define ROUND_SAMPLES 3            /* in a survey, whose rounds give the interval */

const char *const cpu_test_names[] = {"add",        "multiply",      "divide", "fma",
                                      "mispredict", "store_forward", "window", "flops",
                                      "clock",      "sharing",       NULL};
const char *const cpu_cores_names[] = {"both", "one", "all", NULL};

/* The default measuring time of each result of a test. */
static const double test_seconds[TEST_COUNT] = {
    [TEST_ADD] = 0.4,        [TEST_MULTIPLY] = 0.4,      [TEST_DIVIDE] = 0.4, [TEST_FMA] = 0.4,
    [TEST_MISPREDICT] = 0.6, [TEST_STORE_FORWARD] = 0.4, [TEST_WINDOW] = 1.5, [TEST_FLOPS] = 0.25,
    [TEST_CLOCK] = 0.2,      [TEST_SHARING] = 0.3,
};

/* The makers' figures, for cores that halve the reorder buffer when both their threads run. */
static const struct {
    const char *microarchitecture;
    unsigned entries;
} documented_windows[] = {
    {"Zen", 192},
    {"Zen 2", 224},
    {"Zen 3", 256},
    {"Zen 4", 320},
    {"Zen 5", 448},
    {"Haswell", 192},
    {"Broadwell", 192},
    {"Skylake", 224},
    {"Cascade Lake", 224},
    {"Cooper Lake", 224},
    {"Ice Lake", 352},
    {"Tiger Lake", 352},
    {"Rocket Lake", 352},
    {"Sapphire Rapids", 512},
    {"Emerald Rapids", 512},
    {"Granite Rapids", 512},
};

struct plan {
    struct bench *bench;
    const struct cpu_settings *settings;
    struct run_options options; /* without the timeout and the threads */
    unsigned asked_threads, all_threads;
    struct usable usable;
    struct core_config core;
    struct vector_loop vectors[MOST_VECTOR_LOOPS];
    unsigned vector_count;
    double time_scale; /* the measuring time, as a multiple of the default */
};

static bool wants(const struct plan *plan, enum cpu_test test)
{
    return !plan->settings->tests || plan->settings->tests & 1U << test;
}

static bool wants_cores(const struct plan *plan, enum cpu_cores cores)
{
    return plan->settings->cores == CORES_BOTH || plan->settings->cores == cores;
}

static int choose_vectors(struct plan *plan, struct error *err)
{
    const char *isa = plan->settings->isa;
    unsigned count = plan->vector_count = vector_loops_find(plan->vectors);
    for (unsigned i = 0; isa && i < count; i++)
        if (!strcmp(isa, plan->vectors[i].isa) ||
            (i + 1 == count && !strcmp(isa, ISA_WIDEST_NAME))) {
            plan->vectors[0] = plan->vectors[i];
            plan->vector_count = 1;
            return 0;
        }
    return !isa ? 0
                : error_set(err, ERR_INPUT,
                            "this CPU cannot run --isa %s; its widest vectors are %s", isa,
                            plan->vectors[count - 1].isa);
}

static int refuse_options(const struct plan *plan, const struct run_options *options,
                          struct error *err)
{
    const char *for_load = options->threads        ? "--threads"
                           : plan->settings->isa   ? "--isa"
                           : plan->settings->cores ? "--cores"
                                                   : NULL;
    if (for_load && !wants(plan, TEST_FLOPS) && !wants(plan, TEST_CLOCK))
        return error_set(err, ERR_INPUT, "%s is for the tests flops and clock", for_load);
    if (options->threads && !wants_cores(plan, CORES_ALL))
        return error_set(err, ERR_INPUT, "--threads contradicts --cores one");
    if (options->affinity)
        return error_set(err, ERR_INPUT,
                         "the tests place their own threads; drop --affinity, or narrow their "
                         "choice with --cpus");
    if (options->pages != PAGES_AUTO)
        return error_set(err, ERR_INPUT,
                         "the tests use almost no memory, so --pages has no effect");
    return 0;
}

/* On success, the caller frees plan->usable.cpus. */
static int set_up(struct plan *plan, const struct topology *topology,
                  const struct run_options *options, struct error *err)
{
    if (!core_loops_find(&plan->core.loops))
        return error_set(err, ERR_MACHINE, "the CPU tests exist only for x86-64 and aarch64");
    if (refuse_options(plan, options, err) < 0 || choose_vectors(plan, err) < 0 ||
        usable_find(topology, options, &plan->usable, err) < 0)
        return -1;
    plan->asked_threads = options->threads;
    plan->all_threads = options->threads ? options->threads : plan->usable.cores;
    plan->options = *options;
    plan->options.threads = 0;
    plan->options.timeout_s = 0;
    plan->core.cpus = usable_peers(topology, &plan->options);
    return 0;
}

int cpu_check(const struct topology *topology, const struct run_options *options,
              const struct cpu_settings *settings, struct error *err)
{
    struct plan plan = {.settings = settings};
    int status = set_up(&plan, topology, options, err);
    free(plan.usable.cpus);
    return status;
}

static double default_seconds(const struct plan *plan)
{
    unsigned places = plan->settings->cores == CORES_BOTH ? 2 : 1;
    double seconds = 0;
    for (enum cpu_test test = 0; test < TEST_COUNT; test++) {
        unsigned results = test == TEST_FLOPS   ? places * plan->vector_count
                           : test == TEST_CLOCK ? places * 2
                                                : 1;
        seconds += wants(plan, test) ? results * test_seconds[test] : 0;
    }
    return seconds;
}

static void init_spec(const struct plan *plan, struct spec *spec, enum cpu_test test,
                      const struct probe *probe, const void *config)
{
    spec_init(spec, probe, config, &plan->options, CPU_PROBE_NAME);
    spec_name_add(spec, "%s", cpu_test_names[test]);
    fields_set_text(spec->params, "test", cpu_test_names[test]);
    spec->seconds = test_seconds[test] * plan->time_scale;
}

static void note_documented_window(const struct plan *plan, struct spec *spec)
{
    const char *name =
        processor_microarchitecture(json_object_get(plan->bench->document->machine, "cpu"));
    for (size_t i = 0; name && i < COUNT_OF(documented_windows); i++)
        if (!strcmp(name, documented_windows[i].microarchitecture))
            fields_set_count(spec->params, "documented_entries", documented_windows[i].entries);
}

/* The tests of one core take their samples in turn. That spreads each over seconds and over several
 * cores, so that some samples are likely to find the core's other hardware thread idle. */
static int run_core_tests(const struct plan *plan, struct error *err)
{
    struct spec specs[TEST_COUNT];
    struct core_config configs[TEST_COUNT];
    size_t count = 0;
    for (enum cpu_test test = 0; test <= TEST_WINDOW; test++) {
        if (!wants(plan, test))
            continue;
        struct spec *spec = &specs[count];
        configs[count] = plan->core;
        configs[count].test = test;
        init_spec(plan, spec, test, test == TEST_WINDOW ? &window_probe : &cost_probe,
                  &configs[count]);
        spec->samples = (unsigned)fmin(ceil(spec->seconds / LEAST_SAMPLE_S), CORE_SAMPLES);
        spec_move_among(spec, plan->core.cpus);
        if (test == TEST_WINDOW)
            note_documented_window(plan, spec);
        if (test == TEST_FMA && !plan->core.loops.fma_chain) {
            bench_add_skipped(plan->bench, spec, &cpu_latency_cycles,
                              "this CPU has no FMA instructions");
            spec_free(spec);
        } else {
            count++;
        }
    }
    int status = count ? runner_run(plan->bench, specs, count, err) : 0;
    for (size_t i = 0; i < count; i++)
        spec_free(&specs[i]);
    return status;
}

/* `vector` is NULL for the light load. Each load runs alone, after a warm-up, because the clock
 * takes milliseconds to follow a change of load. */
static int run_load(const struct plan *plan, enum cpu_test test, const struct vector_loop *vector,
                    enum cpu_cores cores, struct error *err)
{
    struct cpu_load_config config = {vector ? vector->run : plan->core.loops.add_chain,
                                     vector && test == TEST_FLOPS ? vector->flops * LOOP_OPS : 0};
    if (!wants_cores(plan, cores) || interrupted())
        return 0;
    struct spec spec;
    init_spec(plan, &spec, test, &cpu_load_probe, &config);
    spec.warmup_s = fmax(spec.seconds / 10, 3 * LEAST_SAMPLE_S);
    spec.samples = plan->bench->round ? ROUND_SAMPLES : spec.samples;
    fields_set_text(spec.params, "load", vector ? "vector" : "light");
    fields_set_text(spec.params, "cores", cpu_cores_names[cores]);
    if (test == TEST_CLOCK)
        spec_name_add(&spec, vector ? "vector" : "light");
    if (vector) {
        fields_set_text(spec.params, "isa", vector->isa);
        fields_set_count(spec.params, "vector_bits", vector->bits);
        spec_name_add(&spec, "isa=%s", vector->isa);
    }
    if (cores == CORES_ALL) {
        spec.threads = plan->all_threads;
        spec_name_add(&spec, "cores=all");
        if (plan->asked_threads)
            spec_name_add(&spec, "threads=%u", plan->asked_threads);
    }
    int status = 0;
    if (cores == CORES_ALL && spec.threads == 1 && plan->settings->cores == CORES_BOTH)
        bench_add_skipped(plan->bench, &spec, test == TEST_FLOPS ? &cpu_flops_per_s : &cpu_core_ghz,
                          "there is only one core to run on");
    else
        status = runner_run(plan->bench, &spec, 1, err);
    spec_free(&spec);
    return status;
}

static int run_loads(const struct plan *plan, enum cpu_cores cores, struct error *err)
{
    const struct vector_loop *widest = &plan->vectors[plan->vector_count - 1];
    if (wants(plan, TEST_CLOCK) && (run_load(plan, TEST_CLOCK, NULL, cores, err) < 0 ||
                                    run_load(plan, TEST_CLOCK, widest, cores, err) < 0))
        return -1;
    for (unsigned i = 0; wants(plan, TEST_FLOPS) && i < plan->vector_count; i++)
        if (run_load(plan, TEST_FLOPS, &plan->vectors[i], cores, err) < 0)
            return -1;
    return 0;
}

static void init_sharing_spec(const struct plan *plan, struct spec *spec)
{
    init_spec(plan, spec, TEST_SHARING, &sharing_probe, &plan->core);
    spec->placed_by_plan = true;
    if (plan->options.cpus)
        spec_name_add(spec, "cpus=%s", plan->options.cpus);
    spec->options.cpus = NULL;
}

/* Measures one of several pairs. Keeps its result or the earlier one in `worst`, whichever shows
 * the larger slowdown. */
static int run_pair(const struct plan *plan, const struct cpu_place *other, unsigned pairs,
                    struct spec *worst, struct error *err)
{
    const struct cpu_place *first = &plan->usable.cpus[0];
    struct label affinity = label_printf("0:c%u+1:c%u", first->id, other->id);
    struct spec spec;
    init_sharing_spec(plan, &spec);
    spec.options.affinity = affinity.s;
    spec.threads = 2;
    spec.load_threads = 1;
    spec.samples = plan->bench->round ? ROUND_SAMPLES : SHARING_SAMPLES;
    spec.seconds = fmax(spec.seconds / pairs, spec.samples * LEAST_PAIR_SAMPLE_S);
    fields_set_count(spec.params, "cpu", first->id);
    fields_set_count(spec.params, "other_cpu", other->id);
    fields_set_bool(spec.params, "listed_as_one_core", first->core == other->core);
    int status = runner_run(plan->bench, &spec, 1, err);
    double slowdown = spec.result ? numbers_value(&spec.result->metrics, cpu_slowdown.name) : NAN;
    if (!worst->result ||
        slowdown > fmax(numbers_value(&worst->result->metrics, cpu_slowdown.name), 0)) {
        bench_discard(plan->bench, worst);
        worst->result = spec.result;
    } else {
        bench_discard(plan->bench, &spec);
    }
    spec_free(&spec);
    return status;
}

/* The CPU that slowed the first one most in a survey's first round, or NULL. Later rounds keep to
 * it: the worst of many pairs, chosen anew in each round, would pass noise off as a slowdown. */
static const struct cpu_place *earlier_worst(const struct plan *plan)
{
    if (!bench_repeats(plan->bench))
        return NULL;
    const struct document *earlier = plan->bench->round->earlier;
    const struct result *result =
        cpu_find((struct result_run){earlier, earlier->results, earlier->result_count},
                 TEST_SHARING, NULL, NULL);
    uint64_t id = result ? fields_count(result->params, "other_cpu", UINT64_MAX) : UINT64_MAX;
    return id == UINT64_MAX ? NULL : topology_cpu(&plan->bench->topology, (unsigned)id);
}

/* The first CPU meets each of the others. Where threads are slow to start, it stops early. */
static int run_sharing(const struct plan *plan, struct error *err)
{
    struct spec worst;
    init_sharing_spec(plan, &worst);
    if (plan->usable.count < 2)
        bench_add_skipped(plan->bench, &worst, &cpu_slowdown,
                          "it needs two CPUs, and there is only one");
    uint64_t deadline = clock_ns() + (uint64_t)((2 * worst.seconds + 1) * 1e9);
    const struct cpu_place *chosen = earlier_worst(plan);
    const struct cpu_place *others = chosen ? chosen : plan->usable.cpus + 1;
    unsigned count = chosen ? 1 : plan->usable.count - 1, pairs = 0;
    int status = 0;
    while (pairs < count && status == 0 && !interrupted() && clock_ns() < deadline)
        status = run_pair(plan, &others[pairs++], count, &worst, err);
    if (worst.result)
        fields_set_count(worst.result->params, "pairs_measured", pairs);
    spec_free(&worst);
    return status;
}

static void mark_as_emulated(struct result *result)
{
    for (size_t i = 0; i < result->metrics.count; i++) {
        struct number *number = result->metrics.items[i];
        number_set_estimated(number, "timed in an emulator");
        if (number_available(number))
            number->source = SOURCE_SIMULATED;
    }
    result_warn(result, "emulated",
                "this CPU does not overlap independent instructions, so it is an emulator; the "
                "figures say nothing about any real core");
}

int cpu_run(struct bench *bench, const struct run_options *options,
            const struct cpu_settings *settings, struct error *err)
{
    struct plan plan = {bench, settings};
    if (set_up(&plan, &bench->topology, options, err) < 0)
        return -1;
    plan.core.round = bench->round;
    plan.time_scale = options->timeout_s > 0 ? options->timeout_s / default_seconds(&plan) : 1;
    size_t first = bench->document->result_count;
    bool failed = run_core_tests(&plan, err) < 0 || run_loads(&plan, CORES_ONE, err) < 0 ||
                  run_loads(&plan, CORES_ALL, err) < 0 ||
                  (wants(&plan, TEST_SHARING) && run_sharing(&plan, err) < 0);
    if (core_is_emulated(&plan.core.loops))
        for (size_t i = first; i < bench->document->result_count; i++)
            mark_as_emulated(bench->document->results[i]);
    free(plan.usable.cpus);
    return failed ? -1 : 0;
}

const struct result *cpu_find(struct result_run results, enum cpu_test test, const char *cores,
                              const char *load)
{
    const struct result *found = NULL;
    for (size_t i = 0; i < results.count; i++) {
        const json_t *params = results.results[i]->params;
        if (fields_have(params, "test", cpu_test_names[test]) &&
            (!cores || fields_have(params, "cores", cores)) &&
            (!load || fields_have(params, "load", load)))
            found = results.results[i];
    }
    return found;
}
