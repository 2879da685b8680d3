/* Running the chosen kernels in turn on the same keys, in the same memory. */
#include "probes/groupby/kernel_set.h"

#include <stdlib.h>

#include "probes/groupby/engine/engine.h"
#include "probes/groupby/engine/finished.h"

#define DEFAULT_SAMPLES 3
#define KEPT_PARTS 8 /* a survey may keep one such part of its memory */

static const struct {
    const struct kernel *for_keys, *for_query;
} kernels[GROUPBY_KERNELS] = {
    [GROUPBY_NAIVE] = {&naive_kernel, &query_naive},
    [GROUPBY_PREFETCH] = {&prefetch_kernel, &query_prefetch},
    [GROUPBY_RADIX] = {&radix_kernel, &query_radix},
    [GROUPBY_TUNED] = {&tuned_kernel, &query_tuned},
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

static void add_kernels(struct kernel_set *set, const struct query_check *check)
{
    for (size_t k = 0; k < GROUPBY_KERNELS; k++) {
        if (!set->settings.kernels[k])
            continue;
        const struct kernel *kernel = set->query ? kernels[k].for_query : kernels[k].for_keys;
        struct kernel_config *config = &set->configs[set->count];
        *config = (struct kernel_config){
            .kernel = kernel,
            .keys = set->keys,
            .query = set->query,
            .check = check,
            .expected = set->expected,
            .workspace = &set->workspace,
            .partitions = kernel->partitions_rows ? set->settings.partitions : 0,
            .portable = k == GROUPBY_TUNED && set->settings.portable,
        };
        make_spec(&set->specs[set->count++], config, &set->options);
    }
}

void kernel_set_init(struct kernel_set *set, const struct groupby_settings *settings,
                     const struct run_options *options, struct summary expected, uint64_t *keys)
{
    *set = (struct kernel_set){
        .settings = *settings, .options = *options, .expected = expected, .keys = keys};
    add_kernels(set, NULL);
}

void kernel_set_init_query(struct kernel_set *set, const struct groupby_settings *settings,
                           const struct run_options *options, const struct group_query *query,
                           const struct query_check *check)
{
    *set = (struct kernel_set){.settings = *settings,
                               .options = *options,
                               .expected = {query->rows, check ? check->groups : 0},
                               .query = query};
    add_kernels(set, check);
}

static void free_regions(struct workspace *workspace)
{
    region_free(&workspace->scratch);
    region_free(&workspace->output);
}

/* Leaves `from` without any. */
static void move_regions(struct workspace *to, struct workspace *from)
{
    free_regions(to);
    to->scratch = from->scratch;
    to->output = from->output;
    from->scratch = from->output = (struct region){0};
}

static void free_kept(void *kept)
{
    free_regions(kept);
    free(kept);
}

/* A survey keeps the memory between its rounds, if it has plenty: in a virtual machine, faulting it
 * in again can take longer than the kernels do. */
static struct workspace *kept_workspace(const struct bench *bench, uint64_t bytes)
{
    if (!bench->round || bytes > bench->memory_budget / KEPT_PARTS)
        return NULL;
    struct round_state *kept = bench->round->kept;
    if (!kept->state)
        *kept = (struct round_state){alloc_zeroed(1, sizeof(struct workspace)), free_kept};
    return kept->state;
}

void kernel_set_release_memory(struct kernel_set *set)
{
    if (set->kept && set->workspace.output.base)
        move_regions(set->kept, &set->workspace);
    free_regions(&set->workspace);
    free(set->workspace.query_answer);
    set->workspace.query_answer = NULL;
    set->workspace.answer_checked = false;
}

void kernel_set_free(struct kernel_set *set)
{
    kernel_set_release_memory(set);
    for (size_t i = 0; i < set->count; i++)
        spec_free(&set->specs[i]);
    set->count = 0;
}

typedef uint64_t memory_need(const struct kernel_config *, const struct topology *,
                             unsigned threads);

/* The kernels take turns in the same memory. */
static uint64_t most_needed(const struct kernel_set *set, const struct topology *topology,
                            memory_need *need)
{
    uint64_t most = 0;
    for (size_t i = 0; i < set->count; i++) {
        struct kernel_config config = set->configs[i];
        config.expected = set->expected;
        most = larger(most, need(&config, topology, spec_thread_count(&set->specs[i])));
    }
    return most;
}

uint64_t kernel_set_bytes(const struct kernel_set *set, const struct topology *topology)
{
    return most_needed(set, topology, kernel_scratch_bytes) +
           most_needed(set, topology, kernel_output_bytes);
}

int kernel_set_run(struct kernel_set *set, struct bench *bench, struct error *err)
{
    struct workspace *workspace = &set->workspace;
    const struct topology *topology = &bench->topology;
    struct region_request scratch = {most_needed(set, topology, kernel_scratch_bytes),
                                     set->options.pages};
    struct region_request output = {most_needed(set, topology, kernel_output_bytes),
                                    set->options.pages};
    struct workspace *kept = set->kept = kept_workspace(bench, scratch.bytes + output.bytes);
    if (kept && kept->scratch.bytes == scratch.bytes && kept->output.bytes == output.bytes)
        move_regions(workspace, kept);
    else if (region_alloc(&workspace->scratch, scratch, err) < 0 ||
             region_alloc(&workspace->output, output, err) < 0)
        return -1;
    workspace->answer.groups = workspace->output.base;
    workspace->answer.capacity = set->expected.groups;
    if (set->query) {
        workspace->query_answer = alloc_isolated(1, sizeof *workspace->query_answer);
        workspace->query_answer->words = workspace->output.base;
        workspace->query_answer->capacity_words = output.bytes / sizeof(uint64_t);
    }
    int status = runner_run(bench, set->specs, set->count, err);
    explain_speedups(set->specs, set->count);
    if (status < 0 || set->settings.without_total_time)
        return status;
    return explain_total_times(bench, set->specs, set->count,
                               (struct phase){"free_answer", kernel_free_answer},
                               (struct phase){"free", kernel_free_scratch}, err);
}
