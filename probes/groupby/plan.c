/* The plan of mb groupby: gets the rows, and runs the kernels on them at each point of the sweep.
 */
#include "probes/groupby/groupby.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "data/table_writer.h"
#include "harness/usable.h"
#include "machine/limits.h"
#include "probes/groupby/source.h"

/* A sweep runs every kernel a dozen times over, so it starts from fewer rows. */
#define SWEEP_ROWS UINT64_C(20000000)
#define MOST_POINTS 40
#define FEWEST_SWEPT_PARTITIONS 16

const char *const groupby_sweep_names[] = {"groups", "partitions", "threads", NULL};

/* The settings and options at one point. Outside a sweep there is one point. */
struct point {
    struct groupby_settings settings;
    struct run_options options;
    uint64_t value; /* of what is swept */
};

static bool sweeps(const struct groupby_settings *settings, enum groupby_sweep sweep)
{
    return settings->sweeps && settings->sweep == sweep;
}

/* Fills in the defaults. */
static struct point resolved(const struct groupby_settings *given,
                             const struct run_options *options)
{
    struct point point = {*given, *options};
    struct groupby_settings *s = &point.settings;
    if (!memchr(s->kernels, true, sizeof s->kernels)) {
        s->kernels[GROUPBY_RADIX] = s->kernels[GROUPBY_TUNED] = true;
        s->kernels[GROUPBY_NAIVE] = s->kernels[GROUPBY_PREFETCH] =
            !sweeps(s, GROUPBY_SWEEP_PARTITIONS);
    }
    uint64_t usual_rows = s->query    ? GROUPBY_QUERY_ROWS
                          : s->sweeps ? SWEEP_ROWS
                                      : GROUPBY_DEFAULT_ROWS;
    if (!s->rows_given)
        s->shape.rows = larger(usual_rows, s->shape.groups);
    if (s->shape.groups == 0 && !s->query)
        s->shape.groups = source_usual_groups(s->shape.rows);
    s->shape.seed = options->seed;
    s->input.pages = options->pages;
    return point;
}

/* Steps by a factor from `first`, and ends at `last` itself. */
static size_t steps(uint64_t first, uint64_t last, uint64_t factor, uint64_t values[MOST_POINTS])
{
    size_t count = 0;
    for (uint64_t value = first; value < last; value *= factor)
        values[count++] = value;
    values[count] = last;
    return count + 1;
}

static size_t sweep_values(const struct point *base, const struct topology *topology,
                           uint64_t values[MOST_POINTS])
{
    if (sweeps(&base->settings, GROUPBY_SWEEP_GROUPS))
        return steps(16,
                     smaller(base->settings.shape.rows,
                             base->settings.query ? BENCHMARK_MOST_GROUPS : UINT64_MAX),
                     4, values);
    if (sweeps(&base->settings, GROUPBY_SWEEP_PARTITIONS))
        return steps(FEWEST_SWEPT_PARTITIONS, GROUPBY_MOST_PARTITIONS, 2, values);
    unsigned most;
    struct error checked; /* by groupby_check */
    if (sweeps(&base->settings, GROUPBY_SWEEP_THREADS) &&
        usable_sweep_limit(topology, &base->options, &most, &checked) == 0)
        return steps(1, most, 2, values);
    return steps(0, 0, 0, values);
}

static struct point point_at(const struct point *base, uint64_t value)
{
    struct point point = *base;
    point.value = value;
    if (sweeps(&base->settings, GROUPBY_SWEEP_GROUPS))
        point.settings.shape.groups = value;
    if (sweeps(&base->settings, GROUPBY_SWEEP_PARTITIONS))
        point.settings.partitions = value;
    if (sweeps(&base->settings, GROUPBY_SWEEP_THREADS))
        point.options.threads = (unsigned)value;
    return point;
}

static int check_memory(const struct point *point, uint64_t rows, uint64_t bytes, struct error *err)
{
    char what[96];
    snprintf(what, sizeof what, "grouping %s rows", format_grouped(rows).s);
    const char *fix = point->settings.input.path
                          ? "use a part of the file, or --tuned alone, which needs least"
                          : "lower --rows or --groups";
    if (limits_check_memory(bytes, what, fix, err) < 0)
        return -1;
    return region_check((struct region_request){bytes, point->options.pages}, 1, err);
}

/* `loaded` is a file that is already in memory, or NULL for rows that are still to be made. */
static int check_points(const struct point *base, const struct topology *topology,
                        const struct group_source *loaded, struct error *err)
{
    uint64_t values[MOST_POINTS], most = 0;
    for (size_t i = 0, count = sweep_values(base, topology, values); i < count; i++) {
        struct point point = point_at(base, values[i]);
        uint64_t bytes;
        if (loaded)
            bytes = source_workspace_bytes(loaded, &point.settings, &point.options, topology);
        else if (source_estimate(&point.settings, &point.options, topology, &bytes, err) < 0)
            return -1;
        most = larger(most, bytes);
    }
    return check_memory(base, loaded ? loaded->summary.rows : base->settings.shape.rows, most, err);
}

int groupby_check(const struct bench *bench, const struct run_options *options,
                  const struct groupby_settings *settings, struct error *err)
{
    struct point base = resolved(settings, options);
    struct placement placement;
    unsigned threads = placement_thread_count(options, 1);
    if (sweeps(settings, GROUPBY_SWEEP_THREADS) &&
        usable_sweep_limit(&bench->topology, options, &threads, err) < 0)
        return -1;
    if (placement_plan(&bench->topology, options, threads, &placement, err) < 0)
        return -1;
    placement_free(&placement);
    const char *path = settings->input.path;
    if (path && strcmp(path, "-") != 0 && access(path, R_OK) < 0)
        return error_errno(err, ERR_INPUT, "cannot open %s", path);
    if (settings->emit_path &&
        (settings->query ? table_check_save : file_check_writable)(settings->emit_path, err) < 0)
        return -1;
    return path ? 0 : check_points(&base, &bench->topology, NULL, err);
}

