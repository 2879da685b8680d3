/* The fast path: a batch of rows goes through one index after another, each in a tight loop that
 * drops the rows without a partner. The indexes are as small as the keys allow, to stay in cache.
 */
#include "probes/join/kernel.h"

/* A batch that has met the first index. */
struct started_batch {
    struct rows rows;
    struct matches live;
    struct bucket_search search;
    struct follow_up follow_up;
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
                             struct follow_up *earlier)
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
    meet_first_inner(joiner, batch, &(struct follow_up){0});
    for (size_t i = 0; i < batch->live.count; i++)
        __builtin_prefetch(&table->slots[table_home(table, keys[batch->live.rows[i]])]);
    for (size_t i = 0; i < batch->live.count; i++)
        joiner_probe_row(joiner, &batch->rows, batch->live.rows[i]);
}

static struct follow_up summing(const struct joiner *joiner, struct started_batch *batch)
{
    return (struct follow_up){&batch->live, rows_values(&batch->rows), .sums = joiner->sums,
                              .codes = rows_codes(&batch->rows),
                              .stride = joiner->query->inners[0].stride};
}

static struct follow_up keeping(struct matches *live, const void *next_keys)
{
    return (struct follow_up){live, next_keys};
}

static void start_follow_up(struct follow_up *follow_up, const struct inner_index *index,
                            const uint64_t *keys, struct bucket_search *search)
{
    if (index->kind != INDEX_DENSE) {
        follow_up->search = search;
        follow_up->table = index->table;
        follow_up->keys = keys;
    }
    follow_up_start(follow_up);
}

static void start_batch(const struct joiner *joiner, struct started_batch *batch,
                        struct follow_up *earlier)
{
    meet_first_inner(joiner, batch, earlier);
    batch->follow_up = joiner->query->shape->inner_count == 1
                           ? summing(joiner, batch)
                           : keeping(&batch->live, rows_keys(&batch->rows, 1));
    start_follow_up(&batch->follow_up, &joiner->indexes[0], rows_keys(&batch->rows, 0),
                    &batch->search);
}

/* The live rows have, in place of a digit, their group so far divided by the first stride. */
static void meet_inner(const struct joiner *joiner, struct started_batch *batch, unsigned inner)
{
    const struct inner_index *index = &joiner->indexes[inner];
    struct matches *live = &batch->live, found;
    uint64_t keys[BATCH_ROWS];
    for (size_t i = 0; i < live->count; i++)
        keys[i] = rows_keys(&batch->rows, inner)[live->rows[i]];
    struct key_batch survivors = {keys, live->count, &(struct follow_up){0}};
    find_candidates(joiner, index, &survivors, &found);
    if (index->kind != INDEX_DENSE) {
        struct follow_up follow_up = keeping(&found, keys);
        start_follow_up(&follow_up, index, keys, &batch->search);
        follow_up_finish(&follow_up, joiner->matcher->buckets);
    }

    const struct inner_table *inners = joiner->query->inners;
    uint32_t stride = inners[inner].stride / inners[0].stride;
    for (size_t i = 0; i < found.count; i++) {
        found.digits[i] = found.digits[i] * stride + live->digits[found.rows[i]];
        found.rows[i] = live->rows[found.rows[i]];
        __builtin_prefetch(&rows_values(&batch->rows)[found.rows[i]]);
    }
    for (live->count = 0; live->count < found.count; live->count++) {
        live->rows[live->count] = found.rows[live->count];
        live->digits[live->count] = found.digits[live->count];
    }
}

/* With one inner table, the follow-up has summed the rows and left none. */
static void finish_batch(const struct joiner *joiner, struct started_batch *batch)
{
    follow_up_finish(&batch->follow_up, joiner->matcher->buckets);
    for (unsigned i = 1; i < joiner->query->shape->inner_count && batch->live.count > 0; i++)
        meet_inner(joiner, batch, i);
    struct follow_up sum = summing(joiner, batch);
    follow_up_start(&sum);
    follow_up_finish(&sum, NULL);
}

void joiner_probe_batch(struct joiner *joiner, const struct rows *rows)
{
    struct started_batch batch;
    batch.rows = *rows;
    if (!joiner->query->unique) {
        probe_repeated_keys(joiner, &batch);
        return;
    }
    start_batch(joiner, &batch, &(struct follow_up){0});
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
        start_batch(joiner, batch, earlier ? &earlier->follow_up : &(struct follow_up){0});
        if (earlier)
            finish_batch(joiner, earlier);
        earlier = batch;
    }
    if (earlier)
        finish_batch(joiner, earlier);
}

const struct join_routines tuned_join = {INDEX_DENSE, .insert = joiner_insert, .probe = probe};
