/* What the tuned kernel learns from a sample of the rows, and what it chooses from that. */
#include <math.h>
#include <stdlib.h>

#include "probes/groupby/engine/engine.h"

/* The sample is short runs of rows, because a run costs no more cache misses than a row. */
#define RUN_ROWS 32
/* Keys then repeat in the sample often enough to tell when each group has several rows. */
#define SAMPLE_ROWS_BY_ROOT 4
/* A text gets the room that all but one in this many of the sample's need. */
#define RARE_TEXT 100
/* A table of each thread's own is faster than partitions while its groups have this many rows. */
#define ROWS_FOR_A_GROUP 16
/* An array may have this many elements for each group. */
#define ELEMENTS_FOR_A_GROUP 4
/* A table has this many slots for each group, if it is small and if it is large, so that few keys
 * collide. */
#define SPARSE_SLOTS 256
#define ROOMY_SLOTS 2.5
/* About a first-level cache. */
#define PREFETCH_FROM_BYTES (64 * KIB)
#define PARTITIONS_FOR_EACH_THREAD 8
#define MOST_PARTITION_BITS 12

struct row_sample {
    uint64_t rows, runs;
};

/* Each run lies in its own stretch of the rows, so that no row is taken twice. */
static size_t sampled_run(struct row_sample sample, uint64_t run, uint64_t *first)
{
    uint64_t stretch = sample.rows / sample.runs, count = smaller(stretch, RUN_ROWS);
    *first = run * stretch + scale_below(mix64(run + 1), stretch - count + 1);
    return count;
}

static unsigned text_words_for(const struct typed_column *column, struct row_sample sample)
{
    uint64_t needing[MOST_TEXT_WORDS + 1] = {0}, total = 0, fitting = 0;
    for (uint64_t run = 0, row; run < sample.runs; run++) {
        for (size_t left = sampled_run(sample, run, &row); left > 0; left--, row++, total++) {
            uint64_t length = column->offsets[row + 1] - column->offsets[row];
            needing[smaller(length / sizeof(uint64_t), MOST_TEXT_WORDS)]++;
        }
    }
    for (unsigned words = 1; words <= MOST_TEXT_WORDS; words++) {
        fitting += needing[words - 1];
        if (total - fitting <= total / RARE_TEXT)
            return words;
    }
    return USUAL_TEXT_WORDS;
}

/* Chao's estimate, from the keys that one run of the sample has and those that two have. Counting
 * runs and not rows keeps sorted and clustered keys from passing for frequent ones. */
static uint64_t estimate_groups(const struct row_layout *layout,
                                const struct key_routines *routines, struct row_sample sample)
{
    struct sighting {
        uint64_t hash;
        uint32_t last_run, runs;
    };
    unsigned bits = bits_for(2 * sample.runs * RUN_ROWS);
    struct sighting *seen = alloc_zeroed(two_to_the(bits), sizeof *seen);
    uint64_t *words = alloc_zeroed(layout->key_words * QUERY_BLOCK_ROWS, sizeof *words);
    double in_runs[4] = {0}, distinct = 0, rows = 0;
    for (uint32_t run = 0; run < sample.runs; run++) {
        uint64_t first, hashes[RUN_ROWS];
        size_t count = sampled_run(sample, run, &first);
        keys_hash(layout, routines, keys_pack(layout, routines, first, count, words), count,
                  hashes);
        for (size_t i = 0; i < count; i++) {
            uint64_t at = hashes[i] >> (64 - bits);
            while (seen[at].runs > 0 && seen[at].hash != hashes[i])
                at = (at + 1) % two_to_the(bits);
            uint32_t runs = seen[at].runs;
            if (runs > 0 && seen[at].last_run == run)
                continue;
            distinct += runs == 0;
            in_runs[smaller(runs, 3)]--;
            in_runs[smaller(runs + 1, 3)]++;
            seen[at] = (struct sighting){hashes[i], run, runs + 1};
        }
        rows += (double)count;
    }
    free(words);
    free(seen);
    double unseen = in_runs[1] * in_runs[1] / (2 * (in_runs[2] + 1));
    /* Keys that no second run has cannot be more common among all rows than in the sample. */
    return (uint64_t)(distinct +
                      fmin(unseen, in_runs[1] * ((double)sample.rows / fmax(rows, 1) - 1)));
}

