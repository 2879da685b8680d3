/* The part of mb cpu in the survey. */
#include "probes/cpu/cpu.h"
#include "probes/survey/steps.h"

static int run_core(struct survey *survey, struct error *err)
{
    return survey_command(survey, 1, err,
                          survey->full ? "cpu" : "cpu flops clock window sharing --isa widest");
}

/* On all cores, unless there is only one. */
static const struct result *on_most_cores(struct result_run results, enum cpu_test test)
{
    const struct result *all = cpu_find(results, test, "all", "vector");
    return survey_param(all, "threads") > 1 ? all : cpu_find(results, test, "one", "vector");
}

static void find_clock_drop(const struct survey *survey, const struct result *light,
                            const struct result *loaded)
{
    struct quantity drop =
        quantity_ratio(quantity_of(light, "core_ghz"), quantity_of(loaded, "core_ghz"));
    if (quantity_above(drop, NOTABLE))
        digest_add_finding(survey->document, "clock_drop", loaded, "core_ghz", drop,
                           "The clock falls from %s to %s when %s %.0f-bit vector arithmetic.",
                           survey_value(light, "core_ghz").s, survey_value(loaded, "core_ghz").s,
                           survey_param(loaded, "threads") > 1 ? "all cores do" : "the core does",
                           survey_param(loaded, "vector_bits"));
}

static void find_sharing(const struct survey *survey, const struct result *sharing,
                         const struct result *window)
{
    struct quantity slowdown = quantity_of(sharing, "slowdown");
    if (quantity_above(slowdown, SHARED_SLOWDOWN) &&
        !fields_bool(sharing->params, "listed_as_one_core", false))
        digest_add_finding(survey->document, "shared_core", sharing, "slowdown", slowdown,
                           "CPUs that are listed as separate cores share one: while one computes, "
                           "the other takes %s as long.",
                           quantity_format_ratio(slowdown).s);
    struct quantity busy = quantity_of(window, "sibling_share");
    if (quantity_above(busy, NOTABLE_SIBLING_PERCENT))
        digest_add_finding(survey->document, "busy_sibling", window, "sibling_share", busy,
                           "Other work used the cores' second hardware threads for %s of the "
                           "time. A thread then gets as little as half of its core.",
                           quantity_format_range(busy, "percent").s);
}

static void conclude_core(const struct survey *survey, struct result_run results)
{
    const struct result *light = cpu_find(results, TEST_CLOCK, "one", "light");
    const struct result *flops = on_most_cores(results, TEST_FLOPS);
    double threads = survey_param(flops, "threads");
    survey_key_number(survey, light, "core_ghz", "Core clock");
    survey_key_number(survey, flops, "flops_per_s", "Peak FLOPs, %.0f core%s", threads,
                      threads == 1 ? "" : "s");
    if (light && result_warning(light, "emulated"))
        return;
    find_clock_drop(survey, light, on_most_cores(results, TEST_CLOCK));
    find_sharing(survey, cpu_find(results, TEST_SHARING, NULL, NULL),
                 cpu_find(results, TEST_WINDOW, NULL, NULL));
}

static int compute_on_all_cores(struct survey *survey, struct error *err)
{
    return survey_command(survey, 1, err, "cpu flops --isa widest --cores all");
}

static const struct long_run_figure flops_over_time[] = {
    {"cpu", "CPU FLOPs", "flops_per_s", 1, compute_on_all_cores},
    {0},
};

const struct survey_step cpu_steps[] = {
    {"cpu", 0.8, NULL, conclude_core, TAKES_THREADS, run_core, .long_run = flops_over_time},
    {0},
};
