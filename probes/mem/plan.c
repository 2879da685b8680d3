/* The course of a memory plan: its specs, and the results that it derives from theirs. */
#include "probes/mem/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "result/merge.h"

#define SLICED_SAMPLES 64 /* eight on each copy of the chain, and an interval for their p10 */
#define LEAST_SLICED_SAMPLE_S 0.001
#define LEAST_EDGE_SAMPLES 6 /* with fewer, the range of a point says too little */

static void drop_specs(struct plan *plan)
{
    for (size_t i = 0; i < plan->spec_count; i++) {
        spec_free(&plan->specs[i]);
        free(plan->configs[i]);
    }
    plan->spec_count = 0;
}

int plan_execute(struct plan_kind kind, struct bench *bench, const struct run_options *options,
                 const struct mem_settings *settings, struct error *err)
{
    struct plan plan = {
        .bench = bench,
        .topology = &bench->topology,
        .settings = settings,
        .options = *options,
        .asked = options,
        .mode = kind.mode,
        .max_bytes = settings->max_bytes,
        .seconds = settings->seconds > 0 ? settings->seconds : kind.default_seconds,
        .threads = placement_thread_count(options, 1),
        .first_result = settings->check_only ? 0 : bench->document->result_count,
    };
    if (options->timeout_s > 0)
        plan.seconds = options->timeout_s;
    plan.options.timeout_s = 0;
    int status = kind.run(&plan, err);
    drop_specs(&plan);
    free(plan.specs);
    free(plan.configs);
    free(plan.name_suffix);
    return status;
}

struct spec *plan_add(struct plan *plan, const struct probe *probe, const void *config,
                      size_t config_bytes, double seconds, const char *name)
{
    size_t index = plan->spec_count++;
    plan->specs = alloc_resize(plan->specs, plan->spec_count, sizeof *plan->specs);
    plan->configs = alloc_resize(plan->configs, plan->spec_count, sizeof *plan->configs);
    plan->configs[index] = memcpy(alloc_zeroed(1, config_bytes), config, config_bytes);
    struct spec *spec = &plan->specs[index];
    spec_init(spec, probe, plan->configs[index], &plan->options, name);
    spec->seconds = seconds;
    spec->warmup_s = fmin(seconds / 10, 0.1);
    fields_set_text(spec->params, "mode", plan->mode);
    return spec;
}

struct spec *plan_add_chase(struct plan *plan, const struct chase_config *config, double seconds,
                            const char *name)
{
    struct spec *spec = plan_add(plan, &chase_probe, config, sizeof *config, seconds, name);
    if (config->best_slices)
        spec->samples = fmin(fmax(seconds / LEAST_SLICED_SAMPLE_S, CHASE_COPIES), SLICED_SAMPLES);
    if (config->best_slices)
        spec_move_among(spec, config->cpus);
    if (config->rewarm_s > 0)
        spec->warmup_s = 0;
    fields_set_count(spec->params, "chains", config->chains);
    if (config->shape.step)
        fields_set_count(spec->params, "stride_bytes", config->shape.step * config->shape.spacing);
    return spec;
}

void plan_name_size(const struct plan *plan, struct spec *spec)
{
    if (plan->settings->size_bytes)
        spec_name_add(spec, "size=%s", format_size_option(plan->settings->size_bytes).s);
}

void plan_name_memory(const struct plan *plan, struct spec *spec)
{
    if (plan->settings->local)
        spec_name_add(spec, "local");
    if (plan->settings->hugetlb_path)
        spec_name_add(spec, "hugetlb");
}

void plan_name_chase(const struct plan *plan, struct spec *spec)
{
    const struct mem_settings *settings = plan->settings;
    if (settings->stride_bytes)
        spec_name_add(spec, "stride=%s", format_size_option(settings->stride_bytes).s);
    if (settings->chains > 1)
        spec_name_add(spec, "chains=%u", settings->chains);
    plan_name_memory(plan, spec);
}

