/* The kernels for a query with any keys and aggregates. All four are the same two phases, under
 * different strategies.
 *
 * In the scan, each thread takes its rows to an array indexed by the key, to a hash table of its
 * own, or to partitions. In the merge, the threads take a partition of the hashes at a time, gather
 * its groups from all tables and its rows from all partitions in one small table, and write that to
 * the answer. */
#ifndef MB_PROBES_GROUPBY_ENGINE_H
#define MB_PROBES_GROUPBY_ENGINE_H

#include "probes/groupby/engine/whole_rows.h"
#include "probes/groupby/kernel.h"

/* Nothing here can make an answer wrong: a text that outgrows its words becomes a reference, a key
 * outside the array goes to the table, and a table grows. */
struct strategy {
    const struct key_routines *routines;
    unsigned text_words[MOST_KEYS];
    uint64_t estimated_groups; /* 0 without a sample */
    /* For a query with one key, a number. A count of 0 is no array. */
    int64_t array_first;
    uint64_t array_count;
    unsigned table_bits; /* its first size; 0 sends every row to the partitions */
    bool pads_slots;     /* and elements, so that none of the scan's lies in two cache lines */
    bool spreads_frequent_group;
    /* Once a thread's table holds more groups, the rest of its rows go to the partitions. */
    uint64_t table_most_groups;
    unsigned partition_bits;
    uint64_t prefetch_from_bytes; /* the size from which tables and arrays are prefetched */
};

/* The tuned kernel's, from a sample of the rows. Every thread that asks gets the same answer. */
struct strategy strategy_from_sample(const struct group_query *query,
                                     const struct key_routines *routines,
                                     const struct input_size *extent);
/* The same without looking at the rows, as if the sample had found the true number of groups. */
void strategy_fit(struct strategy *strategy, const struct row_layout *layout,
                  const struct input_size *extent, uint64_t groups);

/* What one thread's scan leaves for the merge. */
struct scan {
    struct strategy strategy;
    struct row_layout layout;
    struct slot_grid array; /* see scan_array_slot */
    uint64_t array_bytes;
    struct group_table table;
    struct waiting_rows *waiting; /* NULL unless rows are added whole */
    uint64_t partitioned_rows;
    bool partitioned_references;
};

static inline bool scan_prefetches(const struct scan *scan)
{
    return scan->array_bytes >= scan->strategy.prefetch_from_bytes ||
           table_prefetches(&scan->table);
}

/* An element of the array is a slot without its key, so that more of them fit a cache line. This
 * gives where the slot would start: its key must not be touched. */
static inline uint64_t *scan_array_slot(const struct scan *scan, uint64_t index)
{
    return grid_slot(scan->array, index);
}

static inline unsigned padded_words(unsigned words, bool pads)
{
    bool fits_a_line = words * sizeof(uint64_t) <= LINE_BYTES;
    return pads && fits_a_line ? (unsigned)two_to_the(bits_for(words)) : words;
}

static inline unsigned strategy_slot_words(const struct strategy *strategy,
                                           const struct row_layout *layout)
{
    return padded_words(layout->slot_words, strategy->pads_slots);
}

static inline unsigned strategy_element_words(const struct strategy *strategy,
                                              const struct row_layout *layout)
{
    return padded_words(layout->slot_words - layout->key_words, strategy->pads_slots);
}

/* A line comes before the first element, for the key that it lacks. */
static inline uint64_t strategy_array_bytes(const struct strategy *strategy,
                                            const struct row_layout *layout)
{
    uint64_t words = strategy->array_count * strategy_element_words(strategy, layout);
    return words ? FALSE_SHARING_BYTES + words * sizeof(uint64_t) : 0;
}

/* The room for a block's keys, and for the lanes of whole rows. */
static inline size_t block_bytes_for(const struct row_layout *layout)
{
    return (layout->key_words + MOST_LANES) * QUERY_BLOCK_ROWS * sizeof(uint64_t);
}

/* One block of rows, on its way. */
struct row_block {
    uint64_t first;
    size_t count;
    struct packed_keys keys;
    uint64_t *words;
    unsigned table_bits; /* the table's size when the rows' homes were found */
    _Alignas(FALSE_SHARING_BYTES) uint64_t hashes[QUERY_BLOCK_ROWS];
    uint64_t *places[QUERY_BLOCK_ROWS]; /* each row's slot, or its record in a partition */
};

static inline void scan_pack_and_hash(const struct scan *scan, struct row_block *block)
{
    const struct key_routines *routines = scan->strategy.routines;
    block->keys = keys_pack(&scan->layout, routines, block->first, block->count, block->words);
    keys_hash(&scan->layout, routines, block->keys, block->count, block->hashes);
}

/* Adds rows to the scan's array or table until that has too many groups. Returns the first row
 * that it left. */
uint64_t scan_aggregate(struct scan *scan, struct worker *w, struct row_block blocks[2],
                        uint64_t first, uint64_t end);
void engine_scan(struct worker *w, const struct strategy *strategy);
int engine_merge(struct worker *w, struct error *err);
/* The groups of a partition of the merge when no strategy has chosen the partitions. */
#define MERGE_PARTITION_GROUPS 4096

extern const struct kernel query_naive, query_prefetch, query_radix, query_tuned;

#endif
