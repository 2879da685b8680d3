/* Running the chosen kernels in turn on the same keys, in the same memory. */
#include "probes/groupby/kernel_set.h"

#include <stdio.h>

#define DEFAULT_SAMPLES 3
/* The input of a run in cache: with its hashes, its partitions and a table of 128 KiB, about what
 * a second-level cache holds. */
#define CACHED_ROWS 32768
#define CACHED_GROUPS 4096
/* With fewer groups, rows would wait for the row before them, which has the same slot. */
#define FEWEST_CACHED_GROUPS 64
#define FEWEST_CACHED_PARTITIONS 16
/* A run on few groups and fewer rows than these is in cache as it is. */
#define ROWS_BEYOND_CACHE 500000

static const struct kernel *const kernels[GROUPBY_KERNELS] = {
    [GROUPBY_NAIVE] = &naive_kernel,
    [GROUPBY_PREFETCH] = &prefetch_kernel,
    [GROUPBY_RADIX] = &radix_kernel,
    [GROUPBY_TUNED] = &tuned_kernel,
};

static void make_spec(struct spec *spec, const struct kernel_config *config,
                      const struct run_options *options)
{
    spec_init(spec, &config->kernel->probe, config, options, "groupby");
    spec_name_add(spec, "%s", config->kernel->name);
    fields_set_text(spec->params, "kernel", config->kernel->name);
    fields_set_count(spec->params, "rows", config->expected.rows);
    fields_set_count(spec->params, "groups", config->expected.groups);
    spec->sampling = SAMPLE_PASS;
    spec->samples = DEFAULT_SAMPLES;
    spec->seconds = 0;
    spec->warmup_s = 0;
}

void kernel_set_init(struct kernel_set *set, const struct groupby_settings *settings,
                     const struct run_options *options, struct summary expected, uint64_t *keys)
{
    *set = (struct kernel_set){
        .settings = *settings, .options = *options, .expected = expected, .keys = keys};
    for (size_t k = 0; k < GROUPBY_KERNELS; k++) {
        if (!settings->kernels[k])
            continue;
        struct kernel_config *config = &set->configs[set->count];
        *config = (struct kernel_config){
            .kernel = kernels[k],
            .keys = keys,
            .expected = expected,
            .workspace = &set->workspace,
            .partitions = kernels[k]->partitions_rows ? settings->partitions : 0,
            .portable = k == GROUPBY_TUNED && settings->portable,
        };
        make_spec(&set->specs[set->count++], config, options);
    }
}

void kernel_set_release_memory(struct kernel_set *set)
{
    region_free(&set->workspace.scratch);
    region_free(&set->workspace.output);
    set->workspace.answer_checked = false;
}

void kernel_set_free(struct kernel_set *set)
{
    kernel_set_release_memory(set);
    for (size_t i = 0; i < set->count; i++)
        spec_free(&set->specs[i]);
    set->count = 0;
}

static uint64_t scratch_bytes(const struct kernel_set *set, const struct topology *topology)
{
    uint64_t most = 0;
    for (size_t i = 0; i < set->count; i++) {
        unsigned threads = spec_thread_count(&set->specs[i]);
        most = larger(most, kernel_scratch_bytes(&set->configs[i], topology, threads));
    }
    return most;
}

uint64_t kernel_set_bytes(const struct kernel_set *set, const struct topology *topology)
{
    return scratch_bytes(set, topology) + kernel_output_bytes(set->expected.groups);
}

int kernel_set_run(struct kernel_set *set, struct bench *bench, struct error *err)
{
    struct workspace *workspace = &set->workspace;
    struct region_request scratch = {scratch_bytes(set, &bench->topology), set->options.pages};
    struct region_request output = {kernel_output_bytes(set->expected.groups), set->options.pages};
    if (region_alloc(&workspace->scratch, scratch, err) < 0 ||
        region_alloc(&workspace->output, output, err) < 0)
        return -1;
    workspace->answer.groups = workspace->output.base;
    workspace->answer.capacity = set->expected.groups;
    int status = runner_run(bench, set->specs, set->count, err);
    explain_speedups(set->specs, set->count);
    if (status < 0 || set->settings.without_total_time)
        return status;
    return explain_total_times(bench, set->specs, set->count,
                               (struct phase){"free", kernel_start_afresh}, err);
}

/* Each pass gets other keys, since a branch predictor would learn so few rows by heart. */
static void rehash_keys(struct worker *w)
{
    const struct kernel_config *config = w->job->config;
    uint64_t begin, end, *keys = (uint64_t *)config->keys;
    worker_share(w, config->expected.rows, &begin, &end);
    for (uint64_t row = begin; row < end; row++)
        keys[row] = mix64(keys[row] + 1);
    kernel_reset(w);
}

static void verify_rehashed(const struct job *job, struct result *result)
{
    struct kernel_config *config = (struct kernel_config *)job->config;
    config->expected.checksum = checksum_of_rows(config->keys, config->expected.rows);
    kernel_verify(job, result);
}

/* Rows, groups and partitions shrink by the same power of two, so that tables are as full and grow
 * as often for each row, and a partition's fixed cost is spread over as many rows. */
int kernel_set_run_cached(struct kernel_set *set, struct bench *bench, struct error *err)
{
    struct summary real = set->expected, small = real;
    uint64_t threads = spec_thread_count(&set->specs[0]), shrunk = 1;
    bool in_cache = real.groups <= CACHED_GROUPS && real.rows < ROWS_BEYOND_CACHE;
    for (; !in_cache && (small.rows > CACHED_ROWS * threads ||
                         small.groups > CACHED_GROUPS * divided_up(threads, 4));
         shrunk *= 2) {
        small.rows /= 2;
        small.groups /= small.groups >= 2 * FEWEST_CACHED_GROUPS ? 2 : 1;
    }
    if (shrunk > 1)
        small.groups = keys_fold(set->keys, small.rows, small.groups);
    char how[160];
    snprintf(how, sizeof how, "%s rows in %s groups, which fit in cache",
             format_grouped(small.rows).s, format_grouped(small.groups).s);
    double scale = (double)real.rows / (double)larger(small.rows, 1);
    for (size_t i = 0; i < set->count && !interrupted(); i++) {
        const struct spec *spec = &set->specs[i];
        struct kernel_config config = set->configs[i];
        uint64_t partitions = fields_count(spec->result->params, "partitions", 0);
        uint64_t hot_keys = fields_count(spec->result->params, "hot_keys", 0);
        if (shrunk > 1 && hot_keys > 0 && hot_keys < real.groups / 2) {
            explain_no_stall_share(spec->result,
                                   "its table of frequent keys would take far more of the rows of "
                                   "an input that fits in cache, so the two runs do not compare");
            continue;
        }
        config.expected = small;
        config.partitions = partitions
                                ? clamped(partitions / shrunk,
                                          smaller(partitions, FEWEST_CACHED_PARTITIONS), partitions)
                                : 0;
        config.keeps_pages = true;
        config.without_hot_keys = hot_keys == 0;
        struct probe probe = *spec->probe;
        probe.reset = rehash_keys;
        probe.verify = verify_rehashed;
        /* A second run on the same input could differ from the first only by noise. */
        if (shrunk == 1)
            explain_cached_run(spec->result, spec->result, NULL, how);
        else if (explain_in_cache(bench, spec, probe, &config, (double[]){0, scale, scale}, how,
                                  err) < 0)
            return -1;
    }
    return 0;
}
