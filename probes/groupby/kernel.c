/* The untimed hooks that all GROUP BY kernels share: memory, the check and the report. */
#include "probes/groupby/kernel.h"

#include <inttypes.h>
#include <numaif.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "machine/nodes.h"
#include "probes/groupby/engine/finished.h"

#define USUAL_CACHE_BYTES (512 * KIB)
/* Blocks are rounded up to cache lines, and a kernel takes a few. */
#define ROUNDING_BYTES (4 * KIB)

static const struct metric metric_huge_pages = {"huge_page_share", "percent"};

static struct input_size extent_on(const struct kernel_config *config,
                                   const struct topology *topology, unsigned threads)
{
    uint64_t cache = topology_cache_bytes(topology, 2);
    return (struct input_size){.rows = config->expected.rows,
                               .groups = config->expected.groups,
                               .threads = threads,
                               .partitions = config->partitions,
                               .cache_bytes =
                                   cache ? clamped(cache, 256 * KIB, 2 * MIB) : USUAL_CACHE_BYTES,
                               .config = config};
}

struct input_size kernel_extent(const struct job *job)
{
    return extent_on(job->config, job->topology, spec_thread_count(job->spec));
}

uint64_t kernel_scratch_bytes(const struct kernel_config *config, const struct topology *topology,
                              unsigned threads)
{
    struct input_size extent = extent_on(config, topology, threads);
    uint64_t each =
        rounded_up(config->kernel->scratch_bytes(&extent), ROUNDING_BYTES) + ROUNDING_BYTES;
    return rounded_up(each * threads, HUGE_PAGE_BYTES);
}

uint64_t kernel_output_bytes(const struct kernel_config *config, const struct topology *topology,
                             unsigned threads)
{
    struct input_size extent = extent_on(config, topology, threads);
    uint64_t each =
        config->kernel->group_bytes ? config->kernel->group_bytes(&extent) : sizeof(struct group);
    return rounded_up(larger(extent.groups, 1) * each, HUGE_PAGE_BYTES);
}

/* The part of the workspace's scratch memory that this job uses. */
static uint64_t job_scratch_bytes(const struct job *job)
{
    const struct kernel_config *config = job->config;
    return smaller(kernel_scratch_bytes(config, job->topology, spec_thread_count(job->spec)),
                   config->workspace->scratch.bytes);
}

const uint64_t *kernel_take_rows(struct worker *w, uint64_t *count)
{
    const struct kernel_config *config = w->job->config;
    uint64_t begin, end;
    worker_share(w, config->expected.rows, &begin, &end);
    *count = end - begin;
    w->tally.ops += *count;
    w->tally.bytes += *count * sizeof *config->keys;
    return *count ? config->keys + begin : NULL;
}

struct group_list *kernel_answer(const struct worker *w)
{
    const struct kernel_config *config = w->job->config;
    return &config->workspace->answer;
}

double kernel_scattered_share(const uint64_t *keys, uint64_t rows, uint64_t groups)
{
    uint64_t lines = clamped(groups / 32, 1, MODEL_CACHE_LINES);
    uint64_t count = smaller(rows, MODEL_CACHE_ROWS), misses = 0;
    uint64_t *cache = alloc_zeroed(lines, sizeof *cache);
    for (uint64_t row = (rows - count) / 2, end = row + count; row < end; row++) {
        uint64_t *line = &cache[scale_below(mix64(keys[row]), lines)];
        misses += *line != keys[row];
        *line = keys[row];
    }
    free(cache);
    return (double)misses / (double)larger(count, 1);
}

int kernel_prepare(struct job *job, struct error *err)
{
    const struct kernel_config *config = job->config;
    struct input_size extent = kernel_extent(job);
    struct kernel_run *run = alloc_isolated(1, sizeof *run);
    run->slabs = alloc_isolated(extent.threads, sizeof *run->slabs);
    run->cache_bytes = extent.cache_bytes;
    job->state = run;

    /* Without this, only the first of the kernels that share the workspace would pay for its pages,
     * and the others would show a set-up time of nothing. */
    struct workspace *workspace = config->workspace;
    if (!config->keeps_pages) {
        madvise(workspace->scratch.base, job_scratch_bytes(job), MADV_DONTNEED);
        madvise(workspace->output.base, workspace->output.bytes, MADV_DONTNEED);
    }
    return 0;
}

