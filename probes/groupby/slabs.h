/* One thread's partitions. Each is a chain of slabs from one pool, so a partition can take any
 * share of the rows without a counting pass first, and at most one slab of each is partly empty. */
#ifndef MB_PROBES_GROUPBY_SLABS_H
#define MB_PROBES_GROUPBY_SLABS_H

#include <stddef.h>
#include <stdint.h>

#include "probes/groupby/scratch.h"

#define SMALLEST_SLAB_BYTES 256

/* Partition p starts with slab p. */
struct slabs {
    char *pool;
    size_t *cursors;  /* for each partition, where in the pool its next byte goes */
    uint32_t *next;   /* for each full slab, the one after it */
    uint32_t *filled; /* for each partition, how many slabs it has filled */
    size_t slab_mask; /* a slab's size, less one */
    unsigned slab_bits;
    uint32_t taken;
    size_t item_bytes; /* what cursors and sizes count: single bytes, or records */
};

/* For at most `bytes` of rows in all. */
struct slabs slabs_new(struct scratch *scratch, uint64_t partitions, uint64_t bytes);
uint64_t slabs_bytes_for(uint64_t partitions, uint64_t bytes);
/* The same for records of any size, which no slab splits. */
struct slabs slabs_of_records(struct scratch *scratch, uint64_t partitions, uint64_t records,
                              size_t record_bytes);
uint64_t slabs_of_records_bytes(uint64_t partitions, uint64_t records, size_t record_bytes);

/* Gives the cursor that follows the end of a partition's slab. */
size_t slabs_chain(struct slabs *slabs, uint64_t partition, size_t end);

/* Gives the place in the pool of `items` more in a partition. All calls but a partition's last ask
 * for the same power of two, which is at most SMALLEST_SLAB_BYTES, or for one record. */
static inline size_t slabs_advance(struct slabs *slabs, uint64_t partition, size_t items)
{
    size_t at = slabs->cursors[partition], end = at + items;
    if (__builtin_expect((end & slabs->slab_mask) == 0, 0))
        end = slabs_chain(slabs, partition, end);
    slabs->cursors[partition] = end;
    return at;
}

static inline void *slabs_append(struct slabs *slabs, uint64_t partition, size_t bytes)
{
    size_t at = slabs_advance(slabs, partition, bytes);
    return slabs->pool + at;
}

static inline uint64_t slabs_partition_bytes(const struct slabs *slabs, uint64_t partition)
{
    return ((uint64_t)slabs->filled[partition] << slabs->slab_bits) +
           (slabs->cursors[partition] & slabs->slab_mask);
}

/* The filled part of one slab. */
struct span {
    const void *start;
    size_t bytes;
};

/* Reads one partition through the slabs of every thread. */
struct slab_reader {
    const struct slabs *threads;
    unsigned thread_count, thread;
    uint64_t partition;
    uint32_t slab;
};

struct slab_reader slab_reader_of(const struct slabs *threads, unsigned count, uint64_t partition);
/* Empty at the end, and only then. */
struct span slab_reader_next(struct slab_reader *reader);

#endif
