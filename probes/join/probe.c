/* The phases of a join: each thread scans its share of the inner tables into the shared indexes,
 * runs its share of the outer table past them, and adds up its share of the groups. */
#include "probes/join/probe.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"

#define WORKLOAD_VERSION 1
#define SLICE_ROWS (UINT64_C(1) << 18) /* between two looks at whether to stop */

/* A thread's way through one table, in memory or on storage. */
struct scan {
    struct worker *worker;
    unsigned table; /* inner tables first, then the outer */
    struct rows share;
    uint64_t next;
};

struct join_config join_configure(struct query *query, const struct join_routines *kernel,
                                  uint64_t cache_bytes, unsigned threads)
{
    struct join_config config = {query, kernel, matcher_for_this_cpu(), .cache_bytes = cache_bytes};
    enum index_kind kind = kernel->index_kind;
    if (kind == INDEX_DENSE && !query->unique)
        kind = INDEX_BLOOM;
    for (unsigned i = 0; i < query->shape->inner_count; i++)
        config.indexes[i] = index_design(&query->inners[i].statistics, kind);
    if (kernel->partitions)
        config.partitions = partitions_design(query, config.indexes[0].bytes, cache_bytes, threads);
    return config;
}

static uint64_t aligned(uint64_t bytes)
{
    return (bytes + COLUMN_ALIGNMENT - 1) / COLUMN_ALIGNMENT * COLUMN_ALIGNMENT;
}

static uint64_t copy_bytes(const struct join_config *config, unsigned inner)
{
    uint64_t rows = config->rebuilds ? config->query->inners[inner].statistics.chosen_rows : 0;
    return aligned(rows * COPIED_ROW_BYTES);
}

/* A pass of total_time_s tries the index for unique keys first, which may be the larger. */
static uint64_t room_for_indexes(const struct join_config *config)
{
    uint64_t bytes = 0;
    for (unsigned i = 0; i < config->query->shape->inner_count; i++) {
        const struct inner_statistics *statistics = &config->query->inners[i].statistics;
        bytes += larger(config->indexes[i].bytes,
                        index_design(statistics, config->kernel->index_kind).bytes);
    }
    return bytes;
}

static uint64_t shared_bytes(const struct join_config *config)
{
    uint64_t bytes = room_for_indexes(config);
    for (unsigned i = 0; i < config->query->shape->inner_count; i++)
        bytes += copy_bytes(config, i);
    return bytes;
}

static uint64_t sums_bytes(const struct query *query)
{
    return query->group_count * sizeof(struct group_sum);
}

static uint64_t thread_bytes(const struct join_config *config, const struct feed_source *source)
{
    return feed_buffer_bytes(source) + aligned(sums_bytes(config->query)) +
           partitions_bytes(&config->partitions);
}

uint64_t join_memory_bytes(const struct join_config *config, unsigned threads)
{
    struct feed_source source = {0};
    if (config->files)
        feed_source_init(&source, config->files, config->chunk_bytes, threads);
    return shared_bytes(config) + threads * thread_bytes(config, &source);
}

void join_adopt_design(const struct job *job, const struct join_config *design)
{
    struct join_state *state = job->state;
    state->partitions = design->partitions;
    state->index_bytes = 0;
    for (unsigned i = 0; i < design->query->shape->inner_count; i++) {
        state->indexes[i] = design->indexes[i];
        state->indexes[i].shared = job->worker_count > 1;
        state->indexes[i].saw_repeated_key = &state->saw_repeated_key;
        index_place(&state->indexes[i], (char *)state->memory.base + state->index_bytes);
        state->index_bytes += design->indexes[i].bytes;
    }
}

