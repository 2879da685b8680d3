/* What the tuned kernel learns from a sample before it starts: about how many groups there are, and
 * which keys are frequent. A wrong guess costs time and never changes the answer. */
#include <math.h>

#include "probes/groupby/tuned.h"

#define LARGEST_SAMPLE 32768
#define ROWS_FOR_EACH_SAMPLED 128
#define SMALLEST_SAMPLE 256
#define BATCH_ROWS 64

/* With every key in it, a hot table is kept sparse so that few keys lose their slot; only the lines
 * of its keys are ever touched. One that many rows miss is touched all over, and is kept small. */
#define SPARSE_SLOTS_FOR_EACH_KEY 32
#define SPARSE_BITS 17
#define DENSE_SLOTS_FOR_EACH_KEY 4
#define DENSE_BITS 12
#define SMALLEST_HOT_BITS 4

#define MOST_ROWS 0.85
/* Below this share, looking every row up costs more than the rows that it finds would have. */
#define WORTHWHILE_SHARE 0.2
/* No key of an even distribution is seen this often while many are seen just once. */
#define SKEWED_COUNT 16

struct sample_counts {
    uint64_t rows, repeats_next; /* sampled; and of those, how many equal the row after them */
    uint64_t keys, once, twice, most_often;
};

static uint64_t sample_size(uint64_t rows, unsigned threads)
{
    uint64_t affordable = rows / threads / ROWS_FOR_EACH_SAMPLED;
    return smaller(rows, clamped(affordable, SMALLEST_SAMPLE, LARGEST_SAMPLE));
}

static unsigned hot_bits(uint64_t keys, bool sparse)
{
    uint64_t slots = keys * (sparse ? SPARSE_SLOTS_FOR_EACH_KEY : DENSE_SLOTS_FOR_EACH_KEY);
    return clamped(bits_for(slots), SMALLEST_HOT_BITS, sparse ? SPARSE_BITS : DENSE_BITS);
}

uint64_t tuned_sample_bytes(uint64_t rows, unsigned threads)
{
    uint64_t size = sample_size(rows, threads);
    return count_table_bytes_for(size) + two_to_the(hot_bits(size, true)) * sizeof(struct group);
}

/* One row at random from each of equal stretches, so that neither order nor a period misleads it.
 */
static struct count_table take_sample(struct scratch *scratch, const uint64_t *keys, uint64_t rows,
                                      struct sample_counts *seen)
{
    struct count_table table = count_table_new(scratch, INDEX_TOP_BITS, seen->rows);
    struct rng rng = rng_seeded(rows, 0);
    uint64_t stretch = rows / seen->rows;
    for (uint64_t first = 0; first < seen->rows; first += BATCH_ROWS) {
        uint64_t chosen[BATCH_ROWS], count = smaller(seen->rows - first, BATCH_ROWS);
        for (uint64_t i = 0; i < count; i++) {
            chosen[i] = (first + i) * stretch + rng_below(&rng, stretch);
            __builtin_prefetch(keys + chosen[i]);
        }
        for (uint64_t i = 0; i < count; i++) {
            uint64_t key = keys[chosen[i]];
            seen->repeats_next += chosen[i] + 1 < rows && keys[chosen[i] + 1] == key;
            count_table_add(scratch, &table, mix64(key), (struct group){key, 1});
        }
    }
    seen->keys = table.used;
    for (uint64_t i = 0; i <= table.mask; i++) {
        seen->once += table.slots[i].count == 1;
        seen->twice += table.slots[i].count == 2;
        seen->most_often = larger(seen->most_often, table.slots[i].count);
    }
    return table;
}

/* Chao's estimator, from the keys seen once and twice. It is right for an even distribution and far
 * too low for a skewed one, which gets the geometric mean of it and of the most there could be. */
static uint64_t estimate_groups(const struct sample_counts *seen, uint64_t rows)
{
    double scale = (double)rows / (double)seen->rows, once = (double)seen->once;
    double most = (double)(seen->keys - seen->once) + once * scale;
    double runs = (double)(seen->rows - seen->repeats_next + 1) * scale;
    double groups = (double)seen->keys + once * once / (2 * ((double)seen->twice + 0.5));
    if (seen->most_often >= SKEWED_COUNT)
        groups = sqrt(groups * most);
    return (uint64_t)fmin(groups, fmin(most, runs));
}

/* By Good and Turing, the keys seen n times or more cover as large a share of all rows as those
 * seen more than n times cover of the sample. */
static struct hot_table choose_hot_keys(struct scratch *scratch, struct count_table sample,
                                        const struct sample_counts *seen)
{
    double covered_by_all = 1 - (double)seen->once / (double)seen->rows;
    double covered_by_repeated = covered_by_all - 2 * (double)seen->twice / (double)seen->rows;
    struct hot_table hot = {.holds_most_rows = covered_by_all >= MOST_ROWS};
    if (!hot.holds_most_rows &&
        (covered_by_repeated < WORTHWHILE_SHARE || seen->most_often < SKEWED_COUNT))
        return hot;

    uint64_t least = hot.holds_most_rows ? 1 : 2;
    hot.bits = hot_bits(seen->keys - (least > 1 ? seen->once : 0), hot.holds_most_rows);
    size_t bytes = two_to_the(hot.bits) * sizeof *hot.slots;
    struct block beside = {sample.slots, count_table_bytes(sample)};
    hot.slots = memset(scratch_take_opposite(scratch, beside, bytes).base, 0, bytes);
    for (uint64_t i = 0; i <= sample.mask; i++) {
        struct group candidate = sample.slots[i];
        struct group *slot = &hot.slots[hot_slot(hot.bits, candidate.key)];
        if (candidate.count >= least && candidate.count > slot->count)
            *slot = candidate;
    }
    for (uint64_t i = 0; i < two_to_the(hot.bits); i++) {
        hot.keys += hot.slots[i].count != 0;
        hot.slots[i].count = 0;
    }
    return hot;
}

struct key_stats tuned_sample(struct scratch *scratch, const uint64_t *keys, uint64_t rows,
                              unsigned threads)
{
    if (rows == 0)
        return (struct key_stats){0};
    struct sample_counts seen = {.rows = sample_size(rows, threads)};
    struct count_table sample = take_sample(scratch, keys, rows, &seen);
    struct key_stats stats = {estimate_groups(&seen, rows),
                              choose_hot_keys(scratch, sample, &seen)};
    count_table_free(scratch, sample);
    return stats;
}
