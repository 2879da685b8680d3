/* The phases of the join on a device, as the host thread drives them. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/arithmetic.h"
#include "base/embed.h"
#include "base/stats.h"
#include "probes/join/device.h"

#define WORKLOAD_VERSION 1
#define TILE_ROWS 2048
#define SUM_WORDS 3 /* of struct sum in device_kernels.cl */
#define SUM_BYTES (SUM_WORDS * sizeof(uint64_t))
/* More work-group memory than this would leave room for fewer work-groups on a compute unit. */
#define MOST_LOCAL_SUM_BYTES (16 * KIB)
#define MOST_SUM_COPIES 16
#define TRIAL_COPIES 4
#define TRIAL_LAUNCHES 21
#define POLL_NS 50000
#define SETUP_PHASES 2

enum {
    INNER,
    OUTER
};

EMBED_TEXT(join_layout_source, "probes/join/index_layout.h");
EMBED_TEXT(join_kernel_source, "probes/join/device_kernels.cl");

static const enum join_column sent_columns[][CHUNK_COLUMNS] = {
    [INNER] = {COLUMN_KEY, COLUMN_FILTER, COLUMN_CODE},
    [OUTER] = {COLUMN_KEY, COLUMN_VALUE, COLUMN_CODE},
};

static uint64_t chunk_rows(const struct join_config *config)
{
    return config->chunk_bytes / columns_row_bytes(shape_columns(&config->query->shape->outer));
}

static cl_uint sum_copies(const struct join_config *config)
{
    uint64_t room = excess(config->device->local_memory_bytes, 2 * TILE_ROWS * sizeof(cl_ushort));
    uint64_t fitting =
        smaller(room, MOST_LOCAL_SUM_BYTES) / (config->query->group_count * SUM_BYTES);
    return (cl_uint)smaller(fitting, MOST_SUM_COPIES);
}

/* Runs a table's kernel on the first `count` rows of a chunk, once the copy `after` is done. */
static void launch_on_chunk(const struct job *job, unsigned table, struct device_chunk *chunk,
                            cl_uint count, link_ticket after)
{
    const struct join_config *config = job->config;
    const struct query *query = config->query;
    const struct table_shape *filter = &query->shape->inners[0];
    struct device_state *state = job->state;
    cl_ulong slot_count = config->indexes[0].table.slot_count;
    cl_ulong capacity = query->inners[0].statistics.chosen_rows;
    cl_uint bloom_shift = config->indexes[0].bloom.shift, unique = query->unique;
    cl_uint copies = sum_copies(config);
#define A LINK_ARGUMENT
#define LAUNCH(kernel, ...)                                                                        \
    const struct link_argument arguments[] = {A(chunk->columns[0]), A(chunk->columns[1]),          \
                                              A(chunk->columns[2]), A(count), __VA_ARGS__};        \
    chunk->last_use = link_launch(state->link, kernel, arguments, COUNT_OF(arguments), after)
    if (table == OUTER) {
        LAUNCH(state->probe_table, A(state->table), A(slot_count), A(bloom_shift), A(unique),
               A(query->inners[0].stride), A(query->group_count), A(state->sums), A(copies),
               {larger(copies * query->group_count, 1) * SUM_BYTES});
    } else if (config->rebuilds) {
        LAUNCH(state->pack_rows, A(filter->least), A(filter->most), A(state->digit_of_code),
               A(state->packed_keys), A(state->packed_digits), A(state->packed_count), A(capacity));
    } else {
        LAUNCH(state->build_table, A(filter->least), A(filter->most), A(state->digit_of_code),
               A(state->table), A(slot_count), A(bloom_shift));
    }
#undef LAUNCH
#undef A
}

/* The driver starts threads of its own here. On the pinned thread they would inherit its one CPU.
 */
static int prepare(struct job *job, struct error *err)
{
    const struct join_config *config = job->config;
    struct device_state *state = job->state = alloc_isolated(1, sizeof *state);
    state->join.answer = alloc_isolated(config->query->group_count, sizeof *state->join.answer);
    state->link = link_open(config->device, job->spec->options.pages);
    if (config->files) {
        feed_source_init(&state->join.source, config->files, config->chunk_bytes, 1);
        feed_source_choose_engine(&state->join.source, job->result);
    }
    return link_finish(state->link, NULL, err);
}

static int attach(struct worker *w, struct error *err)
{
    join_generate_share(w);
    return 0;
}

