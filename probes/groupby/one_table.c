/* The kernels that count every row in one growing table: naive, and prefetch. With several threads
 * each has a table of its own, and all then merge them, a range of hashes at a time. */
#include "probes/groupby/kernel.h"

/* Far enough ahead to cover a trip to DRAM. A power of two. */
#define PREFETCH_ROWS 32
#define PROBE_REACH 3
/* Slots that one range of the merge reads, so that its own table stays in cache. */
#define MERGE_RANGE_SLOTS 8192

typedef struct count_table count_stretch(struct scratch *, struct count_table, const uint64_t *keys,
                                         uint64_t count);

static struct count_table count_naively(struct scratch *scratch, struct count_table start,
                                        const uint64_t *keys, uint64_t count)
{
    struct count_table table = start;
    for (uint64_t row = 0; row < count; row++)
        count_table_add(scratch, &table, mix64(keys[row]), (struct group){keys[row], 1});
    return table;
}

static struct count_table count_prefetching(struct scratch *scratch, struct count_table start,
                                            const uint64_t *keys, uint64_t count)
{
    struct count_table table = start;
    uint64_t hashes[PREFETCH_ROWS];
    for (uint64_t row = 0; row < smaller(count, PREFETCH_ROWS); row++)
        hashes[row] = mix64(keys[row]);
    for (uint64_t row = 0; row < count; row++) {
        uint64_t hash = hashes[row % PREFETCH_ROWS];
        if (row + PREFETCH_ROWS < count) {
            uint64_t later = mix64(keys[row + PREFETCH_ROWS]);
            hashes[row % PREFETCH_ROWS] = later;
            uint64_t home = count_table_home(&table, later);
            __builtin_prefetch(&table.slots[home], 1);
            /* A probe that runs on into the next line would otherwise wait for all of a miss. */
            __builtin_prefetch(&table.slots[(home + PROBE_REACH) & table.mask], 1);
        }
        count_table_add(scratch, &table, hash, (struct group){keys[row], 1});
    }
    return table;
}

static int aggregate(struct worker *w, count_stretch *count)
{
    struct kernel_thread *thread = w->state;
    uint64_t rows;
    const uint64_t *keys = kernel_take_rows(w, &rows);
    thread->table = count_table_new(&thread->scratch, INDEX_TOP_BITS, 0);
    for (uint64_t row = 0; row < rows && !worker_stopped(w); row += STRETCH_ROWS)
        thread->table =
            count(&thread->scratch, thread->table, keys + row, smaller(rows - row, STRETCH_ROWS));
    return 0;
}

static int naive_aggregate(struct worker *w, struct error *err)
{
    return aggregate(w, count_naively);
}

static int prefetch_aggregate(struct worker *w, struct error *err)
{
    return aggregate(w, count_prefetching);
}

/* Adds the groups whose hashes lie in [first, last]. Probing may have pushed them past the last
 * hash's own slot, but not past a free one. */
static void merge_range(struct scratch *scratch, struct count_table *into,
                        const struct count_table *from, uint64_t first, uint64_t last)
{
    uint64_t start = count_table_home(from, first), end = count_table_home(from, last);
    for (uint64_t at = start; at - start <= from->mask; at++) {
        struct group group = from->slots[at & from->mask];
        if (group.count == 0 && at >= end)
            break;
        uint64_t hash = mix64(group.key);
        if (group.count != 0 && hash >= first && hash <= last)
            count_table_add(scratch, into, hash, group);
    }
}

static uint64_t all_tables_bytes(const struct job *job)
{
    uint64_t bytes = 0;
    for (unsigned i = 0; i < job->worker_count; i++)
        bytes += count_table_bytes(kernel_thread_at(job, i)->table);
    return bytes;
}

static int collect(struct worker *w, struct error *err)
{
    const struct job *job = w->job;
    struct kernel_thread *thread = w->state;
    if (job->worker_count == 1) {
        count_table_collect(thread->table, kernel_answer(w));
        return 0;
    }
    uint64_t slots = all_tables_bytes(job) / sizeof(struct group);
    unsigned bits = bits_for(larger(slots / MERGE_RANGE_SLOTS, job->worker_count));
    struct count_table merged = count_table_new(&thread->scratch, INDEX_LOW_BITS, 0);
    for (uint64_t range; (range = kernel_next_task(w)) < two_to_the(bits) && !worker_stopped(w);) {
        uint64_t span = UINT64_MAX >> bits, first = range * (span + 1), last = first + span;
        for (unsigned i = 0; i < job->worker_count; i++)
            merge_range(&thread->scratch, &merged, &kernel_thread_at(job, i)->table, first, last);
        count_table_collect(merged, kernel_answer(w));
        merged = count_table_renewed(&thread->scratch, merged);
    }
    return 0;
}

static uint64_t scratch_bytes(const struct input_size *extent)
{
    uint64_t groups = smaller(extent->groups, divided_up(extent->rows, extent->threads));
    uint64_t merge = count_table_bytes_for(smaller(extent->groups, 2 * MERGE_RANGE_SLOTS));
    return count_table_bytes_for(groups) / 2 * 3 + (extent->threads > 1 ? 3 * merge : 0);
}

static void describe(const struct job *job, const struct input_size *extent, struct result *result)
{
    const struct kernel_config *config = job->config;
    uint64_t tables = all_tables_bytes(job);
    double scattered = kernel_scattered_share(config->keys, extent->rows, extent->groups);
    explain_demand(
        result, "aggregate",
        (struct memory_demand){.read_bytes = extent->rows * sizeof(uint64_t),
                               .random_accesses = (uint64_t)(scattered * (double)extent->rows),
                               .table_bytes = tables / job->worker_count});
    explain_demand(result, "collect",
                   (struct memory_demand){.read_bytes = tables,
                                          .written_bytes = extent->groups * sizeof(struct group)});
}

static const struct phase naive_phases[] = {{"setup", kernel_setup, .setup = true},
                                            {"aggregate", naive_aggregate},
                                            {"collect", collect},
                                            {0}};
const struct kernel naive_kernel = {.name = "naive",
                                    .probe = KERNEL_PROBE(naive_phases),
                                    .scratch_bytes = scratch_bytes,
                                    .describe = describe};

static const struct phase prefetch_phases[] = {{"setup", kernel_setup, .setup = true},
                                               {"aggregate", prefetch_aggregate},
                                               {"collect", collect},
                                               {0}};
const struct kernel prefetch_kernel = {.name = "prefetch",
                                       .probe = KERNEL_PROBE(prefetch_phases),
                                       .scratch_bytes = scratch_bytes,
                                       .describe = describe};
