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
    size_t bytes = two_to_the(bits) * table->layout->slot_words * sizeof(uint64_t);
    table->block = table->block.base ? scratch_take_opposite(table->scratch, table->block, bytes)
                                     : scratch_take(table->scratch, bytes);
    table->bits = bits;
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
    uint64_t mask = two_to_the(table->bits) - 1;
    for (uint64_t at = table_home(table, hash);; at = (at + 1) & mask) {
        uint64_t *slot = table_slot(table, at);
        if (slot[layout->key_words] == 0) {
            for (size_t w = 0; w < layout->key_words; w++)
                slot[w] = key.words[w * key.word_step];
            return slot;
        }
        if (key_equals(layout, key, slot))
            return slot;
    }
}

void table_make_room(struct group_table *table, size_t new_groups)
{
    if (table->used + new_groups <= two_to_the(table->bits) / 8 * FULL_AT_EIGHTHS)
        return;
    const struct row_layout *layout = table->layout;
    struct group_table old = *table;
    table_allocate(table, old.bits + 1);
    for (uint64_t at = 0; at < two_to_the(old.bits); at++) {
        const uint64_t *slot = table_slot(&old, at);
        struct packed_keys key = key_of_slot(&old, slot);
        if (slot[layout->key_words] != 0)
            memcpy(claim_slot(table, key, key_hash(layout, key)), slot,
                   layout->slot_words * sizeof *slot);
    }
    scratch_return(table->scratch, old.block);
}

/* A probe that runs on into the next slot would otherwise wait for all of a miss. */
static inline void prefetch_slot(const uint64_t *slot, size_t slot_words)
{
    __builtin_prefetch(slot, 1);
    __builtin_prefetch(slot + slot_words, 1);
}

/* A free slot has the key of zeros, and is right to count that key. */
static inline __attribute__((always_inline)) void
find_by_words(struct group_table *table, struct packed_keys keys, const uint64_t *hashes,
              size_t count, uint64_t **slots, size_t key_words, bool prefetches)
{
    size_t slot_words = table->layout->slot_words;
    uint64_t *base = table_slot(table, 0), *end = table_slot(table, two_to_the(table->bits));
    uint64_t added = 0;
    struct group_table shape = *table;
    for (size_t i = 0; prefetches && i < smaller(count, PREFETCH_ROWS); i++)
        prefetch_slot(base + table_home(&shape, hashes[i]) * slot_words, slot_words);
    for (size_t i = 0; i < count; i++) {
        if (prefetches && i + PREFETCH_ROWS < count)
            prefetch_slot(base + table_home(&shape, hashes[i + PREFETCH_ROWS]) * slot_words,
                          slot_words);
        const uint64_t *key = keys.words + i * keys.row_step;
        uint64_t *slot = base + table_home(&shape, hashes[i]) * slot_words;
        for (;;) {
            uint64_t difference = 0;
            for (size_t w = 0; w < key_words; w++)
                difference |= slot[w] ^ key[w * keys.word_step];
            if (__builtin_expect(difference == 0, 1))
                break;
            if (slot[key_words] == 0) {
                for (size_t w = 0; w < key_words; w++)
                    slot[w] = key[w * keys.word_step];
                break;
            }
            slot = slot + slot_words == end ? base : slot + slot_words;
        }
        added += slot[key_words]++ == 0;
        slots[i] = slot;
    }
    table->used += added;
}

static inline __attribute__((always_inline)) void
find_by_width(struct group_table *table, struct packed_keys keys, const uint64_t *hashes,
              size_t count, uint64_t **slots, bool prefetches)
{
    size_t key_words = table->layout->key_words;
    if (key_words == 1)
        find_by_words(table, keys, hashes, count, slots, 1, prefetches);
    else if (key_words == 2)
        find_by_words(table, keys, hashes, count, slots, 2, prefetches);
    else
        find_by_words(table, keys, hashes, count, slots, key_words, prefetches);
}

/* Comparing a long text needs the slot, then two rows' offsets, then their bytes. Each step is
 * prefetched for the whole block before the next. */
static void prefetch_texts(const struct group_table *table, struct packed_keys keys,
                           const uint64_t *hashes, size_t count, uint64_t **homes)
{
    const struct row_layout *layout = table->layout;
    for (size_t i = 0; i < count; i++) {
        homes[i] = table_slot(table, table_home(table, hashes[i]));
        prefetch_slot(homes[i], layout->slot_words);
    }
    for (enum text_part part = TEXT_OFFSETS; part <= TEXT_BYTES; part++) {
        for (size_t i = 0; i < count; i++) {
            key_prefetch_texts(layout, key_of_slot(table, homes[i]), part);
            if (table->partition_bits > 0)
                key_prefetch_texts(layout, packed_keys_from(keys, i), part);
        }
    }
}

void table_find(struct group_table *table, struct packed_keys keys, const uint64_t *hashes,
                size_t count, uint64_t **slots)
{
    bool prefetches = table->block.bytes >= table->prefetch_from_bytes;
    if (!keys.has_references) {
        if (prefetches)
            find_by_width(table, keys, hashes, count, slots, true);
        else
            find_by_width(table, keys, hashes, count, slots, false);
        return;
    }
    table->has_references = true;
    /* The texts of a partition's rows are scattered over the input, however small its table is. */
    if (prefetches || (table->partition_bits > 0 && table->prefetch_from_bytes < UINT64_MAX))
        prefetch_texts(table, keys, hashes, count, slots);
    for (size_t i = 0; i < count; i++) {
        slots[i] = claim_slot(table, packed_keys_from(keys, i), hashes[i]);
        table->used += slots[i][table->layout->key_words]++ == 0;
    }
}

/* Probing may have pushed a group past the last slot of its partition, but not past a free one. */
void table_merge(struct group_table *table, const struct group_table *from, uint64_t partition)
{
    const struct row_layout *layout = table->layout;
    uint64_t span = UINT64_MAX >> table->partition_bits, first = partition * (span + 1);
    uint64_t start = table_home(from, first), end = table_home(from, first + span);
    uint64_t mask = two_to_the(from->bits) - 1;
    table->has_references |= from->has_references;
    for (uint64_t at = start; at - start <= mask; at++) {
        const uint64_t *group = table_slot(from, at & mask);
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