static void label_specs(struct kernel_set *set, const struct point *point,
                        const struct group_source *source)
{
    const struct groupby_settings *settings = &point->settings;
    for (size_t i = 0; i < set->count; i++) {
        struct spec *spec = &set->specs[i];
        char *curve = alloc_string(spec->name);
        if (settings->sweeps)
            spec_set_axis(spec, curve, groupby_sweep_names[settings->sweep], (double)point->value);
        free(curve);
        source_label(source, settings, spec);
        const struct kernel_config *config = &set->configs[i];
        bool unusual =
            config->partitions && config->partitions != config->kernel->default_partitions;
        /* In a sweep the kernels without partitions need a name for each point too. */
        if (unusual || sweeps(settings, GROUPBY_SWEEP_PARTITIONS))
            spec_name_add(spec, "partitions=%llu", (unsigned long long)settings->partitions);
        if (config->portable)
            spec_name_add(spec, "portable");
    }
}

static int hand_over_answer(struct kernel_set *set, struct bench *bench,
                            const struct group_source *source, struct error *err)
{
    const struct groupby_settings *settings = &set->settings;
    uint64_t count = source->summary.groups;
    uint64_t wanted = settings->take_groups ? count : smaller(settings->top, count);
    if (!settings->top && !settings->take_groups)
        return 0;
    struct ranking ranking;
    int status = 0;
    bench_progress(bench, "ranking the groups", NAN);
    if (settings->query)
        status =
            ranking_of_query(&ranking, &source->query, set->workspace.query_answer, wanted, err);
    else
        ranking_of_keys(&ranking, &source->column, set->workspace.answer.groups, count, wanted);
    for (size_t i = 0; i < set->count && settings->top && status == 0; i++)
        ranking_list(&ranking, settings->top, set->specs[i].result);
    if (settings->take_groups && status == 0) {
        bench_progress(bench, "writing the groups", NAN);
        status = settings->take_groups(settings->context, &ranking, err);
    }
    ranking_free(&ranking);
    return status;
}

static bool all_finished_right(const struct kernel_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (!set->specs[i].result || !result_ok(set->specs[i].result))
            return false;
    return set->workspace.answer_checked && !interrupted();
}

static int follow_up(struct kernel_set *set, struct bench *bench, const struct group_source *source,
                     struct error *err)
{
    bool explain = set->settings.explain;
    if (hand_over_answer(set, bench, source, err) < 0)
        return -1;
    if (explain_needs_cached_run(bench, explain) && !bench_repeats(bench) &&
        kernel_set_run_cached(set, bench, err) < 0)
        return -1;
    kernel_set_release_memory(set);
    return explain ? explain_floors(bench, set->specs, set->count, err) : 0;
}

static int run_point(struct bench *bench, const struct point *point,
                     const struct group_source *source, struct error *err)
{
    struct kernel_set set;
    source_init_kernels(source, &set, &point->settings, &point->options);
    label_specs(&set, point, source);
    /* What a query needs is known exactly only once its rows exist. */
    int status = point->settings.query ? check_memory(point, source->summary.rows,
                                                      kernel_set_bytes(&set, &bench->topology), err)
                                       : 0;
    if (status == 0)
        status = kernel_set_run(&set, bench, err);
    for (size_t i = 0; i < set.count; i++)
        if (source_note(source) && set.specs[i].result)
            result_warn(set.specs[i].result, "input_guess", "%s", source_note(source));
    if (status == 0 && !point->settings.sweeps && all_finished_right(&set))
        status = follow_up(&set, bench, source, err);
    kernel_set_free(&set);
    return status;
}

int groupby_plan(struct bench *bench, const struct run_options *options,
                 const struct groupby_settings *settings, struct error *err)
{
    struct point base = resolved(settings, options);
    struct group_source source = {0};
    int status = groupby_check(bench, options, settings, err);
    if (status == 0 && settings->input.path)
        status = source_fill(&source, bench, &base.settings, err);
    if (status == 0 && settings->input.path)
        status = check_points(&base, &bench->topology, &source, err);
    uint64_t values[MOST_POINTS];
    size_t count = sweep_values(&base, &bench->topology, values);
    for (size_t i = 0; i < count && status == 0 && !interrupted(); i++) {
        struct point point = point_at(&base, values[i]);
        if (!settings->input.path && (i == 0 || sweeps(settings, GROUPBY_SWEEP_GROUPS)))
            status = source_fill(&source, bench, &point.settings, err);
        if (status == 0 && !interrupted())
            status = run_point(bench, &point, &source, err);
    }
    source_free(&source);
    return interrupted() ? 0 : status;
}

uint64_t groupby_naive_against_radix_bytes(const struct topology *topology,
                                           const struct run_options *options, uint64_t rows)
{
    struct groupby_settings settings = {.kernels = {[GROUPBY_NAIVE] = true, [GROUPBY_RADIX] = true},
                                        .shape.rows = rows,
                                        .rows_given = true};
    struct point point = resolved(&settings, options);
    struct group_source source = {{rows, point.settings.shape.groups}};
    return rows * sizeof(uint64_t) +
           source_workspace_bytes(&source, &point.settings, options, topology);
}
