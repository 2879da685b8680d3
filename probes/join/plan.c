/* The plan of mb join: get the tables, run the kernels side by side, then explain their times. */
#include "probes/join/join.h"

#include <math.h>
#include <string.h>

#include "base/input.h"
#include "machine/limits.h"
#include "probes/explain/explain.h"
#include "probes/join/device.h"
#include "probes/join/generate.h"
#include "probes/join/load.h"
#include "probes/join/probe.h"

#define FALLBACK_CACHE_BYTES (512 * KIB)
/* Passes over fewer rows are quick, so enough of them are taken for an interval. */
#define LONG_PASS_ROWS 20000000
#define LONG_SAMPLES 3
#define SHORT_SAMPLES 7

const char *const join_kernel_names[] = {"naive", "radix", "tuned", NULL};
const char *const join_inner_names[] = {"auto", "rebuild", "pinned", NULL};
const char *const join_keys_names[] = {"standard", "random", NULL};

static const struct join_routines *const kernels[] = {&naive_join, &radix_join, &tuned_join};
static const char *const index_names[] = {"hash", "buckets", "bloom", "dense"};

struct plan {
    struct bench *bench;
    const struct run_options *options;
    const struct join_settings *settings;
    unsigned threads;
    struct generator generator;
    struct query query;
    struct column_files files;
    struct join_config configs[JOIN_KERNELS + 1]; /* the CPU's kernels, then the device */
    struct spec specs[JOIN_KERNELS + 1];
    size_t count, cpu_count;
};

struct join_settings join_defaults(void)
{
    return (struct join_settings){.scale = JOIN_DEFAULT_SCALE,
                                  .pinned_threshold_bytes = JOIN_DEFAULT_PINNED_THRESHOLD,
                                  .chunk_bytes = JOIN_DEFAULT_CHUNK_BYTES};
}

static uint64_t outer_bytes(const struct generator *generator)
{
    return columns_bytes(shape_columns(&generator->shape->outer), generator->outer_rows);
}

int join_check(const struct bench *bench, const struct run_options *options,
               struct join_settings *settings, struct error *err)
{
    const char *stream = settings->stream_directory;
    if (settings->on_device && device_choose(settings->device_number, &settings->device, err) < 0)
        return -1;
    if (settings->orders_path) {
        if (input_check(settings->orders_path, err) < 0 ||
            input_check(settings->lineitem_path, err) < 0)
            return -1;
        return stream ? column_files_check(stream, 0, err) : 0;
    }
    struct generator generator;
    generator_init(&generator, settings, options->seed);
    uint64_t inner = 0, outer = outer_bytes(&generator);
    for (unsigned i = 0; i < generator.shape->inner_count; i++)
        inner += columns_bytes(INNER_COLUMNS, generator.inner_rows[i]);
    if (limits_check_memory(inner + (stream ? 0 : outer),
                            stream ? "the join's inner side" : "the join's input",
                            stream ? "use a smaller --scale, and --rows for a large outer table"
                                   : "use a smaller --scale, or --stream DIR",
                            err) < 0 ||
        (stream && column_files_check(stream, inner + outer, err) < 0))
        return -1;
    return settings->emit_directory ? emit_check(settings->emit_directory, &generator, err) : 0;
}

/* All but a generated outer table in memory, which the first kernel's threads fill. */
static int get_tables(struct plan *plan, struct error *err)
{
    const struct join_settings *settings = plan->settings;
    const char *stream = settings->stream_directory;
    enum pages pages = plan->options->pages;
    struct query *query = &plan->query;
    struct row_sink sink = column_files_sink(&plan->files);
    generator_init(&plan->generator, settings, plan->options->seed);
    if (stream && column_files_create(&plan->files, stream, plan->generator.shape, err) < 0)
        return -1;
    bench_progress(plan->bench, settings->orders_path ? "reading tables" : "making tables", NAN);
    if (settings->orders_path ? load_query(query, settings, pages, stream ? &sink : NULL, err) < 0
                              : generate_inners(&plan->generator, pages, query, err) < 0)
        return -1;
    if (settings->emit_directory &&
        emit_tables(settings->emit_directory, &plan->generator, query, err) < 0)
        return -1;
    if (!stream)
        return 0;
    bench_progress(plan->bench, "writing column files", NAN);
    if (!settings->orders_path &&
        generate_outer_into(&plan->generator, query, sink, query->expected, err) < 0)
        return -1;
    return column_files_finish(&plan->files, query, err);
}

static bool rebuilds(const struct plan *plan)
{
    const struct join_settings *settings = plan->settings;
    uint64_t bytes = 0;
    for (unsigned i = 0; i < plan->query.shape->inner_count; i++)
        bytes += plan->query.inners[i].statistics.chosen_rows * COPIED_ROW_BYTES;
    if (settings->inner == JOIN_INNER_AUTO)
        return bytes < settings->pinned_threshold_bytes;
    return settings->inner == JOIN_INNER_REBUILD;
}

