/* The radix kernel: scatter (hash, key) to partitions by the top bits of the hash, then count each
 * partition in a table small enough to stay in cache. */
#include "probes/groupby/kernel.h"

struct hashed_row {
    _Alignas(16) uint64_t hash;
    uint64_t key;
};

static uint64_t partitions_or_default(uint64_t partitions)
{
    return partitions ? partitions : USUAL_PARTITIONS;
}

static uint64_t partition_count(const struct job *job)
{
    const struct kernel_config *config = job->config;
    return partitions_or_default(config->partitions);
}

static int partition(struct worker *w, struct error *err)
{
    struct kernel_run *run = w->job->state;
    struct kernel_thread *thread = w->state;
    uint64_t rows, partitions = partition_count(w->job);
    const uint64_t *keys = kernel_take_rows(w, &rows);
    unsigned shift = 64 - bits_for(partitions);
    struct slabs slabs = slabs_new(&thread->scratch, partitions, rows * sizeof(struct hashed_row));
    for (uint64_t row = 0; row < rows && !worker_stopped(w);) {
        for (uint64_t end = smaller(rows, row + STRETCH_ROWS); row < end; row++) {
            struct hashed_row hashed = {mix64(keys[row]), keys[row]};
            struct hashed_row *place = slabs_append(&slabs, hashed.hash >> shift, sizeof hashed);
            *place = hashed;
        }
    }
    run->slabs[w->index] = slabs;
    return 0;
}

static struct count_table count_span(struct scratch *scratch, struct count_table start,
                                     struct span span)
{
    struct count_table table = start;
    const struct hashed_row *rows = span.start;
    for (size_t i = 0; i < span.bytes / sizeof *rows; i++)
        count_table_add(scratch, &table, rows[i].hash, (struct group){rows[i].key, 1});
    return table;
}

static int aggregate(struct worker *w, struct error *err)
{
    const struct kernel_run *run = w->job->state;
    struct kernel_thread *thread = w->state;
    uint64_t partitions = partition_count(w->job);
    struct count_table table = count_table_new(&thread->scratch, INDEX_LOW_BITS, 0);
    for (uint64_t next; (next = kernel_next_task(w)) < partitions && !worker_stopped(w);) {
        struct slab_reader reader = slab_reader_of(run->slabs, w->job->worker_count, next);
        for (struct span span; (span = slab_reader_next(&reader)).bytes > 0;)
            table = count_span(&thread->scratch, table, span);
        thread->table_bytes = larger(thread->table_bytes, count_table_bytes(table));
        count_table_collect(table, kernel_answer(w));
        table = count_table_renewed(&thread->scratch, table);
    }
    return 0;
}

static uint64_t scratch_bytes(const struct input_size *extent)
{
    uint64_t partitions = partitions_or_default(extent->partitions);
    uint64_t rows = divided_up(extent->rows, extent->threads);
    /* Partitions differ a little, and a table that grows needs room for its last size too. */
    uint64_t table = count_table_bytes_for(extent->groups / partitions * 3 / 2 + 64);
    return slabs_bytes_for(partitions, rows * sizeof(struct hashed_row)) + table / 2 * 3;
}

static void describe(const struct job *job, const struct input_size *extent, struct result *result)
{
    uint64_t partitions = partition_count(job), table_bytes = 0;
    uint64_t scattered = extent->rows * sizeof(struct hashed_row);
    for (unsigned i = 0; i < job->worker_count; i++)
        table_bytes = larger(table_bytes, kernel_thread_at(job, i)->table_bytes);
    fields_set_count(result->params, "partitions", partitions);
    bool streams_followed = smaller(partitions, extent->groups) <= STREAMS_FOLLOWED;
    explain_demand(
        result, "partition",
        (struct memory_demand){.read_bytes = extent->rows * sizeof(uint64_t),
                               .written_bytes = scattered,
                               .random_accesses =
                                   streams_followed ? 0 : scattered / job->topology->line_bytes,
                               .table_bytes = scattered / extent->threads});
    explain_demand(result, "aggregate",
                   (struct memory_demand){.read_bytes = scattered,
                                          .written_bytes = extent->groups * sizeof(struct group),
                                          .random_accesses = extent->rows,
                                          .table_bytes = table_bytes});
}

static const struct phase phases[] = {{"setup", kernel_setup, .setup = true},
                                      {"partition", partition},
                                      {"aggregate", aggregate},
                                      {0}};
const struct kernel radix_kernel = {.name = "radix",
                                    .probe = KERNEL_PROBE(phases),
                                    .scratch_bytes = scratch_bytes,
                                    .describe = describe,
                                    .partitions_rows = true,
                                    .default_partitions = USUAL_PARTITIONS};
