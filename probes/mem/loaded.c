/* The plan of the bandwidth-latency curve: the most that the other cores can draw, then steps up to
 * it from nothing. */
#include <math.h>
#include <stdlib.h>

#include "harness/usable.h"
#include "probes/mem/chase.h"
#include "probes/mem/plan.h"

#define SWEEP "mem/loaded"
#define STEP_PERCENT 10
#define POINTS (100.0 / STEP_PERCENT + 1)
#define LEAST_LOAD_BYTES (64 * KIB)

static char *curve_name(const struct plan *plan)
{
    const struct mem_settings *settings = plan->settings;
    char *mix = alloc_printf("/rwmix=%g", settings->write_share);
    char *name = alloc_printf("%s%s%s%s%s", SWEEP, settings->write_share > 0 ? mix : "",
                              settings->streaming_stores ? "/nt" : "", settings->isa ? "/isa=" : "",
                              settings->isa ? stream_isa_names[settings->isa] : "");
    free(mix);
    return name;
}

static int run_point(struct plan *plan, const struct load_config *config, const char *name,
                     unsigned percent, struct result **result, struct error *err)
{
    /* A survey repeats only the two ends of the curve, and gives most of its time to them. */
    bool repeated = plan->bench->round && percent % 100 == 0;
    double seconds = plan->seconds / (repeated ? 2 : plan->bench->round ? POINTS / 2 : POINTS);
    struct spec *spec = plan_add(plan, &load_probe, config, sizeof *config, seconds, name);
    if (!plan->asked->threads)
        spec->threads = plan->threads;
    spec->load_threads = plan->threads - 1;
    plan_name_size(plan, spec);
    spec_name_add(spec, "load=%u", percent);
    plan_name_memory(plan, spec);
    plan_set_size(plan, spec, plan->size_bytes, plan->size_bytes, 1);
    spec_set_axis(spec, name, "load_percent", percent);
    fields_set_count(spec->params, "load_threads", spec->load_threads);
    fields_set_real(spec->params, "rwmix", config->write_share);
    fields_set_bool(spec->params, "nt", plan->settings->streaming_stores);
    return plan_run(plan, result, err);
}

static int run_points(struct plan *plan, struct load_config config, const char *name,
                      struct error *err)
{
    struct result *full;
    config.bytes_per_s = INFINITY;
    int status = run_point(plan, &config, name, 100, &full, err);
    unsigned step = bench_repeats(plan->bench) ? 100 : STEP_PERCENT;
    for (unsigned percent = 0; percent < 100 && status == 0 && full; percent += step) {
        config.bytes_per_s = numbers_value(&full->metrics, "load_bytes_per_s") * percent / 100;
        status = run_point(plan, &config, name, percent, NULL, err);
    }
    plan_sort(plan);
    if (status < 0 || !full || interrupted())
        return status;
    const struct result *idle = plan->bench->document->results[plan->first_result];
    struct result *summary = plan_add_summary(plan, name, true, full);
    plan_copy_metric(summary, "idle_latency_ns", idle, "latency_ns", true);
    plan_copy_metric(summary, "loaded_latency_ns", full, "latency_ns", true);
    plan_copy_metric(summary, "peak_bytes_per_s", full, "bytes_per_s", true);
    return 0;
}

static int count_threads(struct plan *plan, struct error *err)
{
    struct usable usable;
    if (usable_find(plan->topology, &plan->options, &usable, err) < 0)
        return -1;
    free(usable.cpus);
    plan->threads = placement_thread_count(&plan->options, usable.cores);
    if (usable.count < 2 || plan->threads < 2)
        return error_set(err, ERR_INPUT,
                         "loaded latency needs two cores, one to measure and one to make load, "
                         "and has only one");
    return 0;
}

static int find_loops(const struct plan *plan, struct load_config *config, struct error *err)
{
    struct mem_settings cached = *plan->settings;
    cached.streaming_stores = false;
    config->write_share = plan->settings->write_share;
    if (plan->settings->streaming_stores && config->write_share == 0)
        return error_set(err, ERR_INPUT,
                         "--nt is a kind of store, and this load only reads; add --rwmix");
    if (bandwidth_find_loop(&cached, STREAM_READ, &config->read, err) < 0)
        return -1;
    return bandwidth_find_loop(plan->settings, STREAM_WRITE, &config->write, err);
}

static int run_loaded(struct plan *plan, struct error *err)
{
    struct arena chain, load;
    struct load_config config = {.arena = NULL};
    if (count_threads(plan, err) < 0 || find_loops(plan, &config, err) < 0)
        return -1;
    /* One working set for the chase, and another for the load threads to split. */
    plan_choose_size(plan, plan->threads, 2, false);
    uint64_t load_bytes = plan->size_bytes / (plan->threads - 1);
    load_bytes = load_bytes < LEAST_LOAD_BYTES ? LEAST_LOAD_BYTES : load_bytes;
    uint64_t mean_bytes =
        plan->size_bytes / plan->threads + load_bytes - load_bytes / plan->threads;
    if (plan_admit(plan, plan_request(plan, mean_bytes), plan->threads, err) < 0)
        return -1;
    if (plan->settings->check_only)
        return 0;

    arena_init(&chain, 1, plan_request(plan, plan->size_bytes));
    arena_init(&load, plan->threads - 1, plan_request(plan, load_bytes));
    config.arena = plan_kept_arrays(plan, KEPT_LOAD, &load);
    config.chase =
        plan_chase(plan, plan_kept_arena(plan, &chain), plan_shape(plan, plan->size_bytes));
    config.chase.best_slices = false; /* the best slice is the one that met the least load */
    char *name = curve_name(plan);
    int status = run_points(plan, config, name, err);
    free(name);
    arena_free(&chain);
    arena_free(&load);
    return status;
}

int mem_loaded(struct bench *bench, const struct run_options *options,
               const struct mem_settings *settings, struct error *err)
{
    return plan_execute((struct plan_kind){"loaded", 3, run_loaded}, bench, options, settings, err);
}
