/* The fast path: a batch of rows goes through one step after another, each a tight loop that drops
 * the rows without a partner. The indexes are as small as the keys allow, to stay in cache. */
#include "probes/join/kernel.h"

/* When fewer than one row in this many passes the first index, most cache lines of the next column
 * are never needed. */
#define SPARSE_ONE_IN 40

static void find_candidates(const struct joiner *joiner, const struct inner_index *index,
                            const struct key_batch *batch, struct matches *matches)
{
    matches->count = 0;
    if (index->kind == INDEX_DENSE)
        joiner->matcher->dense(&index->dense, batch, 0, matches);
    else if (index->kind == INDEX_BLOOM)
        joiner->matcher->bloom(&index->bloom, batch, 0, matches);
    else
        for (; matches->count < batch->count; matches->count++)
            matches->rows[matches->count] = (uint32_t)matches->count;
}

static void find_matches(const struct joiner *joiner, const struct inner_index *index,
                         const struct key_batch *batch, struct matches *matches)
{
    find_candidates(joiner, index, batch, matches);
    if (index->kind != INDEX_DENSE)
        match_buckets(joiner->matcher, &index->table, batch->keys, index->kind == INDEX_BLOOM,
                      matches);
}

static struct key_batch first_keys(const struct query *query, const struct rows *batch)
{
    const struct inner_table *first = &query->inners[0];
    const void *next_column = batch->columns[query->shape->inner_count > 1 ? 1 : COLUMN_VALUE];
    bool sparse = first->statistics.chosen_rows * SPARSE_ONE_IN < first->table.rows.count;
    uintptr_t next_keys = (uintptr_t)rows_keys(batch, 0) + BATCH_ROWS * sizeof(uint64_t);
    return (struct key_batch){rows_keys(batch, 0),
                              batch->count,
                              {next_keys, sparse ? next_keys : (uintptr_t)next_column}};
}

/* Duplicate keys give a row any number of partners, so after the filter it goes alone. */
static void probe_duplicates(struct joiner *joiner, const struct rows *batch)
{
    const struct hash_table *table = &joiner->indexes[0].table;
    struct key_batch keys = first_keys(joiner->query, batch);
    struct matches candidates;
    find_candidates(joiner, &joiner->indexes[0], &keys, &candidates);
    for (size_t i = 0; i < candidates.count; i++)
        __builtin_prefetch(&table->slots[table_home(table, keys.keys[candidates.rows[i]])]);
    for (size_t i = 0; i < candidates.count; i++)
        joiner_probe_row(joiner, batch, candidates.rows[i]);
}

/* `live` has the surviving rows, and in place of digits their groups so far, over the first stride.
 */
static void meet_inner(const struct joiner *joiner, const struct rows *batch, unsigned inner,
                       struct matches *live)
{
    uint64_t keys[BATCH_ROWS];
    for (size_t i = 0; i < live->count; i++)
        keys[i] = rows_keys(batch, inner)[live->rows[i]];
    struct key_batch survivors = {keys, live->count, {(uintptr_t)keys, (uintptr_t)keys}};
    struct matches found;
    find_matches(joiner, &joiner->indexes[inner], &survivors, &found);

    const struct inner_table *inners = joiner->query->inners;
    uint32_t stride = inners[inner].stride / inners[0].stride;
    for (size_t i = 0; i < found.count; i++) {
        found.digits[i] = found.digits[i] * stride + live->digits[found.rows[i]];
        found.rows[i] = live->rows[found.rows[i]];
    }
    for (live->count = 0; live->count < found.count; live->count++) {
        live->rows[live->count] = found.rows[live->count];
        live->digits[live->count] = found.digits[live->count];
    }
}

void joiner_probe_batch(struct joiner *joiner, const struct rows *batch)
{
    const struct query *query = joiner->query;
    if (!query->unique) {
        probe_duplicates(joiner, batch);
        return;
    }
    struct key_batch keys = first_keys(query, batch);
    struct matches live;
    find_matches(joiner, &joiner->indexes[0], &keys, &live);
    for (unsigned inner = 1; inner < query->shape->inner_count && live.count > 0; inner++)
        meet_inner(joiner, batch, inner, &live);

    struct group_sum *sums = joiner->sums;
    const int64_t *values = rows_values(batch);
    const uint8_t *codes = rows_codes(batch);
    uint32_t stride = query->inners[0].stride;
    for (size_t i = 0, count = live.count; i < count; i++) {
        uint32_t row = live.rows[i];
        struct group_sum *group = &sums[live.digits[i] * stride + (codes ? codes[row] : 0)];
        group->sum += values[row];
        group->rows++;
    }
}

static void probe(struct joiner *joiner, const struct rows *outer)
{
    for (uint64_t first = 0; first < outer->count; first += BATCH_ROWS) {
        struct rows batch = rows_slice(outer, first, BATCH_ROWS);
        joiner_probe_batch(joiner, &batch);
    }
}

const struct join_routines tuned_join = {INDEX_DENSE, .insert = joiner_insert, .probe = probe};
