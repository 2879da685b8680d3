/* The first phase of a query: each thread takes its rows to an array, a table or partitions. */
#include <string.h>

#include "probes/groupby/engine/engine.h"

static inline __attribute__((always_inline)) void
copy_to_records(const struct row_block *block, size_t at, const void *column, size_t bytes)
{
#pragma GCC unroll 4
    for (size_t i = 0, count = block->count; i < count; i++) {
        prefetch_stream((const char *)column + (i + STREAM_AHEAD_ROWS) * bytes);
        memcpy((char *)block->places[i] + at, (const char *)column + i * bytes, bytes);
    }
}

static void fill_records(const struct row_layout *layout, const struct row_block *block)
{
    for (size_t w = 0; w < layout->key_words; w++)
        for (size_t i = 0, count = block->count; i < count; i++)
            block->places[i][w] = block->words[w * QUERY_BLOCK_ROWS + i];
    for (unsigned i = 0; i < layout->input_count; i++) {
        const struct aggregate_input *input = &layout->inputs[i];
        const char *values =
            (const char *)input->column->values + block->first * input->value_bytes;
        if (input->value_bytes == sizeof(int32_t))
            copy_to_records(block, input->value_at, values, sizeof(int32_t));
        else if (input->value_bytes == sizeof(int64_t))
            copy_to_records(block, input->value_at, values, sizeof(int64_t));
        if (input->column->nulls)
            copy_to_records(block, input->null_at, input->column->nulls + block->first, 1);
    }
}

static void scatter(struct scan *scan, struct slabs *slabs, struct row_block *block)
{
    size_t record_words = scan->layout.record_words;
    unsigned shift = 64 - scan->strategy.partition_bits;
    bool prefetches = scan->strategy.prefetch_from_bytes < UINT64_MAX;
    scan_pack_and_hash(scan, block);
    for (size_t i = 0; i < block->count; i++) {
        uint64_t *record = (uint64_t *)slabs->pool +
                           slabs_advance(slabs, block->hashes[i] >> shift, 1) * record_words;
        if (prefetches)
            __builtin_prefetch(record + record_words - 1, 1);
        block->places[i] = record;
    }
    fill_records(&scan->layout, block);
    scan->partitioned_references |= block->keys.has_references;
}

/* It is read for the report, when other kernels have since used the scratch memory. */
static struct scan *scan_new(struct scratch *scratch, const struct group_query *query,
                             const struct strategy *strategy)
{
    struct scan *scan = alloc_isolated(1, sizeof *scan);
    *scan =
        (struct scan){*strategy, .table = {&scan->layout, strategy->routines, scratch,
                                           .prefetch_from_bytes = strategy->prefetch_from_bytes}};
    layout_init(&scan->layout, query, strategy->text_words);
    scan->table.grid.slot_words = strategy_slot_words(strategy, &scan->layout);
    return scan;
}

static void allocate_array(struct scan *scan, struct scratch *scratch)
{
    scan->array_bytes = strategy_array_bytes(&scan->strategy, &scan->layout);
    char *base = memset(scratch_take(scratch, scan->array_bytes).base, 0, scan->array_bytes);
    scan->array.slots = (uint64_t *)(base + FALSE_SHARING_BYTES) - scan->layout.key_words;
    scan->array.slot_words = strategy_element_words(&scan->strategy, &scan->layout);
}

static void allocate_groups(struct scan *scan, struct scratch *scratch)
{
    const struct strategy *strategy = &scan->strategy;
    if (strategy->array_count > 0)
        allocate_array(scan, scratch);
    struct slot_grid groups = strategy->array_count > 0 ? scan->array : scan->table.grid;
    if (strategy->routines->whole_rows && whole_rows_suit(&scan->layout, groups.slot_words)) {
        scan->waiting = scratch_take(scratch, sizeof *scan->waiting).base;
        scan->waiting->count = 0;
    }
    table_allocate(&scan->table, strategy->table_bits);
}

void engine_scan(struct worker *w, const struct strategy *strategy)
{
    const struct kernel_config *config = w->job->config;
    struct kernel_run *run = w->job->state;
    struct kernel_thread *thread = w->state;
    struct scratch *scratch = &thread->scratch;
    struct scan *scan = thread->scan = scan_new(scratch, config->query, strategy);
    struct row_block blocks[2] = {0}, *block = blocks;
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i].words = scratch_take(scratch, block_bytes_for(&scan->layout)).base;
    uint64_t first, end;
    worker_share(w, config->query->rows, &first, &end);
    w->tally.ops += end - first;
    if (strategy->table_bits > 0) {
        allocate_groups(scan, scratch);
        first = scan_aggregate(scan, w, blocks, first, end);
    }
    struct slabs slabs = {0};
    if (first < end && !worker_stopped(w)) {
        scan->partitioned_rows = end - first;
        slabs = slabs_of_records(scratch, two_to_the(strategy->partition_bits), end - first,
                                 scan->layout.record_words * sizeof(uint64_t));
    }
    for (block->first = first; slabs.pool && block->first < end && !worker_stopped(w);
         block->first += block->count) {
        block->count = smaller(end - block->first, QUERY_BLOCK_ROWS);
        scatter(scan, &slabs, block);
    }
    run->slabs[w->index] = slabs;
}
