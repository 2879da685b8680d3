/* Finding, adding and moving groups. */
#include "probes/groupby/engine/table.h"

#include <string.h>

#include "base/arithmetic.h"
#include "probes/groupby/engine/states.h"

#define FULL_AT_EIGHTHS 5
/* Far enough ahead to cover a trip to DRAM. */
#define PREFETCH_ROWS 32

unsigned table_bits_for(uint64_t groups)
{
    return bits_for(divided_up(groups + QUERY_BLOCK_ROWS, FULL_AT_EIGHTHS) * 8);
}

void table_allocate(struct group_table *table, unsigned bits)
{
    size_t bytes = two_to_the(bits) * table->grid.slot_words * sizeof(uint64_t);
    table->block = table->block.base ? scratch_take_opposite(table->scratch, table->block, bytes)
                                     : scratch_take(table->scratch, bytes);
    table->grid.slots = table->block.base;
    table->grid.bits = bits;
    memset(table->block.base, 0, bytes);
}

static struct packed_keys key_of_slot(const struct group_table *table, const uint64_t *slot)
{
    return (struct packed_keys){slot, .word_step = 1, .has_references = table->has_references};
}

/* Gives the key's slot, or the free one that now holds the key and whose rows are still 0. */
static uint64_t *claim_slot(const struct group_table *table, struct packed_keys key, uint64_t hash)
{
    const struct row_layout *layout = table->layout;
    uint64_t mask = two_to_the(table->grid.bits) - 1;
    for (uint64_t at = grid_home(table->grid, hash);; at = (at + 1) & mask) {
        uint64_t *slot = grid_slot(table->grid, at);
        if (slot[layout->key_words] == 0) {
            for (size_t w = 0; w < layout->key_words; w++)
                slot[w] = key.words[w * key.word_step];
            return slot;
        }
        if (key_equals(layout, key, slot))
            return slot;
    }
}

bool table_has_room(const struct group_table *table, size_t new_groups)
{
    return table->used + new_groups <= two_to_the(table->grid.bits) / 8 * FULL_AT_EIGHTHS;
}

void table_make_room(struct group_table *table, size_t new_groups)
{
    if (table_has_room(table, new_groups))
        return;
    const struct row_layout *layout = table->layout;
    struct group_table old = *table;
    table_allocate(table, old.grid.bits + 1);
    for (uint64_t at = 0; at < two_to_the(old.grid.bits); at++) {
        const uint64_t *slot = grid_slot(old.grid, at);
        struct packed_keys key = key_of_slot(&old, slot);
        if (slot[layout->key_words] != 0)
            memcpy(claim_slot(table, key, key_hash(layout, key)), slot,
                   layout->slot_words * sizeof *slot);
    }
    scratch_return(table->scratch, old.block);
}

static inline void prefetch_slot(const uint64_t *slot, size_t slot_words)
{
    __builtin_prefetch(slot, 1);
    __builtin_prefetch(slot + slot_words - 1, 1);
}

static inline __attribute__((always_inline)) bool has_key(const uint64_t *slot, const uint64_t *key,
                                                          size_t word_step, size_t key_words)
{
    uint64_t difference = 0;
    for (size_t w = 0; w < key_words; w++)
        difference |= slot[w] ^ key[w * word_step];
    return difference == 0;
}

/* Searches on from `slot`. A free slot has the key of zeros, and is right to count that key. */
static inline __attribute__((always_inline)) uint64_t *probe(struct slot_grid grid, uint64_t *slot,
                                                             const uint64_t *key, size_t word_step,
                                                             size_t key_words)
{
    while (__builtin_expect(!has_key(slot, key, word_step, key_words), 0)) {
        if (slot[key_words] == 0) {
            for (size_t w = 0; w < key_words; w++)
                slot[w] = key[w * word_step];
            break;
        }
        slot += grid.slot_words;
        if (slot == grid_slot(grid, two_to_the(grid.bits)))
            slot = grid.slots;
    }
    return slot;
}

/* Counts the rows that find their group at its home, and lists the others. It has no branch that
 * depends on a slot, since a wrong guess would discard the loads that are under way. */
