/* A hash table of a query's groups: open addressing and linear probing, with each group's states
 * beside its key. A range of hashes is a range of slots, whatever the table's size. */
#ifndef MB_PROBES_GROUPBY_ENGINE_TABLE_H
#define MB_PROBES_GROUPBY_ENGINE_TABLE_H

#include "probes/groupby/engine/keys.h"
#include "probes/groupby/scratch.h"

struct group_table {
    const struct row_layout *layout;
    const struct key_routines *routines;
    struct scratch *scratch;
    struct block block;
    struct slot_grid grid;
    uint64_t used;
    uint64_t prefetch_from_bytes; /* lookups prefetch once the groups take this many */
    bool has_references;
};

/* The size at which a table holds this many groups without growing. */
unsigned table_bits_for(uint64_t groups);
/* Gives the table that many free slots. Its other fields are set, and so are its grid's slot_words
 * and partition_bits. */
void table_allocate(struct group_table *table, unsigned bits);

static inline bool table_prefetches(const struct group_table *table)
{
    return table->used * table->grid.slot_words * sizeof(uint64_t) >= table->prefetch_from_bytes;
}

bool table_has_room(const struct group_table *table, size_t new_groups);
/* The slots that table_find gives stay where they are until this is called again. */
void table_make_room(struct group_table *table, size_t new_groups);
/* Finds or adds the group of each of a block's rows, and counts the row in it. */
void table_find(struct group_table *table, struct packed_keys keys, const uint64_t *hashes,
                size_t count, uint64_t **slots);
/* Adds the groups of `from` that belong to this one's partition. */
void table_merge(struct group_table *table, const struct group_table *from, uint64_t partition);

#endif
