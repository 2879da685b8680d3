/* The second phase of a query: from what the threads' scans left to the answer. */
#include <string.h>

#include "probes/groupby/engine/engine.h"
#include "probes/groupby/engine/finished.h"
#include "probes/groupby/engine/states.h"

#define ARRAY_TASK_SLOTS 4096

static struct scan *scan_of(const struct job *job, unsigned thread)
{
    return kernel_thread_at(job, thread)->scan;
}

/* Gives where the next `count` groups go, or NULL past the capacity, which only a wrong answer
 * reaches. */
static uint64_t *extend_answer(const struct worker *w, uint64_t count)
{
    const struct kernel_config *config = w->job->config;
    struct group_answer *answer = config->workspace->query_answer;
    uint64_t first = atomic_fetch_add_explicit(&answer->count, count, memory_order_relaxed);
    uint64_t words = scan_of(w->job, w->index)->layout.answer_words;
    return (first + count) * words <= answer->capacity_words ? answer->words + first * words : NULL;
}

/* With `empties`, it leaves the table free for the next partition. */
static void collect_table(const struct worker *w, struct group_table *table, bool empties)
{
    const struct row_layout *layout = table->layout;
    uint64_t *out = extend_answer(w, table->used), *groups[QUERY_BLOCK_ROWS];
    size_t slot_words = layout->slot_words, rows_word = layout->key_words;
    for (uint64_t at = 0, left = table->used; left > 0; at += QUERY_BLOCK_ROWS) {
        size_t count = 0;
        uint64_t *slot = grid_slot(table->grid, at);
        for (size_t i = 0; i < QUERY_BLOCK_ROWS; i++, slot += table->grid.slot_words) {
            groups[count] = slot;
            count += slot[rows_word] != 0;
        }
        for (size_t i = 0; out && i < count; i++, out += layout->answer_words) {
            memcpy(out, groups[i], slot_words * sizeof *out);
            if (layout->answer_words > slot_words)
                states_finish(layout, out);
        }
        if (empties)
            memset(grid_slot(table->grid, at), 0,
                   QUERY_BLOCK_ROWS * table->grid.slot_words * sizeof *slot);
        left -= count;
    }
    if (empties)
        table->used = 0;
}

/* Adds a stretch of every thread's array to the first one's, and moves its groups to the answer. */
static void collect_array(const struct worker *w, uint64_t first, uint64_t end)
{
    const struct scan *scan = scan_of(w->job, 0);
    const struct row_layout *layout = &scan->layout;
    size_t rows_word = layout->key_words;
    for (unsigned t = 1; t < w->job->worker_count; t++)
        for (uint64_t at = first; at < end; at++)
            states_merge(layout, scan_array_slot(scan, at),
                         scan_array_slot(scan_of(w->job, t), at));
    uint64_t count = 0;
    for (uint64_t at = first; at < end; at++)
        count += scan_array_slot(scan, at)[rows_word] != 0;
    uint64_t *out = extend_answer(w, count);
    for (uint64_t at = first; out && at < end; at++) {
        const uint64_t *slot = scan_array_slot(scan, at);
        if (slot[rows_word] == 0)
            continue;
        uint64_t key = (uint64_t)scan->strategy.array_first + at;
        memset(out, 0, rows_word * sizeof *out);
        out[0] = layout->fields[0].column->type == COLUMN_INT32 ? (uint32_t)key : key;
        memcpy(out + rows_word, slot + rows_word, (layout->slot_words - rows_word) * sizeof *out);
        states_finish(layout, out);
        out += layout->answer_words;
    }
}

/* A slab is too short for the hardware to prefetch much of it. */
static void prefetch_span(struct span span)
{
    for (size_t at = 0; at < span.bytes; at += LINE_BYTES)
        prefetch_stream((const char *)span.start + at);
}

static void add_records(const struct scan *scan, struct group_table *table, struct span span)
{
    const struct row_layout *layout = &scan->layout;
    struct packed_keys keys = {span.start, layout->record_words, 1, scan->partitioned_references};
    uint64_t hashes[QUERY_BLOCK_ROWS], *slots[QUERY_BLOCK_ROWS];
    for (size_t left = span.bytes / (keys.row_step * sizeof *keys.words); left > 0;) {
        size_t count = smaller(left, QUERY_BLOCK_ROWS);
        keys_hash(layout, scan->strategy.routines, keys, count, hashes);
        table_make_room(table, count);
        table_find(table, keys, hashes, count, slots);
        states_add_records(layout, keys.words, count, slots);
        keys = packed_keys_from(keys, count);
        left -= count;
    }
}

static void gather_partition(const struct job *job, struct group_table *table, uint64_t partition)
{
    const struct kernel_run *run = job->state;
    for (unsigned t = 0; t < job->worker_count; t++) {
        const struct scan *scan = scan_of(job, t);
        if (scan->table.used > 0)
            table_merge(table, &scan->table, partition);
        if (scan->partitioned_rows == 0)
            continue;
        struct slab_reader reader = slab_reader_of(&run->slabs[t], 1, partition);
        for (struct span span = slab_reader_next(&reader), next; span.bytes > 0; span = next) {
            next = slab_reader_next(&reader);
            if (scan->strategy.prefetch_from_bytes < UINT64_MAX)
                prefetch_span(next);
            add_records(scan, table, span);
        }
    }
}

int engine_merge(struct worker *w, struct error *err)
{
    const struct job *job = w->job;
    const struct kernel_config *config = job->config;
    struct kernel_thread *thread = w->state;
    struct scan *own = thread->scan;
    if (w->index == 0)
        config->workspace->query_answer->layout = own->layout;
    uint64_t in_tables = 0, partitioned = 0, groups = own->strategy.estimated_groups;
    for (unsigned t = 0; t < job->worker_count; t++) {
        in_tables += scan_of(job, t)->table.used;
        groups = larger(groups, scan_of(job, t)->table.used);
        partitioned += scan_of(job, t)->partitioned_rows;
    }
    bool is_finished = job->worker_count == 1 && partitioned == 0;
    if (is_finished)
        collect_table(w, &own->table, false);

    struct group_table table = {&own->layout, own->strategy.routines, &thread->scratch,
                                .prefetch_from_bytes = own->strategy.prefetch_from_bytes};
    table.grid.slot_words = own->layout.slot_words;
    table.grid.partition_bits =
        partitioned > 0 ? own->strategy.partition_bits
                        : bits_for(larger(in_tables / MERGE_PARTITION_GROUPS, job->worker_count));
    uint64_t partitions = is_finished ? 0 : two_to_the(table.grid.partition_bits);
    uint64_t elements = own->strategy.array_count;
    uint64_t tasks = partitions + divided_up(elements, ARRAY_TASK_SLOTS);
    /* Groups come from a table in the order of their hashes, and would pile up in one that is too
     * small for them. */
    if (partitions > 0)
        table_allocate(&table, table_bits_for((elements > 0 ? in_tables : groups) / partitions));
    for (uint64_t task; (task = kernel_next_task(w)) < tasks && !worker_stopped(w);) {
        if (task < partitions) {
            gather_partition(job, &table, task);
            collect_table(w, &table, true);
        } else {
            uint64_t first = (task - partitions) * ARRAY_TASK_SLOTS;
            collect_array(w, first, smaller(first + ARRAY_TASK_SLOTS, elements));
        }
    }
    thread->table_bytes = table.block.bytes;
    return 0;
}
