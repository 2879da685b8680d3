/* The tuned kernel: its choice of instructions and of fan-out. tuned.h has the idea. */
#include "probes/groupby/tuned.h"

#include "machine/cpu.h"

/* Fewer partitions are no faster to fill, and would leave little room for weights. */
#define USUAL_PARTITION_BITS 8
/* But each partition has a fixed cost, which a small input would not earn back. */
#define LEAST_ROWS_IN_A_PARTITION 4096
#define FEWEST_PARTITION_BITS 4
#define PARTITIONS_FOR_EACH_THREAD 8

static const struct tuned_routines *routines_for(const struct job *job)
{
#if defined(__x86_64__)
    const struct kernel_config *config = job->config;
    if (!config->portable && cpu_has(CPU_AVX512))
        return &tuned_avx512;
    if (!config->portable && cpu_has(CPU_AVX2))
        return &tuned_avx2;
#endif
    return &tuned_portable;
}

/* More partitions make smaller tables but more write buffers, and the second-level cache has to
 * hold each in its turn. Once the buffers fill it, tables are left to spill into the third. */
static unsigned partition_bits_for(const struct input_size *extent, uint64_t groups)
{
    if (extent->partitions)
        return bits_for(extent->partitions);
    uint64_t groups_in_cache = extent->cache_bytes / 20;
    unsigned for_tables = bits_for(groups / groups_in_cache);
    unsigned for_buffers = bits_for(extent->cache_bytes / 2 / BUFFER_BYTES);
    if (for_tables > for_buffers)
        for_tables = smaller(for_buffers + (for_tables - for_buffers) / 2, for_buffers + 3);
    /* A count has the bits of the partition and of the index: with too few, tables must grow. */
    unsigned for_counts = bits_for(extent->rows >> 12) / 2;
    unsigned for_threads = bits_for((uint64_t)extent->threads * PARTITIONS_FOR_EACH_THREAD);
    unsigned usual = clamped(for_threads, USUAL_PARTITION_BITS, for_buffers);
    unsigned for_rows =
        larger(bits_for(extent->rows / LEAST_ROWS_IN_A_PARTITION), FEWEST_PARTITION_BITS);
    return larger(larger(for_tables, for_counts), smaller(usual, for_rows));
}

static int partition(struct worker *w, struct error *err)
{
    const struct kernel_config *config = w->job->config;
    const struct kernel_run *run = w->job->state;
    struct kernel_thread *thread = w->state;
    struct input_size extent = {.rows = config->expected.rows,
                                .threads = w->job->worker_count,
                                .partitions = config->partitions,
                                .cache_bytes = run->cache_bytes};
    struct key_stats stats =
        tuned_sample(&thread->scratch, config->keys, extent.rows, extent.threads);
    if (config->without_hot_keys)
        stats.hot = (struct hot_table){0};
    thread->estimated_groups = stats.groups;
    thread->hot_keys = stats.hot.keys;
    thread->partition_bits = partition_bits_for(&extent, stats.groups);
    tuned_partition(w, routines_for(w->job), stats.hot);
    return 0;
}

static int aggregate(struct worker *w, struct error *err)
{
    tuned_aggregate(w, routines_for(w->job));
    return 0;
}

/* Enough for any fan-out that the sample may lead to. */
static uint64_t scratch_bytes(const struct input_size *extent)
{
    uint64_t most = 0, rows = divided_up(extent->rows, extent->threads);
    for (unsigned bits = partition_bits_for(extent, 0);
         bits <= partition_bits_for(extent, extent->rows); bits++)
        most = larger(most, partitioner_bytes_for(two_to_the(bits), rows) +
                                tuned_aggregate_bytes(extent, bits));
    return most + tuned_sample_bytes(extent->rows, extent->threads);
}

static void describe(const struct job *job, const struct input_size *extent, struct result *result)
{
    const struct kernel_thread *first = kernel_thread_at(job, 0);
    uint64_t partitions = two_to_the(first->partition_bits), entries = 0, table_bytes = 0;
    for (unsigned i = 0; i < job->worker_count; i++) {
        entries += kernel_thread_at(job, i)->entries;
        table_bytes = larger(table_bytes, kernel_thread_at(job, i)->table_bytes);
    }
    fields_set_text(result->params, "vectors", routines_for(job)->name);
    fields_set_count(result->params, "partitions", partitions);
    fields_set_count(result->params, "hot_keys", first->hot_keys);
    explain_demand(result, "partition",
                   (struct memory_demand){.read_bytes = extent->rows * sizeof(uint64_t),
                                          .written_bytes = entries * sizeof(uint64_t),
                                          .random_accesses = entries,
                                          .table_bytes = partitions * BUFFER_BYTES});
    explain_demand(result, "aggregate",
                   (struct memory_demand){.read_bytes = entries * sizeof(uint64_t),
                                          .written_bytes = extent->groups * sizeof(struct group),
                                          .random_accesses = entries,
                                          .table_bytes = table_bytes});
}

static const struct phase phases[] = {{"setup", kernel_setup, .setup = true},
                                      {"partition", partition},
                                      {"aggregate", aggregate},
                                      {0}};
const struct kernel tuned_kernel = {.name = "tuned",
                                    .probe = KERNEL_PROBE(phases),
                                    .scratch_bytes = scratch_bytes,
                                    .describe = describe,
                                    .partitions_rows = true};
