/* The start and the end of a follow-up, which are outside the lookup loops. */
#include "probes/join/follow_up.h"

#include <string.h>

void follow_up_start(struct follow_up *f)
{
    f->count = f->live->count;
    if (f->search)
        f->search->deferred_count = 0;
    /* Looking ahead past the last row then finds the batch's first. */
    memset(&f->live->rows[f->count], 0, ROWS_AHEAD * sizeof *f->live->rows);
    for (size_t i = 0; i < smaller(f->count, ROWS_AHEAD); i++)
        follow_up_prefetch(f, i, f->search != NULL);
}

static uint32_t digit_beyond_home(const struct hash_table *table, uint64_t key)
{
    uint64_t at = table_step(table, table_home(table, key), BUCKET_SLOTS);
    while (table->slots[at].tag != 0 && table->slots[at].key != key)
        at = table_step(table, at, 1);
    return table->slots[at].tag & TAG_DIGIT_MASK;
}

void follow_up_finish(struct follow_up *shared, void (*search_rest)(struct follow_up *))
{
    if (shared->search)
        search_rest(shared);
    struct follow_up f = *shared;
    if (!f.search)
        follow_up_advance(&f, f.count, NULL);
    for (size_t i = 0; f.search && i < f.search->deferred_count; i++) {
        uint32_t row = f.search->deferred[i];
        follow_up_settle(&f, row, digit_beyond_home(&f.table, f.keys[row]));
    }
    f.live->count = f.kept;
}