static int prepare(struct job *job, struct error *err)
{
    const struct join_config *config = job->config;
    const struct query *query = config->query;
    struct join_state *state = job->state = alloc_isolated(1, sizeof *state);
    state->answer = alloc_isolated(query->group_count, sizeof *state->answer);
    struct region_request request = {shared_bytes(config), job->spec->options.pages};
    if (region_alloc(&state->memory, request, err) < 0)
        return -1;
    state->known = *query;
    join_adopt_design(job, config);
    char *at = (char *)state->memory.base + room_for_indexes(config);
    for (unsigned i = 0; config->rebuilds && i < query->shape->inner_count; i++) {
        state->copies[i].keys = (void *)at;
        state->copies[i].digits =
            (void *)(state->copies[i].keys + query->inners[i].statistics.chosen_rows);
        at += copy_bytes(config, i);
    }
    if (config->files) {
        feed_source_init(&state->source, config->files, config->chunk_bytes, job->worker_count);
        feed_source_choose_engine(&state->source, job->result);
    }
    return 0;
}

static void add_sums(struct group_sum *into, const struct group_sum *from, uint64_t count)
{
    for (uint64_t group = 0; group < count; group++) {
        into[group].sum += from[group].sum;
        into[group].rows += from[group].rows;
    }
}

struct rows join_share_of(const struct worker *w, const struct rows *rows)
{
    uint64_t begin, end;
    worker_share(w, rows->count, &begin, &end);
    return rows_slice(rows, begin, end - begin);
}

void join_generate_share(struct worker *w)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const struct join_config *config = w->job->config;
    struct query *query = config->query;
    if (!config->generator)
        return;
    struct group_sum *sums = alloc_isolated(query->group_count, sizeof *sums);
    uint64_t first, end;
    worker_share(w, query->outer_rows, &first, &end);
    for (; first < end && !interrupted(); first += SLICE_ROWS) {
        struct rows slice = rows_slice(&query->outer.rows, first,
                                       end - first < SLICE_ROWS ? end - first : SLICE_ROWS);
        generate_outer(config->generator, query, first, &slice, sums);
    }
    pthread_mutex_lock(&lock);
    add_sums(query->expected, sums, query->group_count);
    pthread_mutex_unlock(&lock);
    free(sums);
}

static int attach(struct worker *w, struct error *err)
{
    const struct join_config *config = w->job->config;
    struct join_state *state = w->job->state;
    struct join_thread *thread = w->state = alloc_isolated(1, sizeof *thread);
    struct region_request request = {thread_bytes(config, &state->source),
                                     w->job->spec->options.pages, &w->binding->nodes};
    if (region_alloc(&thread->memory, request, err) < 0)
        return -1;
    thread->joiner =
        (struct joiner){&state->known, state->indexes, config->matcher,
                        (void *)((char *)thread->memory.base + feed_buffer_bytes(&state->source))};
    join_generate_share(w);
    return 0;
}

void join_place_partitions(struct worker *w)
{
    const struct join_state *state = w->job->state;
    struct joiner *joiner = &((struct join_thread *)w->state)->joiner;
    joiner->partitions = state->partitions;
    partitions_place(&joiner->partitions,
                     (char *)joiner->sums + aligned(sums_bytes(joiner->query)));
}

static int run_setup(struct worker *w, struct error *err)
{
    const struct join_config *config = w->job->config;
    struct join_state *state = w->job->state;
    struct join_thread *thread = w->state;
    region_touch_part(&state->memory, state->memory.bytes, w->index, w->job->worker_count);
    region_touch(&thread->memory, 0, thread_bytes(config, &state->source));
    join_place_partitions(w);
    return config->files ? feed_open(&thread->feed, &state->source, w, thread->memory.base, err)
                         : 0;
}

static void reset(struct worker *w)
{
    struct join_state *state = w->job->state;
    struct join_thread *thread = w->state;
    if (thread->feed)
        feed_rewind(thread->feed);
    if (w->index > 0)
        return;
    state->source.log = (struct storage_log){0};
    for (unsigned i = 0; i < MAX_INNERS; i++)
        state->copies[i].count = 0;
}

static struct scan scan_start(struct worker *w, unsigned table)
{
    const struct join_config *config = w->job->config;
    const struct query *query = config->query;
    if (table == query->shape->inner_count)
        return (struct scan){
            w, table, config->files ? (struct rows){0} : join_share_of(w, &query->outer.rows)};
    return (struct scan){w, table, join_share_of(w, &query->inners[table].table.rows)};
}

