/* The plan of mb groupby: gets the keys, and runs the kernels on them at each point of the sweep.
 */
#include "probes/groupby/groupby.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "harness/usable.h"
#include "machine/limits.h"
#include "probes/groupby/kernel_set.h"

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

struct keys {
    struct key_column column; /* the user's; zeroed for generated keys */
    struct region generated;
    uint64_t *keys;
    struct summary summary;
};

static uint64_t proportional_groups(uint64_t rows)
{
    uint64_t groups = (unsigned __int128)rows * GROUPBY_DEFAULT_GROUPS / GROUPBY_DEFAULT_ROWS;
    return smaller(larger(groups, 1), rows);
}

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
    if (!s->rows_given)
        s->shape.rows = larger(s->sweeps ? SWEEP_ROWS : GROUPBY_DEFAULT_ROWS, s->shape.groups);
    if (s->shape.groups == 0)
        s->shape.groups = proportional_groups(s->shape.rows);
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
        return steps(16, base->settings.shape.rows, 4, values);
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

static uint64_t workspace_bytes(const struct point *point, const struct topology *topology,
                                struct summary size)
{
    struct kernel_set set;
    kernel_set_init(&set, &point->settings, &point->options, size, NULL);
    uint64_t bytes = kernel_set_bytes(&set, topology);
    kernel_set_free(&set);
    return bytes;
}

/* `loaded` is the size of a column that is already in memory, or NULL for keys still to be made. */
static int check_points(const struct point *base, const struct topology *topology,
                        const struct summary *loaded, struct error *err)
{
    uint64_t values[MOST_POINTS], most = 0;
    for (size_t i = 0, count = sweep_values(base, topology, values); i < count; i++) {
        struct point point = point_at(base, values[i]);
        struct summary size = {point.settings.shape.rows, point.settings.shape.groups};
        most = larger(most, loaded ? workspace_bytes(&point, topology, *loaded)
                                   : workspace_bytes(&point, topology, size) +
                                         size.rows * sizeof(uint64_t));
    }
    char what[96];
    snprintf(what, sizeof what, "grouping %s rows",
             format_grouped(loaded ? loaded->rows : base->settings.shape.rows).s);
    const char *fix = loaded ? "use a part of the file, or --tuned alone, which needs least"
                             : "lower --rows or --groups";
    if (limits_check_memory(most, what, fix, err) < 0)
        return -1;
    return region_check((struct region_request){most, base->options.pages}, 1, err);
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
    if (settings->emit_path && file_check_writable(settings->emit_path, err) < 0)
        return -1;
    return path ? 0 : check_points(&base, &bench->topology, NULL, err);
}

static int load_keys(struct keys *keys, struct bench *bench, const struct point *base,
                     struct error *err)
{
    bench_progress(bench, "reading the keys", NAN);
    if (key_column_load(&keys->column, &base->settings.input, err) < 0)
        return -1;
    /* The column is ours, and its keys are overwritten only when their text is no longer needed. */
    keys->keys = (uint64_t *)keys->column.keys;
    keys->summary.rows = keys->column.rows;
    keys->summary.checksum = checksum_of_rows(keys->keys, keys->summary.rows);
    bench_progress(bench, "sorting the keys, to check the kernels against", NAN);
    if (count_groups_by_sorting(keys->keys, keys->summary.rows, &keys->summary.groups, err) < 0)
        return -1;
    return check_points(base, &bench->topology, &keys->summary, err);
}

static int generate_keys(struct keys *keys, struct bench *bench, const struct point *point,
                         struct error *err)
{
    const struct key_shape *shape = &point->settings.shape;
    struct region_request request = {larger(shape->rows, 1) * sizeof(uint64_t),
                                     point->options.pages};
    if (!keys->generated.base && region_alloc(&keys->generated, request, err) < 0)
        return -1;
    bench_progress(bench, "making the keys", NAN);
    keys->keys = keys->generated.base;
    keys_generate(shape, keys->keys);
    keys->summary =
        (struct summary){shape->rows, shape->groups, checksum_of_rows(keys->keys, shape->rows)};
    const char *path = point->settings.emit_path;
    return path ? keys_save(path, keys->keys, shape->rows, err) : 0;
}

static void label_generated(struct spec *spec, const struct groupby_settings *settings)
{
    const struct key_shape *shape = &settings->shape;
    if (shape->rows != GROUPBY_DEFAULT_ROWS)
        spec_name_add(spec, "rows=%s", format_count_option(shape->rows).s);
    if (shape->groups != proportional_groups(shape->rows))
        spec_name_add(spec, "groups=%s", format_count_option(shape->groups).s);
    const char *name = key_distribution_names[shape->distribution];
    fields_set_text(spec->params, "dist", name);
    if (shape->distribution == DISTRIBUTION_ZIPF) {
        fields_set_real(spec->params, "zipf_exponent", shape->exponent);
        spec_name_add(spec, "dist=%s:%.10g", name, shape->exponent);
    } else if (shape->distribution != DISTRIBUTION_UNIFORM) {
        spec_name_add(spec, "dist=%s", name);
    }
}