void plan_warn_if_cut(const struct plan *plan, struct result *result)
{
    uint64_t cache_bytes = topology_last_cache_bytes(plan->topology);
    if (plan->size_was_cut && plan->size_bytes < BEYOND_CACHE * cache_bytes)
        result_warn(result, "near_cache",
                    "there was memory for a working set of only %s, so the %s cache serves part of "
                    "it and main memory looks faster than it is",
                    format_size((double)plan->size_bytes).s, format_size((double)cache_bytes).s);
}

/* A thread keeps its CPU for milliseconds at a time, which is long enough to pass over its own part
 * of the memory again and again. */
static void warn_of_turns(const struct plan *plan, struct result *result)
{
    double running_bytes = fields_real(result->params, "running_bytes", INFINITY);
    if (running_bytes < BEYOND_CACHE * (double)chase_last_cache_bytes(plan->topology))
        result_warn(result, "turns_in_cache",
                    "the threads take turns on their CPUs, so only %s is in use at a time and this "
                    "measures a cache, not the whole size; use no more threads than CPUs",
                    format_size(running_bytes).s);
}

/* The runner does not name the places that a plan chose, but the user's limits on them count. */
static void name_asked_places(const struct plan *plan, struct spec *spec)
{
    if (spec->placed_by_plan && plan->asked->threads)
        spec_name_add(spec, "threads=%u", plan->asked->threads);
    if (spec->placed_by_plan && plan->asked->cpus)
        spec_name_add(spec, "cpus=%s", plan->asked->cpus);
}

int plan_run(struct plan *plan, struct result **last, struct error *err)
{
    int status = 0;
    if (plan->spec_count > 0 && !interrupted()) {
        size_t name_length = strlen(plan->specs[0].name);
        for (size_t i = 0; i < plan->spec_count; i++)
            name_asked_places(plan, &plan->specs[i]);
        status = runner_run(plan->bench, plan->specs, plan->spec_count, err);
        for (size_t i = 0; i < plan->spec_count; i++)
            if (plan->specs[i].result)
                warn_of_turns(plan, plan->specs[i].result);
        if (!plan->name_suffix && plan->specs[0].result) {
            plan->name_suffix = alloc_string(plan->specs[0].result->name + name_length);
            plan_warn_if_cut(plan, plan->specs[0].result);
        }
    }
    if (last)
        *last = plan->spec_count > 0 ? plan->specs[plan->spec_count - 1].result : NULL;
    drop_specs(plan);
    return status;
}

void plan_discard_last(struct plan *plan, struct result *heir)
{
    struct document *document = plan->bench->document;
    struct result *result = document_take(document, document->result_count - 1);
    result_inherit_warnings(heir, result);
    if (!result_ok(result))
        result_fail(heir, "%s", fields_text(result->check, "message", result->name));
    result_free(result);
}

static int by_axis(const void *left, const void *right)
{
    const json_t *a = (*(struct result *const *)left)->axis;
    const json_t *b = (*(struct result *const *)right)->axis;
    int order = strcmp(fields_text(a, "sweep", ""), fields_text(b, "sweep", ""));
    double difference = fields_real(a, "value", 0) - fields_real(b, "value", 0);
    return order ? order : (difference > 0) - (difference < 0);
}

void plan_sort(struct plan *plan)
{
    struct document *document = plan->bench->document;
    if (document->result_count > plan->first_result)
        qsort(document->results + plan->first_result, document->result_count - plan->first_result,
              sizeof(struct result *), by_axis);
}

/* How much of a shared cache a core gets changes from moment to moment, so beyond the private
 * caches a point's range is that of most of its samples, and not only of their median. */
