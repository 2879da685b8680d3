/* The first phase of a query: each thread takes its rows to an array, a table or partitions. */
#include <string.h>

#include "probes/groupby/engine/engine.h"
#include "probes/groupby/engine/states.h"

#define PREFETCH_ROWS 32
#define FREQUENCY_TEST_ROWS 16
#define SPARE_SLOTS 4

/* One block of rows, on its way. */
struct row_block {
    uint64_t first;
    size_t count;
    struct packed_keys keys;
    uint64_t *words;
    _Alignas(FALSE_SHARING_BYTES) uint64_t hashes[QUERY_BLOCK_ROWS];
    uint64_t *places[QUERY_BLOCK_ROWS]; /* each row's slot, or its record in a partition */
    uint64_t spares[SPARE_SLOTS * MOST_SLOT_WORDS];
};

static void pack_and_hash(const struct scan *scan, struct row_block *block)
{
    const struct key_routines *routines = scan->strategy.routines;
    block->keys = keys_pack(&scan->layout, routines, block->first, block->count, block->words);
    keys_hash(&scan->layout, routines, block->keys, block->count, block->hashes);
}

static void find_in_table(struct scan *scan, struct row_block *block)
{
    pack_and_hash(scan, block);
    table_make_room(&scan->table, block->count);
    table_find(&scan->table, block->keys, block->hashes, block->count, block->places);
}

static inline __attribute__((always_inline)) uint64_t key_at(const void *keys, uint64_t row,
                                                             bool is_narrow)
{
    return (uint64_t)(is_narrow ? ((const int32_t *)keys)[row] : ((const int64_t *)keys)[row]);
}

/* Leaves NULL as the place of a row whose key is NULL or outside the array, and returns whether
 * there was one. */
static inline __attribute__((always_inline)) bool
index_array(const struct scan *scan, struct row_block *block, bool is_narrow, bool prefetches)
{
    const struct typed_column *column = scan->layout.fields[0].column;
    const char *keys = (const char *)column->values + block->first * column_step(column);
    const uint8_t *nulls = column->nulls ? column->nulls + block->first : NULL;
    uint64_t least = (uint64_t)scan->strategy.array_first, count = scan->strategy.array_count;
    uint64_t *base = scan->array.base, rows_word = scan->layout.key_words;
    uint64_t step = scan->layout.slot_words - rows_word;
    /* Reading ahead must stay inside the column. */
    prefetches &= block->first + block->count + PREFETCH_ROWS <= scan->layout.query->rows;
    bool any_outside = false;
#pragma GCC unroll 4
    for (size_t i = 0, rows = block->count; i < rows; i++) {
        prefetch_stream(keys + (i + STREAM_AHEAD_ROWS) * (is_narrow ? 4 : 8));
        if (prefetches) {
            uint64_t later = smaller(key_at(keys, i + PREFETCH_ROWS, is_narrow) - least, count);
            __builtin_prefetch(base + later * step + rows_word, 1);
            __builtin_prefetch(base + later * step + rows_word + step - 1, 1);
        }
        uint64_t index = key_at(keys, i, is_narrow) - least, *slot = NULL;
        if (__builtin_expect(index < count && !(nulls && nulls[i]), 1)) {
            slot = base + index * step;
            slot[rows_word]++;
        } else {
            any_outside = true;
        }
        block->places[i] = slot;
    }
    return any_outside;
}

static void find_in_array(struct scan *scan, struct row_block *block)
{
    bool is_narrow = scan->layout.fields[0].column->type == COLUMN_INT32, any_outside;
    if (scan->array.bytes >= scan->strategy.prefetch_from_bytes)
        any_outside = is_narrow ? index_array(scan, block, true, true)
                                : index_array(scan, block, false, true);
    else
        any_outside = is_narrow ? index_array(scan, block, true, false)
                                : index_array(scan, block, false, false);
    if (!any_outside)
        return;
    pack_and_hash(scan, block);
    table_make_room(&scan->table, block->count);
    for (size_t i = 0; i < block->count; i++)
        if (!block->places[i])
            table_find(&scan->table, packed_keys_from(block->keys, i), &block->hashes[i], 1,
                       &block->places[i]);
}