/* Some drivers finish compiling a kernel only at its first launch, so each runs once on no rows. */
static int run_compile(struct worker *w, struct error *err)
{
    struct device_state *state = w->job->state;
    struct link *link = state->link;
    const char *sources[] = {join_layout_source, join_kernel_source};
    link_compile(link, sources, COUNT_OF(sources), label_printf("-w -DTILE_ROWS=%d", TILE_ROWS).s);
    state->build_table = link_kernel(link, "build_table");
    state->pack_rows = link_kernel(link, "pack_rows");
    state->probe_table = link_kernel(link, "probe_table");
    state->nothing = link_kernel(link, "nothing");
    state->digit_of_code = link_device_memory(link, MAX_LABELS * sizeof(uint16_t));
    struct device_chunk no_rows = {0};
    launch_on_chunk(w->job, INNER, &no_rows, 0, 0);
    launch_on_chunk(w->job, OUTER, &no_rows, 0, 0);
    link_launch(link, state->nothing, NULL, 0, 0);
    return link_finish(link, NULL, err);
}

static struct rows locked_copy(struct link *link, const struct rows *rows)
{
    struct rows copy = {rows->count};
    for (unsigned column = 0; column < COLUMN_COUNT; column++) {
        size_t bytes = rows->count * column_width(column);
        if (rows->columns[column] && (copy.columns[column] = link_host_memory(link, bytes)))
            memcpy(copy.columns[column], rows->columns[column], bytes);
    }
    return copy;
}

