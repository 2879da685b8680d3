/* The four kernels of a query: their strategies, the memory that they need, and their reports. */
#include <stdlib.h>

#include "machine/cpu.h"
#include "probes/groupby/engine/engine.h"

static const struct key_routines *routines_for(bool portable)
{
#if defined(__x86_64__)
    if (!portable && cpu_has(CPU_AVX512))
        return &keys_avx512;
#endif
    return &keys_portable;
}

static struct strategy strategy_of(const struct kernel_config *config,
                                   const struct input_size *extent)
{
    const struct group_query *query = config->query;
    if (config->kernel == &query_tuned && config->check) {
        struct strategy chosen =
            strategy_from_sample(query, routines_for(config->portable), extent);
        if (config->prefetches_always)
            chosen.prefetch_from_bytes = 0;
        return chosen;
    }
    struct strategy strategy = {&keys_portable, .table_bits = table_bits_for(0),
                                .table_most_groups = UINT64_MAX, .prefetch_from_bytes = UINT64_MAX};
    for (unsigned k = 0; k < query->key_count; k++)
        strategy.text_words[k] = config->kernel == &query_tuned ? 1 : USUAL_TEXT_WORDS;
    if (config->kernel == &query_prefetch)
        strategy.prefetch_from_bytes = 0;
    if (config->kernel == &query_radix) {
        strategy.table_bits = 0;
        strategy.partition_bits =
            bits_for(extent->partitions ? extent->partitions : USUAL_PARTITIONS);
    }
    /* Without a check there are no rows yet, and this only tells the least memory that it needs. */
    if (config->kernel == &query_tuned) {
        struct row_layout layout;
        layout_init(&layout, query, strategy.text_words);
        strategy_fit(&strategy, &layout, extent, extent->groups);
    }
    return strategy;
}

static int scan(struct worker *w, struct error *err)
{
    struct input_size extent = kernel_extent(w->job);
    extent.groups = 0;
    struct strategy strategy = strategy_of(extent.config, &extent);
    engine_scan(w, &strategy);
    return 0;
}

static uint64_t group_bytes(const struct input_size *extent)
{
    struct strategy strategy = strategy_of(extent->config, extent);
    struct row_layout layout;
    layout_init(&layout, extent->config->query, strategy.text_words);
    return layout.answer_words * sizeof(uint64_t);
}

/* A table that grows needs room for its last size too. */
static uint64_t table_bytes_for(unsigned slot_words, unsigned first_bits, uint64_t groups)
{
    unsigned bits = larger(first_bits, table_bits_for(groups));
    uint64_t bytes = two_to_the(bits) * slot_words * sizeof(uint64_t);
    return bits > first_bits ? bytes / 2 * 3 : bytes;
}

static uint64_t scratch_bytes(const struct input_size *extent)
{
    struct strategy strategy = strategy_of(extent->config, extent);
    struct row_layout layout;
    layout_init(&layout, extent->config->query, strategy.text_words);
    uint64_t rows = divided_up(extent->rows, extent->threads);
    uint64_t groups = smaller(extent->groups, rows), merged = 2 * MERGE_PARTITION_GROUPS;
    uint64_t bytes = 2 * block_bytes_for(&layout) + sizeof(struct waiting_rows) +
                     strategy_array_bytes(&strategy, &layout);
    if (strategy.table_bits > 0)
        bytes += table_bytes_for(strategy_slot_words(&strategy, &layout), strategy.table_bits,
                                 smaller(groups, strategy.table_most_groups));
    if (strategy.table_bits == 0 || groups > strategy.table_most_groups) {
        uint64_t partitions = two_to_the(strategy.partition_bits);
        bytes += slabs_of_records_bytes(partitions, rows, layout.record_words * sizeof(uint64_t));
        merged = larger(extent->groups, strategy.estimated_groups) / partitions * 3 / 2;
    }
    return bytes + table_bytes_for(layout.slot_words, 0, smaller(merged, extent->rows));
}

static uint64_t column_bytes(const struct typed_column *column, uint64_t rows, bool values)
{
    uint64_t text = values && column->type == COLUMN_TEXT ? column->offsets[rows] : 0;
    return text + rows * ((values ? column_step(column) : 0) + (column->nulls != NULL));
}

static uint64_t input_bytes(const struct row_layout *layout)
{
    uint64_t bytes = 0, rows = layout->query->rows;
    for (unsigned k = 0; k < layout->query->key_count; k++)
        bytes += column_bytes(layout->fields[k].column, rows, true);
    for (unsigned i = 0; i < layout->input_count; i++)
        bytes += column_bytes(layout->inputs[i].column, rows, layout->inputs[i].value_bytes > 0);
    return bytes;
}

