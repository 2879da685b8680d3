/* The fast path: a batch of rows goes through one index after another, each in a tight loop that
 * drops the rows without a partner. The indexes are as small as the keys allow, to stay in cache.
 */
#include "base/alloc.h"
#include "probes/join/kernel.h"

/* A batch that has met the first index. */
struct started_batch {
    struct rows rows;
    struct matches live;
    struct column_fetch fetch;
};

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

static void meet_first_inner(const struct joiner *joiner, struct started_batch *batch,
                             struct column_fetch *earlier)
{
    const uint64_t *keys = rows_keys(&batch->rows, 0);
    find_candidates(joiner, &joiner->indexes[0],
                    &(struct key_batch){keys, batch->rows.count, earlier}, &batch->live);
}

/* Repeated keys give a row any number of partners, so after the filter it goes alone. */
static void probe_repeated_keys(struct joiner *joiner, struct started_batch *batch)
{
    const struct hash_table *table = &joiner->indexes[0].table;
    const uint64_t *keys = rows_keys(&batch->rows, 0);
    meet_first_inner(joiner, batch, &(struct column_fetch){0});
    for (size_t i = 0; i < batch->live.count; i++)
        __builtin_prefetch(&table->slots[table_home(table, keys[batch->live.rows[i]])]);
    for (size_t i = 0; i < batch->live.count; i++)
        joiner_probe_row(joiner, &batch->rows, batch->live.rows[i]);
}

/* A filter only says that a row may have a partner. */
static void confirm_candidates(const struct joiner *joiner, const struct inner_index *index,
                               const uint64_t *keys, struct matches *matches)
{
    if (index->kind != INDEX_DENSE)
        joiner->matcher->buckets(&index->table, keys, matches);
}

/* The column that is read for the rows that pass this index. */
static const void *column_after(const struct joiner *joiner, const struct rows *rows,
                                unsigned inner)
{
    bool is_last = inner + 1 == joiner->query->shape->inner_count;
    return rows->columns[is_last ? COLUMN_VALUE : COLUMN_KEY + inner + 1];
}

static void start_batch(const struct joiner *joiner, struct started_batch *batch,
                        struct column_fetch *earlier)
{
    const struct rows *rows = &batch->rows;
    meet_first_inner(joiner, batch, earlier);
    batch->fetch =
        (struct column_fetch){column_after(joiner, rows, 0), batch->live.rows, batch->live.count};
    for (size_t row = 0; rows_codes(rows) && row < rows->count; row += LINE_BYTES)
        prefetch_row(rows_codes(rows), sizeof(uint8_t), row);
}

/* The live rows have, in place of a digit, their group so far divided by the first stride. */
static void meet_inner(const struct joiner *joiner, struct started_batch *batch, unsigned inner)
{
    const struct inner_index *index = &joiner->indexes[inner];
    struct matches *live = &batch->live, found;
    uint64_t keys[BATCH_ROWS];
    for (size_t i = 0; i < live->count; i++)
        keys[i] = rows_keys(&batch->rows, inner)[live->rows[i]];
    struct key_batch survivors = {keys, live->count, &(struct column_fetch){0}};
    find_candidates(joiner, index, &survivors, &found);
    confirm_candidates(joiner, index, keys, &found);

    const struct inner_table *inners = joiner->query->inners;
    uint32_t stride = inners[inner].stride / inners[0].stride;
    for (size_t i = 0; i < found.count; i++) {
        found.digits[i] = found.digits[i] * stride + live->digits[found.rows[i]];
        found.rows[i] = live->rows[found.rows[i]];
        prefetch_row(column_after(joiner, &batch->rows, inner), sizeof(int64_t), found.rows[i]);
    }
    for (live->count = 0; live->count < found.count; live->count++) {
        live->rows[live->count] = found.rows[live->count];
        live->digits[live->count] = found.digits[live->count];
    }
}

static void add_to_groups(const struct joiner *joiner, const struct started_batch *batch)
{
    const int64_t *values = rows_values(&batch->rows);
    const uint8_t *codes = rows_codes(&batch->rows);
    struct group_sum *sums = joiner->sums;
    uint32_t stride = joiner->query->inners[0].stride;
    for (size_t i = 0, count = batch->live.count; i < count; i++) {
        uint32_t row = batch->live.rows[i];
        struct group_sum *group = &sums[batch->live.digits[i] * stride + (codes ? codes[row] : 0)];
        group->sum += values[row];
        group->rows++;
    }
}

static void finish_batch(const struct joiner *joiner, struct started_batch *batch)
{
    struct column_fetch rest = batch->fetch;
    column_fetch_advance(&rest, rest.count);
    confirm_candidates(joiner, &joiner->indexes[0], rows_keys(&batch->rows, 0), &batch->live);
    for (unsigned i = 1; i < joiner->query->shape->inner_count && batch->live.count > 0; i++)
        meet_inner(joiner, batch, i);
    add_to_groups(joiner, batch);
}

void joiner_probe_batch(struct joiner *joiner, const struct rows *rows)
{
    struct started_batch batch;
    batch.rows = *rows;
    if (!joiner->query->unique) {
        probe_repeated_keys(joiner, &batch);
        return;
    }
    start_batch(joiner, &batch, &(struct column_fetch){0});
    finish_batch(joiner, &batch);
}

/* Each batch is finished only after the next has met the first index. */
static void probe(struct joiner *joiner, const struct rows *outer)
{
    struct started_batch batches[2], *earlier = NULL;
    for (uint64_t first = 0; first < outer->count; first += BATCH_ROWS) {
        struct started_batch *batch = &batches[first / BATCH_ROWS % 2];
        batch->rows = rows_slice(outer, first, BATCH_ROWS);
        if (!joiner->query->unique) {
            probe_repeated_keys(joiner, batch);
            continue;
        }
        start_batch(joiner, batch, earlier ? &earlier->fetch : &(struct column_fetch){0});
        if (earlier)
            finish_batch(joiner, earlier);
        earlier = batch;
    }
    if (earlier)
        finish_batch(joiner, earlier);
}

const struct join_routines tuned_join = {INDEX_DENSE, .insert = joiner_insert, .probe = probe};