/* Touched here, so that no pass waits for a page fault. */
static void *host_buffer(struct link *link, uint64_t bytes)
{
    void *memory = link_host_memory(link, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

static void allocate_for_rebuild(const struct join_config *config, struct device_state *state)
{
    struct link *link = state->link;
    uint64_t rows = config->query->inners[0].statistics.chosen_rows;
    state->packed_keys = link_device_memory(link, rows * sizeof(uint64_t));
    state->packed_digits = link_device_memory(link, rows * sizeof(uint16_t));
    state->packed_count = link_device_memory(link, sizeof(cl_ulong));
    state->join.copies[0].keys = host_buffer(link, rows * sizeof(uint64_t));
    state->join.copies[0].digits = host_buffer(link, rows * sizeof(uint16_t));
    state->join.indexes[0] = config->indexes[0];
    void *table = host_buffer(link, config->indexes[0].bytes);
    if (table)
        index_place(&state->join.indexes[0], table);
}

static int run_setup(struct worker *w, struct error *err)
{
    const struct join_config *config = w->job->config;
    const struct query *query = config->query;
    struct device_state *state = w->job->state;
    struct link *link = state->link;
    for (unsigned i = 0; i < DEVICE_CHUNKS; i++)
        for (unsigned c = 0; c < CHUNK_COLUMNS; c++)
            state->chunks[i].columns[c] =
                link_device_memory(link, chunk_rows(config) * column_width(sent_columns[OUTER][c]));
    state->table = link_device_memory(link, config->indexes[0].bytes);
    state->sums = link_device_memory(link, query->group_count * SUM_BYTES);
    state->host_sums = host_buffer(link, query->group_count * SUM_BYTES);
    state->trial = link_device_memory(link, config->chunk_bytes);
    state->host_trial = host_buffer(link, config->chunk_bytes);
    link_send(link, state->digit_of_code, 0, query->inners[0].statistics.digit_of_code,
              MAX_LABELS * sizeof(uint16_t));
    if (config->rebuilds)
        allocate_for_rebuild(config, state);
    state->tables[INNER] = query->inners[0].table.rows;
    state->tables[OUTER] = query->outer.rows;
    for (unsigned table = INNER; table <= OUTER && device_locks_tables(config); table++)
        state->tables[table] = locked_copy(link, &state->tables[table]);
    /* Direct I/O needs whole pages, which the driver does not promise. */
    struct feed_source *source = &state->join.source;
    uintptr_t buffer = (uintptr_t)host_buffer(link, feed_buffer_bytes(source) + COLUMN_ALIGNMENT);
    if (link_finish(link, NULL, err) < 0)
        return -1;
    return config->files ? feed_open(&state->feed, source, w,
                                     (void *)rounded_up(buffer, COLUMN_ALIGNMENT), err)
                         : 0;
}

static double copy_rate(struct device_state *state, enum link_command way, uint64_t bytes)
{
    struct link_usage usage;
    struct error reported_by_the_pass;
    for (unsigned i = 0; i < TRIAL_COPIES; i++) {
        if (way == LINK_TO_DEVICE)
            link_send(state->link, state->trial, 0, state->host_trial, bytes);
        else
            link_fetch(state->link, state->host_trial, state->trial, bytes, 0);
    }
    link_finish(state->link, &usage, &reported_by_the_pass);
    return (double)usage.bytes[way] / (double)usage.busy_ns[way] * NS_PER_S;
}

/* Runs before each pass, so that the probe phase is compared with the link's speed at that time. */
static void reset(struct worker *w)
{
    const struct join_config *config = w->job->config;
    struct device_state *state = w->job->state;
    if (state->feed)
        feed_rewind(state->feed);
    state->join.source.log = (struct storage_log){0};
    state->next_phase = SETUP_PHASES;
    double launch_ns[TRIAL_LAUNCHES];
    for (unsigned i = 0; i < TRIAL_LAUNCHES; i++) {
        uint64_t start_ns = clock_ns();
        link_wait(state->link, link_launch(state->link, state->nothing, NULL, 0, 0));
        launch_ns[i] = (double)(clock_ns() - start_ns);
    }
    state->speeds.launch_ns = stats_median(launch_ns, TRIAL_LAUNCHES);
    state->speeds.to_host_bytes_per_s = copy_rate(state, LINK_TO_HOST, config->chunk_bytes);
    state->speeds.to_device_bytes_per_s = copy_rate(state, LINK_TO_DEVICE, config->chunk_bytes);
}

/* Waits for the device. Meanwhile it keeps storage reading, as far as the end of `last_table`, and
 * notes when each read arrives: a thread that slept would count that time as storage's. */
static int await(struct worker *w, link_ticket ticket, unsigned last_table, struct error *err)
{
    const struct join_config *config = w->job->config;
    struct device_state *state = w->job->state;
    while (state->feed && !link_is_done(state->link, ticket)) {
        if (feed_read_ahead(state->feed, last_table + 1, err) < 0)
            return -1;
        if (config->device->is_cpu)
            nanosleep(&(struct timespec){0, POLL_NS}, NULL);
    }
    link_wait(state->link, ticket);
    return 0;
}

/* A table on its way to the device. */
struct transfer {
    struct worker *worker;
    unsigned table, last_table; /* storage may read ahead as far as the end of the last */
    uint64_t filled_rows;       /* of the chunk whose turn it is */
    link_ticket copy, kernel;   /* the latest of each */
};

static void launch_filled_chunk(struct transfer *transfer)
{
    struct device_state *state = transfer->worker->job->state;
    struct device_chunk *chunk = &state->chunks[state->next_chunk];
    if (transfer->filled_rows == 0)
        return;
    launch_on_chunk(transfer->worker->job, transfer->table, chunk, (cl_uint)transfer->filled_rows,
                    transfer->copy);
    transfer->kernel = chunk->last_use;
    transfer->filled_rows = 0;
    state->next_chunk = (state->next_chunk + 1) % DEVICE_CHUNKS;
}

static int send_rows(struct transfer *transfer, const struct rows *rows, struct error *err)
{
    struct worker *w = transfer->worker;
    struct device_state *state = w->job->state;
    uint64_t room = chunk_rows(w->job->config);
    for (uint64_t sent = 0; sent < rows->count && !worker_stopped(w);) {
        const struct device_chunk *chunk = &state->chunks[state->next_chunk];
        if (await(w, chunk->last_use, transfer->last_table, err) < 0)
            return -1;
        struct rows part = rows_slice(rows, sent, room - transfer->filled_rows);
        for (unsigned c = 0; c < CHUNK_COLUMNS; c++) {
            enum join_column column = sent_columns[transfer->table][c];
            transfer->copy = link_send(state->link, chunk->columns[c],
                                       transfer->filled_rows * column_width(column),
                                       part.columns[column], part.count * column_width(column));
        }
        sent += part.count;
        transfer->filled_rows += part.count;
        if (transfer->filled_rows == room)
            launch_filled_chunk(transfer);
    }
    w->tally.ops += transfer->table == OUTER ? rows->count : 0;
    return 0;
}

/* Sends a whole table through its kernel. The kernel of the last chunk may still be running. */
static int send_table(struct transfer *transfer, struct error *err)
{
    struct device_state *state = transfer->worker->job->state;
    int status = state->feed ? feed_read_ahead(state->feed, transfer->last_table + 1, err)
                             : send_rows(transfer, &state->tables[transfer->table], err);
    struct rows rows;
    /* The feed reads into the same memory again after the next call, so each copy must end first.
     */
    while (state->feed && status == 0 && !link_failed(state->link) &&
           (status = feed_next(state->feed, transfer->table, &rows, err)) > 0) {
        status = send_rows(transfer, &rows, err);
        if (status == 0)
            status = await(transfer->worker, transfer->copy, transfer->last_table, err);
    }
    launch_filled_chunk(transfer);
    return status;
}

static int end_phase(struct worker *w, struct error *err)
{
    struct device_state *state = w->job->state;
    return link_finish(state->link, &state->usage[state->next_phase++], err);
}

/* Nothing stands between the two tables, so the reads run on from one into the other. */
static int run_pinned_build(struct worker *w, struct error *err)
{
    const struct join_config *config = w->job->config;
    struct device_state *state = w->job->state;
    struct transfer transfer = {w, INNER, OUTER};
    link_clear(state->link, state->table, config->indexes[0].bytes);
    if (send_table(&transfer, err) < 0 || await(w, transfer.kernel, OUTER, err) < 0)
        return -1;
    return end_phase(w, err);
}

static int run_scan(struct worker *w, struct error *err)
{
    const struct join_config *config = w->job->config;
    struct device_state *state = w->job->state;
    struct copied_rows *copy = &state->join.copies[0];
    struct transfer transfer = {w, INNER, INNER};
    transfer.kernel = link_clear(state->link, state->packed_count, sizeof(cl_ulong));
    if (send_table(&transfer, err) < 0)
        return -1;
    uint64_t *count = state->host_trial;
    link_wait(state->link,
              link_fetch(state->link, count, state->packed_count, sizeof *count, transfer.kernel));
    /* More rows than there are can only come of storage that lies; the check then fails. */
    copy->count = smaller(*count, config->query->inners[0].statistics.chosen_rows);
    link_fetch(state->link, copy->keys, state->packed_keys, copy->count * sizeof *copy->keys, 0);
    link_fetch(state->link, copy->digits, state->packed_digits, copy->count * sizeof *copy->digits,
               0);
    w->tally.extra[TALLY_BYTES_COPIED] += copy->count * COPIED_ROW_BYTES;
    return end_phase(w, err);
}

static int run_rebuild(struct worker *w, struct error *err)
{
    struct device_state *state = w->job->state;
    const struct inner_index *index = &state->join.indexes[0];
    const struct copied_rows *copy = &state->join.copies[0];
    memset(index->memory, 0, index->bytes);
    index_insert(index, copy->keys, copy->digits, copy->count);
    link_send(state->link, state->table, 0, index->memory, index->bytes);
    return end_phase(w, err);
}

static int run_probe(struct worker *w, struct error *err)
{
    const struct join_config *config = w->job->config;
    struct device_state *state = w->job->state;
    uint32_t groups = config->query->group_count;
    struct transfer transfer = {w, OUTER, OUTER};
    transfer.kernel = link_clear(state->link, state->sums, groups * SUM_BYTES);
    if (send_table(&transfer, err) < 0)
        return -1;
    link_fetch(state->link, state->host_sums, state->sums, groups * SUM_BYTES, transfer.kernel);
    if (end_phase(w, err) < 0)
        return -1;
    for (uint32_t group = 0; group < groups; group++) {
        const uint64_t *sum = &state->host_sums[group * SUM_WORDS];
        state->join.answer[group] =
            (struct group_sum){(__int128)((unsigned __int128)sum[1] << 64 | sum[0]), sum[2]};
    }
    state->join.end_ns = clock_ns();
    return 0;
}

static void detach(struct worker *w)
{
    struct device_state *state = w->job->state;
    feed_close(state->feed);
}

static void release(struct job *job)
{
    struct device_state *state = job->state;
    if (!state)
        return;
    link_close(state->link);
    free(state->join.answer);
    free(state->join.passes);
    free(state);
}

static const struct phase pinned_phases[] = {{"compile", run_compile, true},
                                             {"setup", run_setup, true},
                                             {"build", run_pinned_build},
                                             {"probe", run_probe},
                                             {0}};
static const struct phase rebuild_phases[] = {
    {"compile", run_compile, true}, {"setup", run_setup, true}, {"scan", run_scan},
    {"build", run_rebuild},         {"probe", run_probe},       {0}};

#define DEVICE_PROBE(phase_list)                                                                   \
    {                                                                                              \
        .name = "join", .version = WORKLOAD_VERSION, .op_name = "row", .phases = (phase_list),     \
        .sleeps = true, .prepare = prepare, .attach = attach, .reset = reset,                      \
        .verify = join_verify, .report = device_report, .finish = device_finish, .detach = detach, \
        .release = release,                                                                        \
    }

const struct probe *device_probe_for(const struct join_config *config)
{
    static const struct probe pinned = DEVICE_PROBE(pinned_phases);
    static const struct probe rebuilding = DEVICE_PROBE(rebuild_phases);
    return config->rebuilds ? &rebuilding : &pinned;
}
