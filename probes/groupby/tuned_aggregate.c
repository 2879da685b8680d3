/* The tuned kernel's second phase: each partition is counted in rounds, until no entry is left. */
#include <math.h>

#include "probes/groupby/tuned.h"

#define SMALLEST_INDEX_BITS 6
/* An entry that must come back in another round costs as much as this many slots to drain. */
#define MISS_COST_IN_SLOTS 5

struct counter {
    const struct tuned_routines *routines;
    struct kernel_thread *thread;
    struct group_list *answer;
    uint64_t cache_bytes;
    struct block table, missed;
};

/* What remains of a partition. */
struct remainder {
    uint64_t entries, rows;
    uint64_t groups; /* a guess */
};

/* With s slots, about groups / 2s of the entries miss. That cost and the cost of draining are least
 * at the geometric mean below; but a fuller table in cache beats an emptier one outside it. */
static unsigned index_bits_for_speed(uint64_t cache_bytes, uint64_t entries, uint64_t groups)
{
    double best = sqrt((double)entries * (double)groups * MISS_COST_IN_SLOTS / 2);
    unsigned bits = bits_for((uint64_t)(best * M_SQRT1_2));
    unsigned in_cache = bits_for(cache_bytes / 2 / sizeof(uint64_t));
    return smaller(bits, larger(in_cache, bits_for(groups + groups / 5)));
}

/* The count has the bits of the partition and of the index, and must hold all rows that are left.
 */
static unsigned index_bits_for_counts(uint64_t rows, unsigned partition_bits)
{
    return larger(bits_for((rows >> partition_bits) + 1), SMALLEST_INDEX_BITS);
}

uint64_t tuned_aggregate_bytes(const struct input_size *extent, unsigned partition_bits)
{
    uint64_t entries = (extent->rows >> partition_bits) + 1;
    uint64_t groups = (extent->groups >> partition_bits) + 1;
    /* Twice the table of an even share, or one for a key with every row, which just one thread
     * needs; and the smaller blocks that each grew from. */
    unsigned bits = larger(index_bits_for_speed(extent->cache_bytes, entries, groups) + 1,
                           index_bits_for_counts(extent->rows / extent->threads, partition_bits));
    return 2 * (two_to_the(bits) + 2 * entries + 2 * KIB) * sizeof(uint64_t);
}

static void start_round(struct counter *c, struct round *round, struct remainder left)
{
    uint64_t groups = clamped(left.groups, 1, left.entries);
    round->index_bits = larger(index_bits_for_speed(c->cache_bytes, left.entries, groups),
                               index_bits_for_counts(left.rows, round->partition_bits));
    size_t bytes = two_to_the(round->index_bits) * sizeof *round->slots;
    if (bytes > c->table.bytes) {
        scratch_return(&c->thread->scratch, c->table);
        c->table = scratch_take(&c->thread->scratch, bytes);
        memset(c->table.base, 0, bytes);
    }
    round->slots = c->table.base;
    round->used = 0;
    round->beyond_cache = bytes >= c->cache_bytes;
}

/* Makes room for `more` misses after the first `held`. */
static uint64_t *room_for_misses(struct counter *c, uint64_t held, uint64_t more)
{
    size_t bytes = (held + more + VECTOR_SLACK) * sizeof(uint64_t);
    if (bytes > c->missed.bytes) {
        struct block old = c->missed;
        c->missed = scratch_take_opposite(&c->thread->scratch, old, larger(bytes, 2 * old.bytes));
        memcpy(c->missed.base, old.base, held * sizeof(uint64_t));
        scratch_return(&c->thread->scratch, old);
    }
    return (uint64_t *)c->missed.base + held;
}

static uint64_t count_slabs(struct counter *c, struct round *round, struct slab_reader reader)
{
    uint64_t misses = 0;
    for (struct span span = slab_reader_next(&reader), next; span.bytes > 0; span = next) {
        next = slab_reader_next(&reader);
        size_t count = span.bytes / sizeof(uint64_t);
        misses += c->routines->count(round, span.start, count, room_for_misses(c, misses, count),
                                     next.bytes > 0 ? next.start : span.start);
    }
    return misses;
}

/* Turns the bits above the weight, so that the index that these entries collided on goes to the top
 * and new bits take its place. */
static void rotate_misses(struct round *round, uint64_t *entries, uint64_t count)
{
    unsigned low = round->partition_bits, by = round->index_bits;
    uint64_t weight_mask = two_to_the(low) - 1;
    typedef uint64_t pair __attribute__((vector_size(16)));
    for (pair *at = (pair *)entries; at < (pair *)entries + divided_up(count, 2); at++)
        *at = (*at & weight_mask) | (*at >> by & ~weight_mask) | *at >> low << (64 - by);
    round->rotation = (round->rotation + by) % (64 - low);
}

/* Returns the number of groups. */
static uint64_t count_partition(struct counter *c, struct slab_reader reader, struct remainder left)
{
    struct round round = {.partition = reader.partition,
                          .partition_bits = c->thread->partition_bits};
    start_round(c, &round, left);
    uint64_t misses = count_slabs(c, &round, reader), groups = 0;
    for (;;) {
        struct group *out = group_list_extend(c->answer, round.used);
        if (!out) {
            memset(c->table.base, 0, c->table.bytes);
            return groups;
        }
        left.rows -= c->routines->drain(&round, out);
        groups += round.used;
        if (misses == 0)
            return groups;
        /* The entries that missed have about as many groups for their number as the others had. */
        double share = (double)misses / (double)(left.entries - misses);
        left.groups = (uint64_t)fmin((double)round.used * share + 1, (double)misses);
        left.entries = misses;
        uint64_t *entries = c->missed.base;
        rotate_misses(&round, entries, misses);
        start_round(c, &round, left);
        misses = c->routines->count(&round, entries, misses, entries, entries);
    }
}

void tuned_aggregate(struct worker *w, const struct tuned_routines *routines)
{
    const struct job *job = w->job;
    const struct kernel_run *run = job->state;
    struct kernel_thread *thread = w->state;
    struct counter c = {routines, thread, kernel_answer(w), run->cache_bytes};
    c.missed = scratch_take(&thread->scratch, 0);
    c.table = scratch_take(&thread->scratch, 0); /* smaller than any round needs */
    uint64_t partitions = two_to_the(thread->partition_bits);
    /* Hashing makes partitions alike, so each tells how many groups the next will have. */
    uint64_t groups = thread->estimated_groups / partitions;
    for (uint64_t next; (next = kernel_next_task(w)) < partitions && !worker_stopped(w);) {
        struct remainder whole = {.groups = groups};
        for (unsigned i = 0; i < job->worker_count; i++) {
            whole.entries += slabs_partition_bytes(&run->slabs[i], next) / sizeof(uint64_t);
            whole.rows += kernel_thread_at(job, i)->extra_rows[next];
        }
        whole.rows += whole.entries;
        thread->entries += whole.entries;
        if (whole.entries > 0)
            groups =
                count_partition(&c, slab_reader_of(run->slabs, job->worker_count, next), whole);
    }
    thread->table_bytes = c.table.bytes;
    routines->publish();
}