static double share_of_scattered(const struct row_layout *layout, uint64_t groups)
{
    uint64_t count = smaller(layout->query->rows, MODEL_CACHE_ROWS);
    uint64_t first = (layout->query->rows - count) / 2;
    uint64_t *hashes = alloc_zeroed(count + 1, sizeof *hashes);
    uint64_t *words = alloc_zeroed(layout->key_words * QUERY_BLOCK_ROWS, sizeof *words);
    for (uint64_t row = 0; row < count; row += QUERY_BLOCK_ROWS) {
        size_t rows = smaller(count - row, QUERY_BLOCK_ROWS);
        keys_hash(layout, &keys_portable,
                  keys_pack(layout, &keys_portable, first + row, rows, words), rows, hashes + row);
    }
    double share = kernel_scattered_share(hashes, count, groups);
    free(words);
    free(hashes);
    return share;
}

static void describe_choice(const struct scan *scan, uint64_t partitioned, struct result *result)
{
    const struct strategy *strategy = &scan->strategy;
    bool prefetches = partitioned == 0 && scan_prefetches(scan);
    const char *route = strategy->array_count > 0   ? "array"
                        : strategy->table_bits == 0 ? "partitions"
                        : partitioned > 0           ? "table_then_partitions"
                                                    : "table";
    fields_set_text(result->params, "route", route);
    fields_set_text(result->params, "vectors", strategy->routines->name);
    fields_set_count(result->params, "sampled_groups", strategy->estimated_groups);
    fields_set_count(result->params, "key_bytes", scan->layout.key_words * sizeof(uint64_t));
    json_object_set_new(result->params, "prefetches", json_boolean(prefetches));
}

static void describe(const struct job *job, const struct input_size *extent, struct result *result)
{
    const struct scan *first = kernel_thread_at(job, 0)->scan;
    const struct row_layout *layout = &first->layout;
    uint64_t partitioned = 0, tables = 0, merge_table = 0;
    for (unsigned i = 0; i < job->worker_count; i++) {
        const struct kernel_thread *thread = kernel_thread_at(job, i);
        partitioned += thread->scan->partitioned_rows;
        tables += thread->scan->table.block.bytes + thread->scan->array_bytes;
        merge_table = larger(merge_table, thread->table_bytes);
    }
    uint64_t records = partitioned * layout->record_words * sizeof(uint64_t);
    uint64_t partitions = two_to_the(first->strategy.partition_bits);
    struct memory_demand scanning = {.read_bytes = input_bytes(layout), .written_bytes = records};
    if (partitioned > 0 || first->strategy.table_bits == 0) {
        fields_set_count(result->params, "partitions", partitions);
        scanning.table_bytes = records / extent->threads;
        if (smaller(partitions, extent->groups) > STREAMS_FOLLOWED)
            scanning.random_accesses = records / job->topology->line_bytes;
    } else {
        scanning.table_bytes = tables / extent->threads;
        scanning.random_accesses =
            (uint64_t)(share_of_scattered(layout, extent->groups) * (double)extent->rows);
    }
    if (extent->config->kernel == &query_tuned)
        describe_choice(first, partitioned, result);
    const struct phase *phases = extent->config->kernel->probe.phases;
    explain_demand(result, phases[1].name, scanning);
    explain_demand(result, phases[2].name,
                   (struct memory_demand){.read_bytes = tables + records,
                                          .written_bytes = extent->groups * layout->answer_words *
                                                           sizeof(uint64_t),
                                          .random_accesses = partitioned,
                                          .table_bytes = merge_table});
}

#define QUERY_KERNEL(kernel_name, first_phase, second_phase)                                       \
    .name = (kernel_name), .scratch_bytes = scratch_bytes, .group_bytes = group_bytes,             \
    .describe = describe,                                                                          \
    .probe = KERNEL_PROBE(((const struct phase[]){{"setup", kernel_setup, .setup = true},          \
                                                  {(first_phase), scan},                           \
                                                  {(second_phase), engine_merge},                  \
                                                  {0}}))

const struct kernel query_naive = {QUERY_KERNEL("naive", "aggregate", "collect")};
const struct kernel query_prefetch = {QUERY_KERNEL("prefetch", "aggregate", "collect")};
const struct kernel query_radix = {QUERY_KERNEL("radix", "partition", "aggregate"),
                                   .partitions_rows = true, .default_partitions = USUAL_PARTITIONS};
const struct kernel query_tuned = {QUERY_KERNEL("tuned", "scan", "merge"), .partitions_rows = true};