static struct join_config configure(struct plan *plan, enum join_kernel which)
{
    const struct join_settings *settings = plan->settings;
    uint64_t cache_bytes = topology_cache_bytes(&plan->bench->topology, 2);
    struct join_config config =
        join_configure(&plan->query, kernels[which],
                       cache_bytes ? cache_bytes : FALLBACK_CACHE_BYTES, plan->threads);
    if (settings->portable || which == JOIN_NAIVE)
        config.matcher = &portable_matcher;
    return config;
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static void describe_tables(struct spec *spec, const struct join_settings *settings)
{
    fields_set_bool(spec->params, "star", settings->star);
    if (settings->orders_path) {
        fields_set_text(spec->params, "orders", settings->orders_path);
        fields_set_text(spec->params, "lineitem", settings->lineitem_path);
        spec_name_add(spec, "orders=%s", base_name(settings->orders_path));
        spec_name_add(spec, "lineitem=%s", base_name(settings->lineitem_path));
        return;
    }
    fields_set_real(spec->params, "scale", settings->scale);
    fields_set_text(spec->params, "keys", join_keys_names[settings->keys]);
    if (settings->star)
        spec_name_add(spec, "star");
    if (settings->scale != JOIN_DEFAULT_SCALE)
        spec_name_add(spec, "scale=%.15g", settings->scale);
    if (settings->rows)
        spec_name_add(spec, "rows=%s", format_count_option(settings->rows).s);
    if (settings->keys != JOIN_KEYS_STANDARD)
        spec_name_add(spec, "keys=%s", join_keys_names[settings->keys]);
}

static void describe_chunks(struct spec *spec, const struct join_settings *settings,
                            bool rebuilding)
{
    fields_set_text(spec->params, "inner",
                    join_inner_names[rebuilding ? JOIN_INNER_REBUILD : JOIN_INNER_PINNED]);
    fields_set_count(spec->params, "pinned_threshold_bytes", settings->pinned_threshold_bytes);
    fields_set_count(spec->params, "chunk_bytes", settings->chunk_bytes);
    if (settings->inner != JOIN_INNER_AUTO)
        spec_name_add(spec, "inner=%s", join_inner_names[settings->inner]);
    if (settings->pinned_threshold_bytes != JOIN_DEFAULT_PINNED_THRESHOLD)
        spec_name_add(spec, "pinned-threshold=%s",
                      format_size_option(settings->pinned_threshold_bytes).s);
    if (settings->chunk_bytes != JOIN_DEFAULT_CHUNK_BYTES)
        spec_name_add(spec, "chunk=%s", format_size_option(settings->chunk_bytes).s);
}

/* `kernel` is the name that follows join/ in the result's. */
static struct spec *add_spec(struct plan *plan, const char *kernel, struct join_config given,
                             const struct run_options *options)
{
    const struct join_settings *settings = plan->settings;
    struct join_config *config = &plan->configs[plan->count];
    bool in_chunks = settings->stream_directory || given.device;
    *config = given;
    config->shows_answer = plan->count == 0;
    config->files = settings->stream_directory ? &plan->files : NULL;
    config->chunk_bytes = settings->chunk_bytes;
    config->rebuilds = in_chunks && rebuilds(plan);

    struct spec *spec = &plan->specs[plan->count++];
    spec_init(spec, config->device ? device_probe_for(config) : join_probe_for(config), config,
              options, "join");
    spec->sampling = SAMPLE_PASS;
    spec->samples = plan->query.outer_rows < LONG_PASS_ROWS ? SHORT_SAMPLES : LONG_SAMPLES;
    spec->seconds = 0;
    spec_name_add(spec, "%s", kernel);
    fields_set_text(spec->params, "kernel", kernel);
    describe_tables(spec, settings);
    fields_set_bool(spec->params, "stream", config->files != NULL);
    if (config->files) {
        fields_set_text(spec->params, "directory", settings->stream_directory);
        spec_name_add(spec, "stream");
    }
    if (in_chunks)
        describe_chunks(spec, settings, config->rebuilds);
    fields_set_count(spec->params, "rows", plan->query.outer_rows);
    fields_set_text(spec->params, "index", index_names[config->indexes[0].kind]);
    fields_set_count(spec->params, "index_bytes", config->indexes[0].bytes);
    return spec;
}

static void add_cpu_kernel(struct plan *plan, enum join_kernel which)
{
    struct join_config config = configure(plan, which);
    struct spec *spec = add_spec(plan, join_kernel_names[which], config, plan->options);
    plan->cpu_count++;
    if (plan->settings->portable)
        spec_name_add(spec, "portable");
    fields_set_text(spec->params, "vectors", config.matcher->name);
    if (config.kernel->partitions)
        fields_set_count(spec->params, "partitions",
                         config.partitions.count + !config.partitions.count);
}

static int add_device(struct plan *plan, struct error *err)
{
    const struct opencl_device *device = &plan->settings->device;
    unsigned number = plan->settings->device_number;
    struct join_config config = {
        &plan->query, .indexes = {index_design(&plan->query.inners[0].statistics, INDEX_BLOOM)},
        .device = device};
    /* One thread drives the device, whatever the CPU's kernels beside it have. */
    struct run_options options = *plan->options;
    options.threads = 0;
    struct spec *spec = add_spec(plan, "opencl", config, &options);
    if (!device->is_cpu && plan->cpu_count == 0)
        spec->samples = SHORT_SAMPLES;
    spec->shares_cpu_on_purpose = device->is_cpu;
    if (number > 0)
        spec_name_add(spec, "device=%u", number);
    fields_set_text(spec->params, "device", device->name);
    fields_set_text(spec->params, "device_type", device->type);
    fields_set_textf(spec->params, "device_driver", "%s %s", device->platform, device->driver);
    fields_set_count(spec->params, "device_compute_units", device->compute_units);
    return device_check_fit(spec->config, err);
}

static int claim_memory(struct plan *plan, struct error *err)
{
    bool generates = !plan->settings->orders_path && !plan->settings->stream_directory;
    uint64_t bytes = generates ? outer_bytes(&plan->generator) : 0;
    for (size_t i = 0; i < plan->count; i++)
        bytes += i < plan->cpu_count ? join_memory_bytes(&plan->configs[i], plan->threads)
                                     : device_host_bytes(&plan->configs[i]);
    if (limits_check_memory(bytes, "the join",
                            plan->settings->stream_directory
                                ? "name one kernel, or use a smaller --chunk or fewer threads"
                                : "name one kernel, or use a smaller input or --stream DIR",
                            err) < 0)
        return -1;
    if (!generates)
        return 0;
    plan->configs[0].generator = &plan->generator;
    return column_table_alloc(&plan->query.outer, shape_columns(&plan->query.shape->outer),
                              plan->query.outer_rows, plan->options->pages, err);
}

static int measure_total_times(struct plan *plan, struct error *err)
{
    if (plan->settings->without_total_time)
        return 0;
    size_t in_memory = plan->settings->stream_directory ? 0 : plan->cpu_count;
    for (size_t i = in_memory; i < plan->count; i++)
        explain_no_total_time(plan->specs[i].result,
                              "it is measured only for the CPU's kernels on tables in memory");
    return explain_total_times(plan->bench, plan->specs, in_memory,
                               (struct phase){"statistics", join_start_afresh}, (struct phase){0},
                               err);
}

static int estimate_stalls(struct plan *plan, struct error *err)
{
    if (plan->cpu_count == 0 || !explain_needs_cached_run(plan->bench, plan->settings->explain))
        return 0;
    const char *reason = plan->settings->stream_directory
                             ? "with --stream, waiting for storage would hide it"
                         : plan->query.outer_rows == 0 ? "there are no rows"
                                                       : NULL;
    if (!reason)
        return cached_runs(plan->bench, &plan->query, plan->specs, plan->cpu_count, err);
    for (size_t i = 0; i < plan->cpu_count; i++)
        explain_no_stall_share(plan->specs[i].result, reason);
    return 0;
}

static int run_kernels(struct plan *plan, struct error *err)
{
    for (unsigned which = 0; which < JOIN_KERNELS; which++)
        if (!(plan->settings->kernels || plan->settings->on_device) ||
            plan->settings->kernels >> which & 1)
            add_cpu_kernel(plan, which);
    if ((plan->settings->on_device && add_device(plan, err) < 0) || claim_memory(plan, err) < 0)
        return -1;
    if (runner_run(plan->bench, plan->specs, plan->count, err) < 0) {
        /* The times of a device that went on to fail cannot be trusted. */
        if (plan->settings->on_device)
            bench_discard(plan->bench, &plan->specs[plan->cpu_count]);
        return -1;
    }
    if (plan->query.note && plan->specs[0].result)
        result_warn(plan->specs[0].result, "input_guess", "%s", plan->query.note);
    explain_speedups(plan->specs, plan->count);
    plan->configs[0].generator = NULL;
    return measure_total_times(plan, err) < 0 ? -1 : estimate_stalls(plan, err);
}

int join_run(struct bench *bench, const struct run_options *options,
             const struct join_settings *settings, struct error *err)
{
    struct plan plan = {bench, options, settings, placement_thread_count(options, 1)};
    int status = get_tables(&plan, err);
    if (interrupted())
        status = 0;
    else if (status == 0)
        status = run_kernels(&plan, err);
    column_files_close(&plan.files);
    query_free(&plan.query);
    if (status == 0 && settings->explain && !interrupted())
        status = explain_floors(bench, plan.specs, plan.count, err);
    for (size_t i = 0; i < plan.count; i++)
        spec_free(&plan.specs[i]);
    return status;
}
