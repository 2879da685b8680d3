/* Chains of slabs: their size, their growth, and reading them back. */
#include "probes/groupby/slabs.h"

#include "base/arithmetic.h"

#define LARGEST_SLAB_BYTES 8192
/* With this many slabs in a partition of average size, the partly empty ones waste little. */
#define SLABS_IN_A_PARTITION 16

static unsigned slab_bits_for(uint64_t partitions, uint64_t items, size_t item_bytes)
{
    uint64_t even = items * item_bytes / partitions / SLABS_IN_A_PARTITION;
    return bits_for(clamped(even, SMALLEST_SLAB_BYTES, LARGEST_SLAB_BYTES) / item_bytes);
}

uint64_t slabs_of_records_bytes(uint64_t partitions, uint64_t records, size_t record_bytes)
{
    unsigned bits = slab_bits_for(partitions, records, record_bytes);
    return (partitions + (records >> bits)) * ((record_bytes << bits) + sizeof(uint32_t)) +
           partitions * (sizeof(size_t) + sizeof(uint32_t));
}

uint64_t slabs_bytes_for(uint64_t partitions, uint64_t bytes)
{
    return slabs_of_records_bytes(partitions, bytes, 1);
}

struct slabs slabs_new(struct scratch *scratch, uint64_t partitions, uint64_t bytes)
{
    return slabs_of_records(scratch, partitions, bytes, 1);
}

struct slabs slabs_of_records(struct scratch *scratch, uint64_t partitions, uint64_t records,
                              size_t record_bytes)
{
    unsigned bits = slab_bits_for(partitions, records, record_bytes);
    uint64_t count = partitions + (records >> bits);
    struct slabs slabs = {.slab_mask = two_to_the(bits) - 1,
                          .slab_bits = bits,
                          .taken = (uint32_t)partitions,
                          .item_bytes = record_bytes};
    slabs.pool = scratch_take(scratch, (count << bits) * record_bytes).base;
    slabs.next = scratch_take(scratch, count * sizeof *slabs.next).base;
    slabs.cursors = scratch_take(scratch, partitions * sizeof *slabs.cursors).base;
    slabs.filled = scratch_take(scratch, partitions * sizeof *slabs.filled).base;
    for (uint64_t partition = 0; partition < partitions; partition++) {
        slabs.cursors[partition] = partition << bits;
        slabs.filled[partition] = 0;
    }
    return slabs;
}

size_t slabs_chain(struct slabs *slabs, uint64_t partition, size_t end)
{
    slabs->next[(end >> slabs->slab_bits) - 1] = slabs->taken;
    slabs->filled[partition]++;
    return (size_t)slabs->taken++ << slabs->slab_bits;
}

struct slab_reader slab_reader_of(const struct slabs *threads, unsigned count, uint64_t partition)
{
    return (struct slab_reader){.threads = threads,
                                .thread_count = count,
                                .partition = partition,
                                .slab = (uint32_t)partition};
}

struct span slab_reader_next(struct slab_reader *reader)
{
    struct span span = {0};
    while (span.bytes == 0 && reader->thread < reader->thread_count) {
        const struct slabs *slabs = &reader->threads[reader->thread];
        size_t cursor = slabs->cursors[reader->partition];
        span.start = slabs->pool + ((size_t)reader->slab << slabs->slab_bits) * slabs->item_bytes;
        if (cursor >> slabs->slab_bits == reader->slab) {
            span.bytes = (cursor & slabs->slab_mask) * slabs->item_bytes;
            reader->thread++;
            reader->slab = (uint32_t)reader->partition;
        } else {
            span.bytes = (slabs->slab_mask + 1) * slabs->item_bytes;
            reader->slab = slabs->next[reader->slab];
            __builtin_prefetch(&slabs->next[reader->slab]);
        }
    }
    return span;
}
