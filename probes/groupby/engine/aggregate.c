/* Adding a thread's rows to its own array or table, a block at a time. */
#include <string.h>

#include "probes/groupby/engine/engine.h"
#include "probes/groupby/engine/states.h"

#define PREFETCH_ROWS 32
#define FREQUENCY_TEST_ROWS 16
#define SPARE_SLOTS 8

/* Each row of one group waits for the store of the row before. So the rows of a frequent group take
 * turns among spare slots, which are added to it afterwards. */
struct spread {
    _Alignas(LINE_BYTES) uint64_t spares[SPARE_SLOTS * (MOST_SLOT_WORDS + MOST_LANES)];
    uint64_t *places[QUERY_BLOCK_ROWS];
    uint64_t *frequent; /* NULL if no group has most of the block's rows */
    size_t spare_words;
};

static void find_in_table(struct scan *scan, struct row_block *block)
{
    scan_pack_and_hash(scan, block);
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
    uint64_t *base = scan->array.slots, rows_word = scan->layout.key_words;
    uint64_t step = scan->array.slot_words;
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
    if (scan->array_bytes >= scan->strategy.prefetch_from_bytes)
        any_outside = is_narrow ? index_array(scan, block, true, true)
                                : index_array(scan, block, false, true);
    else
        any_outside = is_narrow ? index_array(scan, block, true, false)
                                : index_array(scan, block, false, false);
    if (!any_outside)
        return;
    scan_pack_and_hash(scan, block);
    table_make_room(&scan->table, block->count);
    for (size_t i = 0; i < block->count; i++)
        if (!block->places[i])
            table_find(&scan->table, packed_keys_from(block->keys, i), &block->hashes[i], 1,
                       &block->places[i]);
}

static uint64_t *frequent_slot(const struct scan *scan, const struct row_block *block)
{
    if (!scan->strategy.spreads_frequent_group || block->count < QUERY_BLOCK_ROWS)
        return NULL;
    uint64_t *candidate = block->places[QUERY_BLOCK_ROWS / 2];
    unsigned found = 0;
    for (size_t i = 0; i < QUERY_BLOCK_ROWS; i += QUERY_BLOCK_ROWS / FREQUENCY_TEST_ROWS)
        found += block->places[i] == candidate;
    bool is_frequent = found > FREQUENCY_TEST_ROWS / 2 && candidate[scan->layout.key_words] != 0;
    return is_frequent ? candidate : NULL;
}

/* Returns where each row goes. */
static uint64_t *const *spread_rows(struct spread *spread, const struct scan *scan,
                                    const struct row_block *block)
{
    const uint64_t *frequent = spread->frequent = frequent_slot(scan, block);
    if (!frequent)
        return block->places;
    size_t key_words = scan->layout.key_words;
    spread->spare_words =
        rounded_up(larger(scan->layout.slot_words, key_words + scan->array.slot_words), MOST_LANES);
    memset(spread->spares, 0, SPARE_SLOTS * spread->spare_words * sizeof *frequent);
    for (size_t s = 0; s < SPARE_SLOTS; s++) {
        uint64_t *spare = spread->spares + s * spread->spare_words;
        memcpy(spare, frequent, key_words * sizeof *spare);

        uintptr_t distance = (uintptr_t)spare - (uintptr_t)frequent;
#pragma GCC unroll 8
        for (size_t i = s; i < QUERY_BLOCK_ROWS; i += SPARE_SLOTS)
            spread->places[i] = (uint64_t *)((uintptr_t)block->places[i] +
                                             (block->places[i] == frequent) * distance);
    }
    return spread->places;
}

static void gather_spares(const struct spread *spread, const struct row_layout *layout)
{
    for (size_t s = 0; spread->frequent && s < SPARE_SLOTS; s++)
        states_merge(layout, spread->frequent, spread->spares + s * spread->spare_words);
}

static void add_by_states(struct scan *scan, struct row_block *block)
{
    struct spread spread;
    (scan->strategy.array_count > 0 ? find_in_array : find_in_table)(scan, block);
    states_add_rows(&scan->layout, block->first, block->count, spread_rows(&spread, scan, block));
    gather_spares(&spread, &scan->layout);
}

static void find_homes(const struct scan *scan, struct row_block *block)
{
    scan->strategy.routines->find_homes(scan->table.grid, block->hashes, block->count,
                                        block->places);
    block->table_bits = scan->table.grid.bits;
}

/* Finds the homes of a block's rows, if they can be added whole. */
static bool prepare_whole_rows(const struct scan *scan, struct row_block *block)
{
    const struct strategy *strategy = &scan->strategy;
    if (!scan->waiting || block->count < QUERY_BLOCK_ROWS)
        return false;
    if (strategy->array_count > 0)
        return strategy->routines->whole_rows->find_in_array(
            scan->layout.fields[0].column, block->first, strategy->array_first,
            strategy->array_count, scan->array, block->places);
    if (scan->table.has_references)
        return false;
    scan_pack_and_hash(scan, block);
    find_homes(scan, block);
    return !block->keys.has_references;
}

static void settle(struct scan *scan)
{
    if (scan->waiting)
        scan->strategy.routines->whole_rows->settle(&scan->table, scan->waiting);
}

static void add_whole_rows(struct scan *scan, struct row_block *block, uint64_t *const *upcoming)
{
    const struct row_routines *routines = scan->strategy.routines->whole_rows;
    bool has_array = scan->strategy.array_count > 0;
    if (!has_array && !table_has_room(&scan->table, scan->waiting->count + block->count)) {
        settle(scan);
        table_make_room(&scan->table, block->count);
    }
    if (!has_array && block->table_bits != scan->table.grid.bits)
        find_homes(scan, block);
    struct spread spread;
    struct whole_rows rows = {
        &scan->layout, block->first, block->words, block->places, spread_rows(&spread, scan, block),
        upcoming};
    if (has_array)
        routines->add_to_array(&rows, scan->array.slot_words);
    else
        routines->add_to_table(&rows, &scan->table, scan->waiting);
    gather_spares(&spread, &scan->layout);
}

/* Each block is prepared before the one before it is added, so that its slots can be prefetched
 * meanwhile. */
uint64_t scan_aggregate(struct scan *scan, struct worker *w, struct row_block blocks[2],
                        uint64_t first, uint64_t end)
{
    struct row_block *block = &blocks[0], *next = &blocks[1];
    block->first = first;
    block->count = smaller(end - first, QUERY_BLOCK_ROWS);
    bool is_whole = prepare_whole_rows(scan, block);
    while (block->count > 0 && scan->table.used <= scan->strategy.table_most_groups &&
           !worker_stopped(w)) {
        next->first = block->first + block->count;
        next->count = smaller(end - next->first, QUERY_BLOCK_ROWS);
        bool next_is_whole = prepare_whole_rows(scan, next);
        if (is_whole) {
            add_whole_rows(scan, block,
                           next_is_whole && scan_prefetches(scan) ? next->places : NULL);
        } else {
            settle(scan);
            add_by_states(scan, block);
        }
        struct row_block *added = block;
        block = next;
        next = added;
        is_whole = next_is_whole;
    }
    settle(scan);
    return block->first;
}