/* Binds the whole pages in this thread's share of a range, since no page can be split. */
static int bind_share(const struct worker *w, const void *base, uint64_t bytes,
                      const struct id_list *nodes, struct error *err)
{
    uint64_t page = w->job->spec->options.pages == PAGES_1G ? GIB : HUGE_PAGE_BYTES, begin, end;
    worker_share(w, bytes, &begin, &end);
    begin = rounded_up((uintptr_t)base + begin, page);
    end = smaller(rounded_up((uintptr_t)base + end, page), ((uintptr_t)base + bytes) / page * page);
    return begin < end ? nodes_bind((void *)begin, end - begin, nodes, err) : 0;
}

/* As under numactl, whose user has chosen the nodes already. */
static bool has_memory_policy(void)
{
    int mode = MPOL_DEFAULT;
    return get_mempolicy(&mode, NULL, 0, NULL, 0) == 0 && mode != MPOL_DEFAULT;
}

static int bind_column(const struct worker *w, const struct typed_column *column, uint64_t rows,
                       const struct id_list *nodes, struct error *err)
{
    if (!column || rows == 0)
        return 0;
    uint64_t bytes = column->offsets ? column->offsets[rows] : rows * column_step(column);
    if (column->offsets && bind_share(w, column->offsets, rows * sizeof(uint64_t), nodes, err) < 0)
        return -1;
    return bind_share(w, column->values, bytes, nodes, err);
}

static int bind_input(const struct worker *w, const struct id_list *nodes, struct error *err)
{
    const struct kernel_config *config = w->job->config;
    const struct group_query *query = config->query;
    if (!query)
        return bind_share(w, config->keys, config->expected.rows * sizeof *config->keys, nodes,
                          err);
    int status = 0;
    for (unsigned k = 0; k < query->key_count && status == 0; k++)
        status = bind_column(w, query->keys[k], query->rows, nodes, err);
    for (unsigned a = 0; a < query->aggregate_count && status == 0; a++)
        status = bind_column(w, query->aggregates[a].column, query->rows, nodes, err);
    return status;
}

/* A thread's memory goes to the nodes that --affinity names. Without any, first touch places it;
 * but one thread made all the keys, and the others would all read them from that thread's node. */
static int place_memory(const struct worker *w, struct error *err)
{
    const struct kernel_config *config = w->job->config;
    const struct workspace *workspace = config->workspace;
    const struct id_list *named = &w->binding->nodes;
    if (named->count > 0) {
        if (bind_share(w, workspace->scratch.base, job_scratch_bytes(w->job), named, err) < 0 ||
            bind_share(w, workspace->output.base, workspace->output.bytes, named, err) < 0)
            return -1;
        return bind_input(w, named, err);
    }
    const struct cpu_place *cpu = topology_cpu(w->job->topology, w->binding->cpu);
    if (w->job->topology->node_count > 1 && cpu && cpu->node >= 0 && !has_memory_policy()) {
        unsigned local = (unsigned)cpu->node;
        struct error unasked; /* where that node is not allowed, the keys stay where they are */
        bind_input(w, &(struct id_list){&local, 1}, &unasked);
    }
    return 0;
}

int kernel_attach(struct worker *w, struct error *err)
{
    const struct kernel_config *config = w->job->config;
    struct input_size extent = kernel_extent(w->job);
    struct kernel_thread *thread = alloc_isolated(1, sizeof *thread);
    uint64_t room = job_scratch_bytes(w->job) / extent.threads / ROUNDING_BYTES * ROUNDING_BYTES;
    thread->scratch.bytes = room;
    thread->scratch.base = (char *)config->workspace->scratch.base + w->index * room;
    w->state = thread;
    return place_memory(w, err);
}

