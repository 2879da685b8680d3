/* Rows wait in a buffer for their partition of the hash table. When one is full, that partition is
 * read into cache in order and all its rows meet it there. Fixed buffers keep the memory bounded
 * whatever the outer table's size, and no skew can overflow them. */
#include <string.h>

#include "base/alloc.h"
#include "probes/join/kernel.h"

/* Each partition is a stream of writes, and needs a cache line and a TLB entry of its own. */
#define MOST_PARTITIONS 2048
/* Enough to pay for reading the partition in: this many rows for each of its cache lines. */
#define ROWS_PER_LINE 4
/* Reading this many slots in order costs what one row's cache miss does. */
#define SLOTS_WORTH_A_ROW 16
#define MOST_BUFFER_BYTES (256 * MIB)

/* A tuple is a row's keys, its value and its code, with no padding. An inner row has its digit in
 * place of the value. */
#define TUPLE_BYTES(keys) ((keys) * sizeof(uint64_t) + sizeof(int64_t) + sizeof(uint8_t))

struct partitions partitions_design(const struct query *query, uint64_t index_bytes,
                                    uint64_t cache_bytes, unsigned threads)
{
    uint64_t count = index_bytes / (cache_bytes / 2) + 1;
    if (count <= 2)
        return (struct partitions){0};
    count = count < MOST_PARTITIONS ? count : MOST_PARTITIONS;
    size_t tuple_bytes = TUPLE_BYTES(query->shape->inner_count);
    uint64_t rows = index_bytes / LINE_BYTES * ROWS_PER_LINE;
    rows = rows < query->outer_rows / threads ? rows : query->outer_rows / threads;
    rows = rows < MOST_BUFFER_BYTES / tuple_bytes ? rows : MOST_BUFFER_BYTES / tuple_bytes;
    /* Odd, so that the buffers do not all start in the same sets of the cache. */
    uint64_t buffer_rows = (rows / count + LINE_BYTES) | 1;
    return (struct partitions){(unsigned)count, tuple_bytes, buffer_rows * tuple_bytes};
}

uint64_t partitions_bytes(const struct partitions *partitions)
{
    return partitions->count * (sizeof(struct cursor) + partitions->buffer_bytes);
}

void partitions_place(struct partitions *partitions, void *memory)
{
    partitions->cursors = memory;
    char *buffer = (char *)(partitions->cursors + partitions->count);
    for (unsigned i = 0; i < partitions->count; i++, buffer += partitions->buffer_bytes)
        partitions->cursors[i] = (struct cursor){buffer, buffer + partitions->buffer_bytes};
}

static void fetch_partition(const struct joiner *joiner, unsigned partition, size_t rows)
{
    const struct hash_table *table = &joiner->indexes[0].table;
    uint64_t first = table->slot_count * partition / joiner->partitions.count;
    uint64_t end = table->slot_count * (partition + 1) / joiner->partitions.count;
    if (rows * SLOTS_WORTH_A_ROW < end - first)
        return;
    /* Loads, since most of so long a run of prefetches would be dropped. Other threads may be
     * inserting. */
    for (uint64_t at = first; at < end; at += BUCKET_SLOTS)
        __atomic_load_n(&table->slots[at].tag, __ATOMIC_RELAXED);
}

static inline __attribute__((always_inline)) void
unpack(const char *tuple, const struct rows *batch, unsigned key_count)
{
    const struct rows rows = *batch;
    for (size_t row = 0; row < rows.count; row++, tuple += TUPLE_BYTES(key_count)) {
        for (unsigned i = 0; i < key_count; i++)
            memcpy(&rows_keys(&rows, i)[row], tuple + i * sizeof(uint64_t), sizeof(uint64_t));
        memcpy(&rows_values(&rows)[row], tuple + key_count * sizeof(uint64_t), sizeof(int64_t));
        rows_codes(&rows)[row] = (uint8_t)tuple[TUPLE_BYTES(key_count) - 1];
    }
}