static void add_curve_point(struct curve *curve, const struct result *result)
{
    const struct number *number = numbers_find(&result->metrics, "latency_ns");
    struct quantity latency = quantity_of_number(result, number);
    if (number->aggregate == AGGREGATE_MEDIAN) {
        latency.low = fmin(latency.low, stats_quantile(number->samples, number->sample_count, 0.1));
        latency.high =
            fmax(latency.high, stats_quantile(number->samples, number->sample_count, 0.9));
    }
    curve->x[curve->count] = fields_real(result->axis, "value", 0);
    curve->low[curve->count] = latency.low;
    curve->high[curve->count] = latency.high;
    curve->y[curve->count++] = latency.value;
}

/* Without `points`, it leaves out the refinements. */
static void read_curve(const struct document *document, size_t first, const char *sweep,
                       struct curve *curve, struct result **points)
{
    curve->count = 0;
    for (size_t i = first; i < document->result_count && curve->count < MAX_CURVE_POINTS; i++) {
        struct result *result = document->results[i];
        if (strcmp(fields_text(result->axis, "sweep", ""), sweep) != 0 ||
            !(numbers_value(&result->metrics, "latency_ns") > 0) ||
            (!points && result_is_refinement(result)))
            continue;
        if (points)
            points[curve->count] = result;
        add_curve_point(curve, result);
    }
}

void plan_curve(const struct plan *plan, const char *sweep, struct curve *curve,
                struct result **points)
{
    read_curve(plan->bench->document, plan->first_result, sweep, curve, points);
}

void plan_grid_curve(const struct plan *plan, const char *sweep, struct curve *curve)
{
    if (bench_repeats(plan->bench))
        read_curve(plan->bench->round->earlier, 0, sweep, curve, NULL);
    else
        read_curve(plan->bench->document, plan->first_result, sweep, curve, NULL);
}

struct quantity plan_edge(const struct curve *curve, struct result *const *points,
                          const struct plateau *plateau)
{
    struct quantity edge = quantity_between(plateau->edge, plateau->least_edge, plateau->most_edge);
    edge.has_interval =
        numbers_find(&points[plateau->middle]->metrics, "latency_ns")->sample_count >=
        LEAST_EDGE_SAMPLES;
    for (size_t i = 1; i < curve->count; i++)
        if (curve->x[i] >= edge.low && curve->x[i - 1] <= edge.high)
            quantity_add_input(&edge, points[i]);
    return edge;
}

/* What the runner would add to a name, for a plan that has run nothing. */
static char *default_suffix(const struct plan *plan)
{
    struct spec spec;
    spec_init(&spec, &chase_probe, NULL, &plan->options, "");
    char *suffix = spec_full_name(&spec);
    spec_free(&spec);
    return suffix;
}

struct result *plan_add_summary(struct plan *plan, const char *name, bool sized,
                                const struct result *like)
{
    if (!plan->name_suffix)
        plan->name_suffix = default_suffix(plan);
    sized = sized && plan->settings->size_bytes;
    char *full_name = alloc_printf("%s%s%s%s", name, sized ? "/size=" : "",
                                   sized ? format_size_option(plan->settings->size_bytes).s : "",
                                   plan->name_suffix);
    struct result *result = bench_add_derived(plan->bench, &chase_probe, full_name);
    free(full_name);
    json_object_update(result->params, like->params);
    plan_copy_metric(result, "huge_page_share", like, "huge_page_share", false);
    json_object_del(result->params, "refined");
    fields_set_text(result->params, "mode", plan->mode);
    return result;
}

void plan_copy_metric(struct result *to, const char *name, const struct result *from,
                      const char *from_name, bool main)
{
    const struct number *number = numbers_find(&from->metrics, from_name);
    if (!number)
        return;
    struct number renamed = *number;
    renamed.name = alloc_string(name);
    renamed.main = main;
    const struct number *copy = numbers_copy(&to->metrics, &renamed);
    result_inherit_warnings(to, from);
    if (main)
        result_warn_if_wide(to, copy);
    free(renamed.name);
}