/* The slot of a group that has most of the block's rows, or NULL. */
static uint64_t *frequent_slot(const struct row_block *block)
{
    uint64_t *candidate = block->places[QUERY_BLOCK_ROWS / 2];
    unsigned found = 0;
    for (size_t i = 0; i < QUERY_BLOCK_ROWS; i += QUERY_BLOCK_ROWS / FREQUENCY_TEST_ROWS)
        found += block->places[i] == candidate;
    return found > FREQUENCY_TEST_ROWS / 2 ? candidate : NULL;
}

/* Each row of one group waits for the store of the row before. So the rows of a frequent group take
 * turns among spare slots, which are added to it afterwards. */
static void add_to_states(const struct scan *scan, struct row_block *block)
{
    const struct row_layout *layout = &scan->layout;
    bool may_spread = scan->strategy.spreads_frequent_group && block->count == QUERY_BLOCK_ROWS;
    uint64_t *frequent = may_spread ? frequent_slot(block) : NULL;
    if (frequent) {
        memset(block->spares, 0, SPARE_SLOTS * layout->slot_words * sizeof *frequent);
        for (size_t s = 0; s < SPARE_SLOTS; s++) {
            uint64_t *spare = block->spares + s * layout->slot_words;
#pragma GCC unroll 8
            for (size_t i = s; i < QUERY_BLOCK_ROWS; i += SPARE_SLOTS)
                block->places[i] = (uint64_t *)((uintptr_t)block->places[i] +
                                                (block->places[i] == frequent) *
                                                    ((uintptr_t)spare - (uintptr_t)frequent));
        }
    }
    states_add_rows(layout, block->first, block->count, block->places);
    for (size_t s = 0; frequent && s < SPARE_SLOTS; s++)
        states_merge(layout, frequent, block->spares + s * layout->slot_words);
}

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
    pack_and_hash(scan, block);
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
    scan->table.grid.slot_words = padded_slot_words(&scan->layout, strategy->pads_slots);
    return scan;
}

/* The keys that the first element lacks lie before a cache line's start, so that the elements are
 * aligned. */
static void allocate_array(struct scan *scan, struct scratch *scratch)
{
    size_t bytes = array_bytes_for(&scan->layout, scan->strategy.array_count);
    size_t skip = FALSE_SHARING_BYTES - scan->layout.key_words * sizeof(uint64_t);
    scan->array = (struct block){(char *)scratch_take(scratch, skip + bytes).base + skip, bytes};
    memset(scan->array.base, 0, bytes);
}

void engine_scan(struct worker *w, const struct strategy *strategy)
{
    const struct kernel_config *config = w->job->config;
    struct kernel_run *run = w->job->state;
    struct kernel_thread *thread = w->state;
    struct scratch *scratch = &thread->scratch;
    struct scan *scan = thread->scan = scan_new(scratch, config->query, strategy);
    struct row_block block = {0};
    block.words =
        scratch_take(scratch, scan->layout.key_words * QUERY_BLOCK_ROWS * sizeof *block.words).base;
    uint64_t end;
    worker_share(w, config->query->rows, &block.first, &end);
    w->tally.ops += end - block.first;
    if (strategy->array_count > 0)
        allocate_array(scan, scratch);
    if (strategy->table_bits > 0)
        table_allocate(&scan->table, strategy->table_bits);

    struct slabs slabs = {0};
    for (; block.first < end && !worker_stopped(w); block.first += block.count) {
        block.count = smaller(end - block.first, QUERY_BLOCK_ROWS);
        if (strategy->table_bits > 0 && scan->table.used <= strategy->table_most_groups) {
            (strategy->array_count > 0 ? find_in_array : find_in_table)(scan, &block);
            add_to_states(scan, &block);
            continue;
        }
        if (!slabs.pool) {
            scan->partitioned_rows = end - block.first;
            slabs = slabs_of_records(scratch, two_to_the(strategy->partition_bits),
                                     scan->partitioned_rows,
                                     scan->layout.record_words * sizeof(uint64_t));
        }
        scatter(scan, &slabs, &block);
    }
    run->slabs[w->index] = slabs;
}