/* The name leaves out the file's folder, so that the same file compares across machines. */
static void label_loaded(struct spec *spec, const struct key_request *input,
                         const struct key_column *column)
{
    const char *slash = strrchr(input->path, '/');
    const char *name = column->name ? column->name : input->column;
    spec_name_add(spec, "input=%s", slash ? slash + 1 : input->path);
    fields_set_text(spec->params, "input", input->path);
    fields_set_text(spec->params, "key_type", column->kind == KEYS_TEXT ? "text" : "integer");
    if (name) {
        spec_name_add(spec, "column=%s", name);
        fields_set_text(spec->params, "column", name);
    }
}

static void label_specs(struct kernel_set *set, const struct point *point, const struct keys *keys)
{
    const struct groupby_settings *settings = &point->settings;
    for (size_t i = 0; i < set->count; i++) {
        struct spec *spec = &set->specs[i];
        char *curve = alloc_string(spec->name);
        if (settings->sweeps)
            spec_set_axis(spec, curve, groupby_sweep_names[settings->sweep], (double)point->value);
        free(curve);
        if (settings->input.path)
            label_loaded(spec, &settings->input, &keys->column);
        else
            label_generated(spec, settings);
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

static void list_top(struct kernel_set *set, const struct key_column *column, uint64_t count)
{
    json_t *top = json_array();
    for (uint64_t i = 0; i < count; i++) {
        struct group group = set->workspace.answer.groups[i];
        char digits[KEY_DIGITS_SIZE];
        json_t *entry = json_object();
        fields_set_text(entry, "key", key_column_text(column, group.key, digits));
        if (key_column_is_null(column, group.key))
            json_object_set_new(entry, "null", json_true());
        fields_set_count(entry, "count", group.count);
        json_array_append_new(top, entry);
    }
    for (size_t i = 0; i < set->count; i++)
        json_object_set(set->specs[i].result->extra, "top", top);
    json_decref(top);
}

static int hand_over_answer(struct kernel_set *set, struct bench *bench,
                            const struct key_column *column, struct error *err)
{
    const struct groupby_settings *settings = &set->settings;
    struct group *groups = set->workspace.answer.groups;
    uint64_t count = set->expected.groups, top = smaller(settings->top, count);
    bench_progress(bench, "ranking the groups", NAN);
    groups_rank(groups, count, settings->take_groups ? count : top);
    if (settings->top)
        list_top(set, column, top);
    if (!settings->take_groups)
        return 0;
    bench_progress(bench, "writing the groups", NAN);
    return settings->take_groups(settings->context, column, groups, count, err);
}

static bool all_finished_right(const struct kernel_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (!set->specs[i].result || !result_ok(set->specs[i].result))
            return false;
    return set->workspace.answer_checked && !interrupted();
}

static int follow_up(struct kernel_set *set, struct bench *bench, const struct keys *keys,
                     struct error *err)
{
    bool explain = set->settings.explain;
    if (hand_over_answer(set, bench, &keys->column, err) < 0)
        return -1;
    if (explain_needs_cached_run(bench, explain) && !bench_repeats(bench) &&
        kernel_set_run_cached(set, bench, err) < 0)
        return -1;
    kernel_set_release_memory(set);
    return explain ? explain_floors(bench, set->specs, set->count, err) : 0;
}

static int run_point(struct bench *bench, const struct point *point, const struct keys *keys,
                     struct error *err)
{
    struct kernel_set set;
    kernel_set_init(&set, &point->settings, &point->options, keys->summary, keys->keys);
    label_specs(&set, point, keys);
    int status = kernel_set_run(&set, bench, err);
    for (size_t i = 0; i < set.count; i++)
        if (keys->column.note && set.specs[i].result)
            result_warn(set.specs[i].result, "input_guess", "%s", keys->column.note);
    if (status == 0 && !point->settings.sweeps && all_finished_right(&set))
        status = follow_up(&set, bench, keys, err);
    kernel_set_free(&set);
    return status;
}

int groupby_plan(struct bench *bench, const struct run_options *options,
                 const struct groupby_settings *settings, struct error *err)
{
    struct point base = resolved(settings, options);
    struct keys keys = {0};
    int status = groupby_check(bench, options, settings, err);
    if (status == 0 && settings->input.path)
        status = load_keys(&keys, bench, &base, err);
    uint64_t values[MOST_POINTS];
    size_t count = sweep_values(&base, &bench->topology, values);
    for (size_t i = 0; i < count && status == 0 && !interrupted(); i++) {
        struct point point = point_at(&base, values[i]);
        if (!settings->input.path && (i == 0 || sweeps(settings, GROUPBY_SWEEP_GROUPS)))
            status = generate_keys(&keys, bench, &point, err);
        if (status == 0 && !interrupted())
            status = run_point(bench, &point, &keys, err);
    }
    key_column_free(&keys.column);
    region_free(&keys.generated);
    return interrupted() ? 0 : status;
}

uint64_t groupby_naive_against_radix_bytes(const struct topology *topology,
                                           const struct run_options *options, uint64_t rows)
{
    struct groupby_settings settings = {.kernels = {[GROUPBY_NAIVE] = true, [GROUPBY_RADIX] = true},
                                        .shape.rows = rows,
                                        .rows_given = true};
    struct point point = resolved(&settings, options);
    struct summary size = {rows, point.settings.shape.groups};
    return rows * sizeof(uint64_t) + workspace_bytes(&point, topology, size);
}