void strategy_fit(struct strategy *strategy, const struct row_layout *layout,
                  const struct input_size *extent, uint64_t groups)
{
    uint64_t slots_in_cache = extent->cache_bytes / (layout->slot_words * sizeof(uint64_t));
    uint64_t own_rows = divided_up(extent->rows, extent->threads);
    uint64_t worth_a_table = larger(slots_in_cache / 2, own_rows / ROWS_FOR_A_GROUP);
    strategy->estimated_groups = groups;
    strategy->prefetch_from_bytes = PREFETCH_FROM_BYTES;
    strategy->table_most_groups = 2 * worth_a_table;
    uint64_t sparse = smaller(groups * SPARSE_SLOTS,
                              larger(2 * slots_in_cache, (uint64_t)((double)groups * ROOMY_SLOTS)));
    strategy->table_bits = larger(table_bits_for(smaller(groups, own_rows)),
                                  bits_for(smaller(sparse, own_rows / ROWS_FOR_A_GROUP)));
    strategy->pads_slots = strategy->spreads_frequent_group = true;
    if (extent->partitions || smaller(groups, own_rows) > worth_a_table)
        strategy->table_bits = 0;
    /* Should a table prove too small after all, the groups are at least as many as it held. */
    uint64_t partitioned = strategy->table_bits ? extent->rows / 4 : groups;
    uint64_t partitions = larger(partitioned / larger(slots_in_cache / 8, 1),
                                 extent->threads * PARTITIONS_FOR_EACH_THREAD);
    strategy->partition_bits = extent->partitions
                                   ? bits_for(extent->partitions)
                                   : smaller(bits_for(partitions), MOST_PARTITION_BITS);
}

/* Keys that lie close together need no hashing. The array reaches a little beyond the sample's. */
static void consider_array(struct strategy *strategy, const struct typed_column *column,
                           struct row_sample sample)
{
    __int128 least = INT64_MAX, greatest = INT64_MIN;
    for (uint64_t run = 0, row; run < sample.runs; run++) {
        for (size_t left = sampled_run(sample, run, &row); left > 0; left--, row++) {
            int64_t key = column->type == COLUMN_INT32 ? ((const int32_t *)column->values)[row]
                                                       : ((const int64_t *)column->values)[row];
            if (column->nulls && column->nulls[row])
                continue;
            least = key < least ? key : least;
            greatest = key > greatest ? key : greatest;
        }
    }
    __int128 span = greatest - least + 1, margin = span / larger(sample.runs, 1) + 1;
    if (span <= 0 || span > (__int128)strategy->estimated_groups * ELEMENTS_FOR_A_GROUP ||
        least - margin < INT64_MIN || greatest + margin > INT64_MAX)
        return;
    strategy->array_first = (int64_t)(least - margin);
    strategy->array_count = (uint64_t)(span + 2 * margin);
    /* The merge could not add a partition's rows to the array. */
    strategy->table_bits = table_bits_for(0);
    strategy->table_most_groups = UINT64_MAX;
}

struct strategy strategy_from_sample(const struct group_query *query,
                                     const struct key_routines *routines,
                                     const struct input_size *extent)
{
    uint64_t wanted = (uint64_t)(SAMPLE_ROWS_BY_ROOT * sqrt((double)query->rows));
    struct row_sample sample = {query->rows, wanted / RUN_ROWS + 1};
    struct strategy strategy = {routines};
    for (unsigned k = 0; k < query->key_count; k++)
        if (query->keys[k]->type == COLUMN_TEXT)
            strategy.text_words[k] = text_words_for(query->keys[k], sample);
    struct row_layout layout;
    layout_init(&layout, query, strategy.text_words);
    strategy_fit(&strategy, &layout, extent, estimate_groups(&layout, routines, sample));
    if (strategy.table_bits > 0 && query->key_count == 1 && query->keys[0]->type != COLUMN_TEXT)
        consider_array(&strategy, query->keys[0], sample);
    return strategy;
}
