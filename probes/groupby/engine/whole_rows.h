/* Adding a row to its group with one vector load and one store, whatever its aggregates are. The
 * row is laid out as a slot that holds it alone, and each lane has its own operation. */
#ifndef MB_PROBES_GROUPBY_ENGINE_WHOLE_ROWS_H
#define MB_PROBES_GROUPBY_ENGINE_WHOLE_ROWS_H

#include "probes/groupby/engine/table.h"

#define MOST_LANES 8

/* A block of QUERY_BLOCK_ROWS rows, and the slots to which they go. */
struct whole_rows {
    const struct row_layout *layout;
    uint64_t first;
    uint64_t *words;           /* the packed keys, for a table; and room for every word of a slot */
    uint64_t *const *homes;    /* where each row's search starts */
    uint64_t *const *places;   /* where to try first: the home, or a stand-in for it */
    uint64_t *const *upcoming; /* the next block's homes, to prefetch; NULL for groups in cache */
};

/* Rows that met another key's slot. Each tries one more slot with every block, by when that slot
 * has been prefetched, so a long search never waits for memory. */
struct waiting_rows {
    uint64_t words[2 * QUERY_BLOCK_ROWS * MOST_LANES];
    uint64_t *slots[2 * QUERY_BLOCK_ROWS];
    size_t count;
};

struct row_routines {
    /* Returns false if a key is NULL or lies outside the array. */
    bool (*find_in_array)(const struct typed_column *key, uint64_t first, int64_t least,
                          uint64_t count, struct slot_grid array, uint64_t **homes);
    void (*add_to_array)(const struct whole_rows *, size_t element_words);
    /* For keys without references. The table has room for these rows and for those that wait. */
    void (*add_to_table)(const struct whole_rows *, struct group_table *, struct waiting_rows *);
    /* Adds every row that waits. The table must not grow or be read until then. */
    void (*settle)(struct group_table *, struct waiting_rows *);
};

extern const struct row_routines whole_rows_avx512;

/* Can slots of this size, or an array's elements, be one vector? */
static inline bool whole_rows_suit(const struct row_layout *layout, size_t words)
{
    for (unsigned s = 0; s < layout->state_count; s++)
        if (layout->states[s].kind == STATE_WIDE_SUM)
            return false;
    return words == MOST_LANES / 2 || words == MOST_LANES;
}

#endif