static inline __attribute__((always_inline)) size_t
count_at_home(size_t slot_words, struct packed_keys keys, size_t count, uint64_t *const *homes,
              size_t key_words, uint16_t *others)
{
    size_t other_count = 0;
    for (size_t i = 0; i < smaller(count, PREFETCH_ROWS); i++)
        prefetch_slot(homes[i], slot_words);
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_ROWS < count)
            prefetch_slot(homes[i + PREFETCH_ROWS], slot_words);
        uint64_t *slot = homes[i];
        bool found = has_key(slot, keys.words + i * keys.row_step, keys.word_step, key_words) &
                     (slot[key_words] != 0);
        slot[key_words] += found;
        others[other_count] = (uint16_t)i;
        other_count += !found;
    }
    for (size_t n = 0; n < other_count; n++)
        prefetch_slot(homes[others[n]] + slot_words, slot_words);
    return other_count;
}

static inline __attribute__((always_inline)) void find_by_words(struct group_table *table,
                                                                struct packed_keys keys,
                                                                size_t count, uint64_t **slots,
                                                                size_t key_words, bool prefetches)
{
    struct slot_grid grid = table->grid;
    uint16_t others[QUERY_BLOCK_ROWS];
    if (prefetches)
        count = count_at_home(grid.slot_words, keys, count, slots, key_words, others);
    uint64_t added = 0;
    for (size_t n = 0; n < count; n++) {
        size_t i = prefetches ? others[n] : n;
        uint64_t *slot =
            probe(grid, slots[i], keys.words + i * keys.row_step, keys.word_step, key_words);
        slots[i] = slot;
        added += slot[key_words]++ == 0;
    }
    table->used += added;
}

static inline __attribute__((always_inline)) void find_by_width(struct group_table *table,
                                                                struct packed_keys keys,
                                                                size_t count, uint64_t **slots,
                                                                bool prefetches)
{
    size_t key_words = table->layout->key_words;
    if (key_words == 1)
        find_by_words(table, keys, count, slots, 1, prefetches);
    else if (key_words == 2)
        find_by_words(table, keys, count, slots, 2, prefetches);
    else
        find_by_words(table, keys, count, slots, key_words, prefetches);
}

/* Comparing a long text needs the slot, then two rows' offsets, then their bytes. Each step is
 * prefetched for the whole block before the next. */
static void prefetch_texts(const struct group_table *table, struct packed_keys keys, size_t count,
                           uint64_t *const *homes)
{
    const struct row_layout *layout = table->layout;
    for (size_t i = 0; i < count; i++)
        prefetch_slot(homes[i], layout->slot_words);
    for (enum text_part part = TEXT_OFFSETS; part <= TEXT_BYTES; part++) {
        for (size_t i = 0; i < count; i++) {
            key_prefetch_texts(layout, key_of_slot(table, homes[i]), part);
            if (table->grid.partition_bits > 0)
                key_prefetch_texts(layout, packed_keys_from(keys, i), part);
        }
    }
}

void table_find(struct group_table *table, struct packed_keys keys, const uint64_t *hashes,
                size_t count, uint64_t **slots)
{
    bool prefetches = table_prefetches(table);
    table->routines->find_homes(table->grid, hashes, count, slots);
    if (!keys.has_references) {
        if (prefetches)
            find_by_width(table, keys, count, slots, true);
        else
            find_by_width(table, keys, count, slots, false);
        return;
    }
    table->has_references = true;
    /* The texts of a partition's rows are scattered over the input, however small its table is. */
    if (prefetches || (table->grid.partition_bits > 0 && table->prefetch_from_bytes < UINT64_MAX))
        prefetch_texts(table, keys, count, slots);
    for (size_t i = 0; i < count; i++) {
        slots[i] = claim_slot(table, packed_keys_from(keys, i), hashes[i]);
        table->used += slots[i][table->layout->key_words]++ == 0;
    }
}

/* Probing may have pushed a group past the last slot of its partition, but not past a free one. */
void table_merge(struct group_table *table, const struct group_table *from, uint64_t partition)
{
    const struct row_layout *layout = table->layout;
    uint64_t span = UINT64_MAX >> table->grid.partition_bits, first = partition * (span + 1);
    uint64_t start = grid_home(from->grid, first), end = grid_home(from->grid, first + span);
    uint64_t mask = two_to_the(from->grid.bits) - 1;
    table->has_references |= from->has_references;
    for (uint64_t at = start; at - start <= mask; at++) {
        const uint64_t *group = grid_slot(from->grid, at & mask);
        if (group[layout->key_words] == 0) {
            if (at >= end)
                break;
            continue;
        }
        struct packed_keys key = key_of_slot(from, group);
        uint64_t hash = key_hash(layout, key);
        if (hash - first > span)
            continue;
        table_make_room(table, 1);
        uint64_t *slot = claim_slot(table, key, hash);
        table->used += slot[layout->key_words] == 0;
        states_merge(layout, slot, group);
    }
}