static void drain(struct joiner *joiner, unsigned partition)
{
    struct partitions *partitions = &joiner->partitions;
    struct cursor *cursor = &partitions->cursors[partition];
    char *start = cursor->end - partitions->buffer_bytes;
    size_t count = (size_t)(cursor->at - start) / partitions->tuple_bytes;
    fetch_partition(joiner, partition, count);

    uint64_t keys[MAX_INNERS][BATCH_ROWS];
    int64_t values[BATCH_ROWS];
    uint8_t codes[BATCH_ROWS];
    uint16_t digits[BATCH_ROWS];
    struct rows batch = {0, {keys[0], keys[1], keys[2], values, [COLUMN_CODE] = codes}};
    for (size_t first = 0; first < count; first += BATCH_ROWS) {
        batch.count = count - first < BATCH_ROWS ? count - first : BATCH_ROWS;
        const char *tuples = start + first * partitions->tuple_bytes;
        if (joiner->query->shape->inner_count == 1)
            unpack(tuples, &batch, 1);
        else
            unpack(tuples, &batch, MAX_INNERS);
        if (partitions->hold_inner_rows) {
            for (size_t row = 0; row < batch.count; row++)
                digits[row] = (uint16_t)values[row];
            joiner_insert(joiner, 0, keys[0], digits, batch.count);
        } else {
            joiner_probe_batch(joiner, &batch);
        }
    }
    cursor->at = start;
}

static inline __attribute__((always_inline)) void
scatter(struct joiner *joiner, const struct rows *outer, unsigned key_count)
{
    const struct rows rows = *outer;
    struct cursor *cursors = joiner->partitions.cursors;
    unsigned count = joiner->partitions.count;
    for (uint64_t row = 0; row < rows.count; row++) {
        unsigned partition = (unsigned)scale_below(key_hash(rows_keys(&rows, 0)[row]), count);
        char *tuple = cursors[partition].at;
        for (unsigned i = 0; i < key_count; i++)
            memcpy(tuple + i * sizeof(uint64_t), &rows_keys(&rows, i)[row], sizeof(uint64_t));
        memcpy(tuple + key_count * sizeof(uint64_t), &rows_values(&rows)[row], sizeof(int64_t));
        tuple += TUPLE_BYTES(key_count);
        tuple[-1] = (char)(rows_codes(&rows) ? rows_codes(&rows)[row] : 0);
        /* Stores commit in order, so one that waits for its line would hold up all the rest. */
        __builtin_prefetch((const void *)((uintptr_t)tuple + LINE_BYTES), 1, 2);
        cursors[partition].at = tuple;
        if (tuple == cursors[partition].end)
            drain(joiner, partition);
    }
}

static void scatter_rows(struct joiner *joiner, const struct rows *rows, bool are_inner)
{
    joiner->partitions.hold_inner_rows = are_inner;
    if (joiner->query->shape->inner_count == 1)
        scatter(joiner, rows, 1);
    else
        scatter(joiner, rows, MAX_INNERS);
}

static void insert(struct joiner *joiner, unsigned inner, const uint64_t *keys,
                   const uint16_t *digits, size_t count)
{
    if (inner > 0 || joiner->partitions.count == 0) {
        joiner_insert(joiner, inner, keys, digits, count);
        return;
    }
    int64_t values[BATCH_ROWS];
    for (size_t first = 0; first < count; first += BATCH_ROWS) {
        void *batch_keys = (void *)(keys + first);
        struct rows batch = {count - first < BATCH_ROWS ? count - first : BATCH_ROWS,
                             {batch_keys, batch_keys, batch_keys, values}};
        for (size_t row = 0; row < batch.count; row++)
            values[row] = digits[first + row];
        scatter_rows(joiner, &batch, true);
    }
}

static void probe(struct joiner *joiner, const struct rows *outer)
{
    if (joiner->partitions.count == 0)
        tuned_join.probe(joiner, outer);
    else
        scatter_rows(joiner, outer, false);
}

static void flush(struct joiner *joiner)
{
    for (unsigned partition = 0; partition < joiner->partitions.count; partition++)
        drain(joiner, partition);
}

const struct join_routines radix_join = {INDEX_BUCKETS, true, insert, probe, flush};