/* 1 with more rows, 0 at the end or when told to stop, or -1. */
static int scan_next(struct scan *scan, struct rows *rows, struct error *err)
{
    const struct join_thread *thread = scan->worker->state;
    if (thread->feed)
        return feed_next(thread->feed, scan->table, rows, err);
    *rows = rows_slice(&scan->share, scan->next, SLICE_ROWS);
    scan->next += rows->count;
    return rows->count > 0 && !worker_stopped(scan->worker);
}

/* Applies the filter to a batch, and hands the chosen rows to the kernel or copies them aside. */
static void choose_rows(struct worker *w, unsigned inner, const struct rows *batch)
{
    const struct join_config *config = w->job->config;
    struct joiner *joiner = &((struct join_thread *)w->state)->joiner;
    struct matches chosen;
    chosen.count = 0;
    config->matcher->range(rows_filters(batch), 0, batch->count,
                           &config->query->shape->inners[inner], &chosen);
    uint64_t batch_keys[BATCH_ROWS], *keys = batch_keys;
    uint16_t batch_digits[BATCH_ROWS], *digits = batch_digits;
    if (config->rebuilds) {
        struct copied_rows *copy = &((struct join_state *)w->job->state)->copies[inner];
        uint64_t first = atomic_fetch_add(&copy->count, chosen.count);
        /* More rows than there are can only come of storage that lies; the check then fails. */
        if (first + chosen.count > config->query->inners[inner].statistics.chosen_rows)
            return;
        keys = copy->keys + first;
        digits = copy->digits + first;
        w->tally.extra[TALLY_BYTES_COPIED] += chosen.count * COPIED_ROW_BYTES;
    }
    const uint16_t *digit_of_code = joiner->query->inners[inner].statistics.digit_of_code;
    const uint64_t *all_keys = rows_keys(batch, 0);
    const uint8_t *codes = rows_codes(batch);
    for (size_t i = 0, count = chosen.count; i < count; i++) {
        prefetch_row(all_keys, sizeof *all_keys, BATCH_ROWS + chosen.rows[i]);
        keys[i] = all_keys[chosen.rows[i]];
        digits[i] = digit_of_code[codes[chosen.rows[i]]];
    }
    if (!config->rebuilds)
        config->kernel->insert(joiner, inner, keys, digits, chosen.count);
}

static int scan_inners(struct worker *w, struct error *err)
{
    const struct join_config *config = w->job->config;
    int status = 0;
    for (unsigned inner = 0; inner < config->query->shape->inner_count && status == 0; inner++) {
        struct scan scan = scan_start(w, inner);
        for (struct rows rows; (status = scan_next(&scan, &rows, err)) > 0;) {
            for (uint64_t first = 0; first < rows.count; first += BATCH_ROWS) {
                struct rows batch = rows_slice(&rows, first, BATCH_ROWS);
                choose_rows(w, inner, &batch);
            }
        }
    }
    return status;
}

static int read_ahead(struct worker *w, bool into_outer, struct error *err)
{
    const struct join_thread *thread = w->state;
    unsigned tables = thread->joiner.query->shape->inner_count + into_outer;
    return thread->feed ? feed_read_ahead(thread->feed, tables, err) : 0;
}

/* Timed, as it is for any engine. */
static bool clear_indexes(struct worker *w)
{
    const struct join_state *state = w->job->state;
    uint64_t begin, end;
    worker_share(w, state->index_bytes / LINE_BYTES, &begin, &end);
    memset((char *)state->memory.base + begin * LINE_BYTES, 0, (end - begin) * LINE_BYTES);
    return worker_barrier(w);
}

static void flush_kernel(struct worker *w)
{
    const struct join_config *config = w->job->config;
    if (config->kernel->flush && !worker_stopped(w))
        config->kernel->flush(&((struct join_thread *)w->state)->joiner);
}

static int fill_indexes(struct worker *w, bool are_clear, struct error *err)
{
    if ((are_clear || clear_indexes(w)) && scan_inners(w, err) < 0)
        return -1;
    flush_kernel(w);
    return 0;
}

