/* The honest first attempt: a row at a time, through plain hash tables. */
#include "probes/join/kernel.h"

void joiner_insert(struct joiner *joiner, unsigned inner, const uint64_t *keys,
                   const uint16_t *digits, size_t count)
{
    index_insert(&joiner->indexes[inner], keys, digits, count);
}

/* The next slot from *at on that has the key, or NULL. */
static inline const struct slot *next_match(const struct hash_table *table, uint64_t key,
                                            uint64_t *at)
{
    for (;;) {
        const struct slot *slot = &table->slots[*at];
        if (slot->tag == 0)
            return NULL;
        *at = table_step(table, *at, 1);
        if (slot->key == key)
            return slot;
    }
}

/* Every combination of matches in this inner table and those after it. */
static void join_from(struct joiner *joiner, const struct rows *outer, uint64_t row, unsigned inner,
                      uint32_t group, uint64_t weight)
{
    const struct query *query = joiner->query;
    if (inner == query->shape->inner_count) {
        joiner->sums[group].sum += (__int128)rows_values(outer)[row] * weight;
        joiner->sums[group].rows += weight;
        return;
    }
    const struct hash_table *table = &joiner->indexes[inner].table;
    uint64_t key = rows_keys(outer, inner)[row], at = table_home(table, key);
    for (const struct slot *slot; (slot = next_match(table, key, &at));) {
        join_from(joiner, outer, row, inner + 1,
                  group + (slot->tag & TAG_DIGIT_MASK) * query->inners[inner].stride,
                  weight * (slot->tag >> TAG_DIGIT_BITS));
        if (query->unique)
            return;
    }
}

void joiner_probe_row(struct joiner *joiner, const struct rows *outer, uint64_t row)
{
    join_from(joiner, outer, row, 0, rows_codes(outer) ? rows_codes(outer)[row] : 0, 1);
}

static void probe(struct joiner *joiner, const struct rows *outer)
{
    const struct hash_table table = joiner->indexes[0].table;
    const uint64_t *keys = rows_keys(outer, 0);
    const uint8_t *codes = rows_codes(outer);
    uint32_t stride = joiner->query->inners[0].stride;
    bool unique = joiner->query->unique;
    for (uint64_t row = 0; row < outer->count; row++) {
        uint64_t at = table_home(&table, keys[row]);
        for (const struct slot *slot; (slot = next_match(&table, keys[row], &at));) {
            uint32_t group = (codes ? codes[row] : 0) + (slot->tag & TAG_DIGIT_MASK) * stride;
            join_from(joiner, outer, row, 1, group, slot->tag >> TAG_DIGIT_BITS);
            if (unique)
                break;
        }
    }
}

const struct join_routines naive_join = {INDEX_PLAIN, .insert = joiner_insert, .probe = probe};