int kernel_setup(struct worker *w, struct error *err)
{
    const struct kernel_config *config = w->job->config;
    const struct workspace *workspace = config->workspace;
    unsigned threads = w->job->worker_count;
    region_touch_part(&workspace->scratch, job_scratch_bytes(w->job), w->index, threads);
    region_touch_part(&workspace->output, workspace->output.bytes, w->index, threads);
    return 0;
}

int kernel_free_answer(struct worker *w, struct error *err)
{
    const struct kernel_config *config = w->job->config;
    const struct region *output = &config->workspace->output;
    region_discard_part(output, output->bytes, w->index, w->job->worker_count);
    return 0;
}

int kernel_free_scratch(struct worker *w, struct error *err)
{
    const struct kernel_config *config = w->job->config;
    const struct region *scratch = &config->workspace->scratch;
    region_discard_part(scratch, scratch->bytes, w->index, w->job->worker_count);
    return 0;
}

void kernel_reset(struct worker *w)
{
    const struct kernel_config *config = w->job->config;
    struct kernel_run *run = w->job->state;
    struct kernel_thread *thread = w->state;
    scratch_reset(&thread->scratch);
    free(thread->scan);
    *thread = (struct kernel_thread){.scratch = thread->scratch};
    if (w->index == 0) {
        atomic_store(&run->next_task, 0);
        atomic_store(&config->workspace->answer.count, 0);
        if (config->query)
            atomic_store(&config->workspace->query_answer->count, 0);
        config->workspace->answer_checked = false;
    }
}

static void check_counts(const struct kernel_config *config, struct result *result)
{
    const struct summary *expected = &config->expected;
    struct group_list *answer = &config->workspace->answer;
    uint64_t count = atomic_load(&answer->count);
    struct summary found = summary_of_groups(answer->groups, smaller(count, answer->capacity));
    fields_set_count(result->check, "rows", found.rows);
    fields_set_count(result->check, "groups", count);
    fields_set_textf(result->check, "checksum", "%016" PRIx64, found.checksum);
    if (count != expected->groups || found.groups != count || found.rows != expected->rows ||
        found.checksum != expected->checksum)
        result_fail(result,
                    "%s found %" PRIu64 " groups of %" PRIu64 " rows with checksum %016" PRIx64
                    ", but the input has %" PRIu64 " groups of %" PRIu64
                    " rows with checksum %016" PRIx64,
                    config->kernel->name, count, found.rows, found.checksum, expected->groups,
                    expected->rows, expected->checksum);
}

void kernel_verify(const struct job *job, struct result *result)
{
    const struct kernel_config *config = job->config;
    if (!result_ok(result))
        return;
    if (config->query)
        query_check_answer(config->check, config->workspace->query_answer, config->kernel->name,
                           result);
    else
        check_counts(config, result);
    config->workspace->answer_checked = result_ok(result);
}

int kernel_finish(const struct job *job, struct result *result, struct error *err)
{
    const struct kernel_config *config = job->config;
    uint64_t peak = 0, overflow = 0;
    for (unsigned i = 0; i < job->worker_count; i++) {
        peak += kernel_thread_at(job, i)->scratch.peak_bytes;
        overflow += kernel_thread_at(job, i)->scratch.peak_overflow_bytes;
    }
    explain_peak_bytes(result, peak);
    numbers_set(&result->metrics, &metric_huge_pages,
                100 * region_huge_share(&config->workspace->scratch));
    if (overflow > 0)
        result_warn(result, "scratch_overflow",
                    "%s needed %s more than was faulted in, so its time includes page faults",
                    config->kernel->name, format_size((double)overflow).s);
    /* The threads of an interrupted run hold half a pass. */
    if (!interrupted()) {
        struct input_size extent = kernel_extent(job);
        config->kernel->describe(job, &extent, result);
    }
    return 0;
}

void kernel_detach(struct worker *w)
{
    struct kernel_thread *thread = w->state;
    if (thread) {
        scratch_reset(&thread->scratch);
        free(thread->scan);
    }
    free(thread);
}

void kernel_release(struct job *job)
{
    struct kernel_run *run = job->state;
    if (run)
        free(run->slabs);
    free(run);
}