/* Nothing stands between the two scans, so the reads run on from one into the other. */
static int run_build(struct worker *w, struct error *err)
{
    const struct join_state *state = w->job->state;
    if (read_ahead(w, true, err) < 0 || fill_indexes(w, state->is_afresh, err) < 0)
        return -1;
    return join_must_build_again(w) ? fill_indexes(w, false, err) : 0;
}

static int run_scan(struct worker *w, struct error *err)
{
    return read_ahead(w, false, err) < 0 ? -1 : scan_inners(w, err);
}

static int run_rebuild(struct worker *w, struct error *err)
{
    const struct join_config *config = w->job->config;
    const struct join_state *state = w->job->state;
    struct join_thread *thread = w->state;
    if (!clear_indexes(w))
        return 0;
    for (unsigned inner = 0; inner < config->query->shape->inner_count; inner++) {
        const struct copied_rows *copy = &state->copies[inner];
        uint64_t first, end;
        worker_share(w, config->query->inners[inner].statistics.chosen_rows, &first, &end);
        for (; first < end && !worker_stopped(w); first += SLICE_ROWS)
            config->kernel->insert(&thread->joiner, inner, copy->keys + first, copy->digits + first,
                                   end - first < SLICE_ROWS ? end - first : SLICE_ROWS);
    }
    flush_kernel(w);
    return 0;
}

static void merge_groups(struct worker *w)
{
    struct join_state *state = w->job->state;
    uint64_t first, end;
    worker_share(w, state->known.group_count, &first, &end);
    memset(state->answer + first, 0, (end - first) * sizeof *state->answer);
    for (unsigned i = 0; i < w->job->worker_count && first < end; i++) {
        const struct join_thread *other = w->job->workers[i].state;
        add_sums(state->answer + first, other->joiner.sums + first, end - first);
    }
    if (w->index == 0)
        state->end_ns = clock_ns();
}

static int run_probe(struct worker *w, struct error *err)
{
    const struct join_config *config = w->job->config;
    struct joiner *joiner = &((struct join_thread *)w->state)->joiner;
    memset(joiner->sums, 0, sums_bytes(joiner->query));
    struct scan scan = scan_start(w, config->query->shape->inner_count);
    int status = read_ahead(w, true, err);
    for (struct rows rows; status >= 0 && (status = scan_next(&scan, &rows, err)) > 0;) {
        config->kernel->probe(joiner, &rows);
        w->tally.ops += rows.count;
    }
    if (status < 0)
        return -1;
    flush_kernel(w);
    if (!worker_barrier(w))
        return 0;
    merge_groups(w);
    join_end_afresh(w);
    return 0;
}

static void detach(struct worker *w)
{
    struct join_thread *thread = w->state;
    if (!thread)
        return;
    feed_close(thread->feed);
    region_free(&thread->memory);
    free(thread);
}

static void release(struct job *job)
{
    struct join_state *state = job->state;
    if (!state)
        return;
    region_free(&state->memory);
    free(state->answer);
    free(state->passes);
    free(state);
}

static const struct phase direct_phases[] = {
    {"setup", run_setup, true}, {"build", run_build}, {"probe", run_probe}, {0}};
static const struct phase rebuild_phases[] = {{"setup", run_setup, true},
                                              {"scan", run_scan},
                                              {"build", run_rebuild},
                                              {"probe", run_probe},
                                              {0}};

#define JOIN_PROBE(phase_list)                                                                     \
    {                                                                                              \
        .name = "join", .version = WORKLOAD_VERSION, .op_name = "row", .phases = (phase_list),     \
        .prepare = prepare, .attach = attach, .reset = reset, .verify = join_verify,               \
        .report = join_report, .finish = join_finish, .detach = detach, .release = release,        \
    }

const struct probe *join_probe_for(const struct join_config *config)
{
    static const struct probe direct = JOIN_PROBE(direct_phases);
    static const struct probe rebuilding = JOIN_PROBE(rebuild_phases);
    return config->rebuilds ? &rebuilding : &direct;
}
