/* The answer for a user's tables, by sorting and searching. */
#include "probes/join/load.h"

#include <stdlib.h>

#include "base/alloc.h"

struct partner {
    uint64_t key, rows;
    unsigned digit;
};

static int compare_partners(const void *left, const void *right)
{
    const struct partner *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (int)a->digit - (int)b->digit;
}

int reference_start(struct reference *reference, struct query *query, struct error *err)
{
    const struct inner_statistics *statistics = &query->inners[0].statistics;
    const struct rows *rows = &query->inners[0].table.rows;
    if (buffer_reserve(&reference->partners, statistics->chosen_rows * sizeof(struct partner),
                       err) < 0)
        return -1;
    struct partner *partners = (struct partner *)reference->partners.data;
    size_t count = 0;
    for (uint64_t row = 0; row < rows->count; row++)
        if (shape_chooses(&query->shape->inners[0], rows_filters(rows)[row]))
            partners[count++] = (struct partner){rows_keys(rows, 0)[row], 1,
                                                 statistics->digit_of_code[rows_codes(rows)[row]]};
    qsort(partners, count, sizeof *partners, compare_partners);
    for (size_t i = 0; i < count; i++) {
        struct partner *last = reference->count ? &partners[reference->count - 1] : NULL;
        if (last && last->key == partners[i].key)
            query->unique = false;
        if (last && compare_partners(last, &partners[i]) == 0)
            last->rows++;
        else
            partners[reference->count++] = partners[i];
    }
    reference->sums = alloc_zeroed(statistics->digit_count * MAX_LABELS, sizeof *reference->sums);
    reference->priced = alloc_zeroed(statistics->digit_count * MAX_LABELS, sizeof(bool));
    return 0;
}

void reference_add(struct reference *reference, const struct rows *outer)
{
    const struct partner *partners = (const struct partner *)reference->partners.data;
    for (uint64_t row = 0; row < outer->count; row++) {
        uint64_t key = rows_keys(outer, 0)[row];
        bool priced = rows_values(outer)[row] != NULL_VALUE;
        if (!priced)
            rows_values(outer)[row] = 0;
        size_t at = 0;
        for (size_t end = reference->count; at < end;) {
            size_t middle = at + (end - at) / 2;
            if (partners[middle].key < key)
                at = middle + 1;
            else
                end = middle;
        }
        for (; at < reference->count && partners[at].key == key; at++) {
            size_t place = partners[at].digit * MAX_LABELS + rows_codes(outer)[row];
            struct group_sum *group = &reference->sums[place];
            reference->priced[place] |= priced;
            group->sum += (__int128)rows_values(outer)[row] * partners[at].rows;
            group->rows += partners[at].rows;
        }
    }
}

void reference_finish(const struct reference *reference, struct query *query)
{
    query_number_groups(query, (unsigned)dictionary_count(query->outer_labels));
    uint32_t stride = query->inners[0].stride;
    query->priced = alloc_zeroed(query->group_count, sizeof *query->priced);
    for (uint32_t group = 0; group < query->group_count; group++) {
        size_t place = group / stride * MAX_LABELS + group % stride;
        query->expected[group] = reference->sums[place];
        query->priced[group] = reference->priced[place];
    }
}

void reference_free(struct reference *reference)
{
    buffer_free(&reference->partners);
    free(reference->sums);
    free(reference->priced);
    *reference = (struct reference){0};
}
