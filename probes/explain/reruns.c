/* Figures that come from running a kernel again in another way: with fresh memory for the total
 * time, and scaled down to fit in cache for the estimate of memory stalls. */
#include <math.h>
#include <stdlib.h>

#include "probes/explain/metrics.h"
#include "result/quantity.h"

/* Passes in cache are short, and their median passes over any that was interrupted. */
#define PASSES_IN_CACHE 21

static const struct metric metric_total_time = {"total_time_s", "s", BETTER_LOWER};
static const struct metric metric_stall_share = {"memory_stall_share", "percent", BETTER_LOWER,
                                                 .source = SOURCE_ESTIMATED};
const struct metric metric_instruction_floor = {"instruction_floor_s", "s",
                                                .source = SOURCE_ESTIMATED};

/* On the same threads, and without the probe's last word on the result, which is discarded. */
static void spec_init_rerun(struct spec *spec, const struct spec *real, struct probe *probe,
                            const void *config, const char *suffix)
{
    struct run_options options = real->options;
    options.timeout_s = 0;
    probe->finish = NULL;
    spec_init(spec, probe, config, &options, real->name);
    spec_name_add(spec, "%s", suffix);
    spec->sampling = SAMPLE_PASS;
    spec->samples = real->samples;
    spec->seconds = spec->warmup_s = 0;
}

static bool is_whole_and_right(const struct result *result)
{
    return result && !result->partial && result_ok(result);
}

void explain_no_total_time(struct result *result, const char *reason)
{
    if (result)
        numbers_unavailable(&result->metrics, &metric_total_time, "%s", reason);
}

struct fresh_probe {
    struct probe probe;
    struct phase phases[MAX_PHASES + 1];
};

static void replace_setup(struct fresh_probe *fresh, const struct probe *real, struct phase first,
                          struct phase last)
{
    size_t count = 0;
    fresh->probe = *real;
    fresh->probe.phases = fresh->phases;
    fresh->phases[count++] = first;
    for (const struct phase *phase = real->phases; phase->name; phase++)
        if (!phase->setup)
            fresh->phases[count++] = *phase;
    fresh->phases[count] = last;
}

static void take_total_time(struct result *result, const struct result *fresh)
{
    if (!result_ok(fresh))
        result_fail(result, "with fresh memory: %s", result_failure(fresh));
    const struct number *time = numbers_find(&fresh->metrics, metric_kernel_time.name);
    for (size_t i = 0; time && result_ok(fresh) && i < time->sample_count; i++)
        number_summarise(numbers_sample(&result->metrics, &metric_total_time, time->samples[i]));
    warn_if_disturbed(result, fresh);
}

int explain_total_times(struct bench *bench, const struct spec *specs, size_t count,
                        struct phase first, struct phase last, struct error *err)
{
    struct fresh_probe *probes = alloc_zeroed(count + 1, sizeof *probes);
    struct spec *reruns = alloc_zeroed(count + 1, sizeof *reruns);
    bool runs = count > 0 && !interrupted() && bench->counter_policy != COUNTERS_SIMULATED;
    for (size_t i = 0; i < count; i++) {
        enum pages pages = specs[i].options.pages;
        if (pages == PAGES_2M || pages == PAGES_1G)
            explain_no_total_time(specs[i].result,
                                  "reserved huge pages are taken once, and not for each pass");
        runs &= is_whole_and_right(specs[i].result) && pages != PAGES_2M && pages != PAGES_1G;
        replace_setup(&probes[i], specs[i].probe, first, last);
        spec_init_rerun(&reruns[i], &specs[i], &probes[i].probe, specs[i].config, "total");
    }
    int status = runs ? runner_run(bench, reruns, count, err) : 0;
    for (size_t i = 0; i < count; i++) {
        if (reruns[i].result)
            take_total_time(specs[i].result, reruns[i].result);
        bench_discard(bench, &reruns[i]);
        spec_free(&reruns[i]);
    }
    free(reruns);
    free(probes);
    return status;
}

bool explain_needs_cached_run(const struct bench *bench, bool floors)
{
    if (interrupted() || bench->counter_policy == COUNTERS_SIMULATED)
        return false;
    return floors || (bench->counter_policy != COUNTERS_OFF &&
                      !counter_plan_sees_memory_stalls(bench->counters));
}

void warn_if_disturbed(struct result *result, const struct result *discarded)
{
    const struct warning *warning = result_disturbance(discarded);
    if (warning && !result_warning(result, warning->code))
        result_warn(result, "disturbed_estimate",
                    "the speed-up, the total time or an estimate may be wrong, because a run used "
                    "to compute it was disturbed: %s",
                    warning->message);
}

void explain_no_stall_share(struct result *result, const char *reason)
{
    if (result)
        numbers_unavailable(&result->metrics, &metric_stall_share, "%s", reason);
}

static struct quantity phase_time(const struct result *result, const struct part *phase)
{
    struct quantity time = quantity_of_number(
        result, phase ? numbers_find(&phase->metrics, metric_kernel_time.name) : NULL);
    /* The warnings of a run in cache are not those of the timed run; see warn_if_disturbed. */
    time.input_count = 0;
    time.wide = false;
    return time;
}

void explain_cached_run(struct result *result, const struct result *cached, const double scales[],
                        const char *how)
{
    if (!result_ok(cached)) {
        result_fail(result, "on %s: %s", how, result_failure(cached));
        return;
    }
    warn_if_disturbed(result, cached);
    struct quantity whole = quantity_exact(0), in_cache = quantity_exact(0);
    for (size_t i = 0; i < result->phases.count; i++) {
        struct part *phase = result->phases.items[i];
        if (fields_bool(phase->facts, "setup", false))
            continue;
        struct quantity time = phase_time(result, phase);
        struct quantity twin = phase_time(cached, parts_find(&cached->phases, phase->name));
        twin = quantity_clamped(quantity_scaled(twin, scales ? scales[i] : 1), 0, time.value);
        number_set_estimated(numbers_set(&phase->metrics, &metric_instruction_floor, twin.value),
                             "the time of this phase on %s, scaled up to the whole input", how);
        whole = quantity_sum(whole, time);
        in_cache = quantity_sum(in_cache, twin);
    }
    if (!(whole.value >= SHORTEST_COMPARABLE_S)) {
        explain_no_stall_share(result, "the run is too short to compare with another");
        return;
    }
    struct quantity stalled =
        cached == result ? quantity_exact(0)
                         : quantity_difference(quantity_exact(1), quantity_ratio(in_cache, whole));
    number_set_estimated(quantity_store(result, &result->metrics, &metric_stall_share,
                                        quantity_scaled(quantity_clamped(stalled, 0, 1), 100)),
                         "how much less time the same kernel takes, row for row, on %s", how);
}

int explain_in_cache(struct bench *bench, const struct spec *real, struct probe probe,
                     const void *config, const double scales[], const char *how, struct error *err)
{
    struct spec spec;
    spec_init_rerun(&spec, real, &probe, config, "in-cache");
    spec.options.repeat = PASSES_IN_CACHE;
    int status = runner_run(bench, &spec, 1, err);
    if (status == 0 && spec.result && !spec.result->partial)
        explain_cached_run(real->result, spec.result, scales, how);
    bench_discard(bench, &spec);
    spec_free(&spec);
    return status;
}
