/* The plan of one latency: a random chase, or a strided one beside it. */
#include <math.h>

#include "probes/mem/plan.h"

#define REFERENCE_SECONDS 0.3

static const struct metric hidden = {"hidden", "percent", .source = SOURCE_DERIVED};

/* What the prefetcher hides shows only beside the same lines in an order that it cannot guess. */
static int add_random_reference(struct plan *plan, struct arena *arena, struct result *strided,
                                struct error *err)
{
    struct chase_config config =
        plan_chase(plan, arena,
                   chain_random(plan->size_bytes, plan->topology->line_bytes, plan->options.seed));
    struct result *random;
    plan_add_chase(plan, &config, fmin(plan->seconds, REFERENCE_SECONDS), "mem/rand");
    if (plan_run(plan, &random, err) < 0)
        return -1;
    if (!random)
        return 0;
    struct quantity share =
        quantity_ratio(quantity_of(strided, "latency_ns"), quantity_of(random, "latency_ns"));
    plan_copy_metric(strided, "random_latency_ns", random, "latency_ns", false);
    quantity_store(strided, &strided->metrics, &hidden,
                   quantity_scaled(quantity_difference(quantity_exact(1), share), 100));
    plan_discard_last(plan, strided);
    return 0;
}

static int run_latency(struct plan *plan, struct error *err)
{
    const struct mem_settings *settings = plan->settings;
    unsigned regions = settings->local ? plan->threads : 1;
    plan_choose_size(plan, regions, 1, settings->local);
    struct chain_shape shape = plan_shape(plan, plan->size_bytes);
    struct region_request request = plan_request(plan, plan_chase_bytes(plan, shape));
    if (plan_check_chains(plan, plan->size_bytes, err) < 0 ||
        plan_admit(plan, request, regions, err) < 0)
        return -1;
    if (settings->check_only)
        return 0;

    struct arena arena;
    arena_init(&arena, regions, request);
    struct chase_config config = plan_chase(plan, &arena, shape);
    config.reports_totals = true;
    struct spec *spec =
        plan_add_chase(plan, &config, plan->seconds, shape.step ? "mem/stride" : "mem/rand");
    plan_name_size(plan, spec);
    plan_name_chase(plan, spec);
    plan_set_size(plan, spec, plan->size_bytes, plan->size_bytes, regions);
    struct result *result;
    int status = plan_run(plan, &result, err);
    if (status == 0 && result && shape.step)
        status = add_random_reference(plan, &arena, result, err);
    arena_free(&arena);
    return status;
}

int mem_latency(struct bench *bench, const struct run_options *options,
                const struct mem_settings *settings, struct error *err)
{
    struct plan_kind kind = {settings->stride_bytes ? "stride" : "rand", 1, run_latency};
    return plan_execute(kind, bench, options, settings, err);
}
