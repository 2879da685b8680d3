/* From a join's passes to its figures: the check, the storage's part, and what it asks of memory.
 */
#include <math.h>
#include <stdlib.h>

#include "probes/explain/explain.h"
#include "probes/join/probe.h"

static const struct metric bytes_per_s = {"bytes_per_s", "bytes/s", BETTER_HIGHER};
static const struct metric bytes_read = {"bytes_read", "bytes"};
static const struct metric bytes_copied = {"bytes_copied", "bytes", BETTER_LOWER};
static const struct metric huge_pages = {"huge_page_share", "percent"};
static const struct metric storage_idle = {"storage_idle_s", "s", BETTER_LOWER};

void join_verify(const struct job *job, struct result *result)
{
    const struct join_config *config = job->config;
    const struct join_state *state = job->state;
    answer_check(config->query, state->answer, result);
    if (config->shows_answer && result_ok(result) && !json_object_get(result->extra, "groups"))
        answer_show(config->query, state->answer, result);
}

void join_report(const struct sample *sample, struct numbers *metrics)
{
    const struct join_config *config = sample->job->config;
    struct join_state *state = sample->job->state;
    explain_sample(sample, metrics);
    if (config->files || config->device)
        numbers_sample(metrics, &bytes_copied, (double)sample->tally.extra[TALLY_BYTES_COPIED]);
    if (!config->files)
        return;
    const struct storage_log *log = &state->source.log;
    double bytes = (double)sample->tally.bytes;
    numbers_sample(metrics, &bytes_per_s, bytes / sample->wall_ns * NS_PER_S);
    numbers_sample(metrics, &bytes_read, bytes);
    /* The log's clock runs on between phases, where the sample's does not. */
    double pass_ns = log->bin_ns ? (double)(state->end_ns - log->start_ns) : sample->wall_ns;
    numbers_sample(metrics, &storage_idle, (pass_ns - (double)log->busy_ns) / NS_PER_S);
    APPEND(state->passes, state->pass_count, (struct streamed_pass){pass_ns, *log});
}

static int compare_passes(const void *a, const void *b)
{
    double left = ((const struct streamed_pass *)a)->pass_ns;
    double right = ((const struct streamed_pass *)b)->pass_ns;
    return (left > right) - (left < right);
}

/* The bytes of a column that must be fetched to read this share of its rows, at random. */
static double touched_bytes(unsigned column, double rows, double share)
{
    double width = (double)column_width(column);
    return rows * width * (1 - pow(1 - share, LINE_BYTES / width));
}

static double chosen_share(const struct inner_table *inner)
{
    uint64_t rows = inner->table.rows.count;
    return rows ? (double)inner->statistics.chosen_rows / (double)rows : 0;
}

/* Partitioning turns accesses all over the index into accesses within a part of it, at the price of
 * writing the rows out and reading them and the index in again. */
static void add_partitioning(struct memory_demand *demand, const struct join_config *config,
                             uint64_t rows)
{
    const struct partitions *partitions = &config->partitions;
    if (partitions->count == 0)
        return;
    demand->written_bytes += rows * partitions->tuple_bytes;
    demand->read_bytes += rows * partitions->tuple_bytes + config->indexes[0].bytes;
    demand->table_bytes /= partitions->count;
}

static struct memory_demand build_demand(const struct join_config *config)
{
    const struct query *query = config->query;
    struct memory_demand demand = {0};
    for (unsigned i = 0; i < query->shape->inner_count; i++) {
        const struct inner_table *inner = &query->inners[i];
        double rows = (double)inner->table.rows.count, share = chosen_share(inner);
        demand.read_bytes += (uint64_t)(touched_bytes(COLUMN_FILTER, rows, 1) +
                                        touched_bytes(COLUMN_KEY, rows, share) +
                                        touched_bytes(COLUMN_CODE, rows, share));
        demand.written_bytes += config->indexes[i].bytes;
        /* Keys that come in order fill a dense map in order. */
        if (config->indexes[i].kind != INDEX_DENSE)
            demand.random_accesses += inner->statistics.chosen_rows;
        demand.table_bytes += config->indexes[i].bytes;
    }
    add_partitioning(&demand, config, query->inners[0].statistics.chosen_rows);
    return demand;
}

static struct memory_demand probe_demand(const struct join_config *config)
{
    const struct query *query = config->query;
    double rows = (double)query->outer_rows, share = 1, bytes = 0;
    for (unsigned i = 0; i < query->shape->inner_count; i++) {
        bytes += touched_bytes(COLUMN_KEY, rows, share);
        share *= chosen_share(&query->inners[i]);
    }
    bytes += touched_bytes(COLUMN_VALUE, rows, share);
    bytes += rows_codes(&query->outer.rows) ? touched_bytes(COLUMN_CODE, rows, share) : 0;

    /* Every row meets the first index, or its filter; behind that a match costs a cache line. */
    const struct inner_index *first = &config->indexes[0];
    struct memory_demand demand = {(uint64_t)bytes, 0, query->outer_rows, first->bytes};
    if (first->kind == INDEX_BLOOM) {
        demand.table_bytes -= first->table.slot_count * sizeof(struct slot);
        demand.read_bytes += (uint64_t)(rows * chosen_share(&query->inners[0])) * LINE_BYTES;
    }
    add_partitioning(&demand, config, query->outer_rows);
    return demand;
}

int join_finish(const struct job *job, struct result *result, struct error *err)
{
    const struct join_config *config = job->config;
    struct join_state *state = job->state;
    explain_peak_bytes(result, join_memory_bytes(config, job->worker_count));
    numbers_set(&result->metrics, &huge_pages, 100 * region_huge_share(&state->memory));
    if (config->files) {
        join_finish_stream(job, result);
    } else {
        explain_demand(result, "build", build_demand(config));
        explain_demand(result, "probe", probe_demand(config));
    }
    return 0;
}

void join_finish_stream(const struct job *job, struct result *result)
{
    const struct join_config *config = job->config;
    struct join_state *state = job->state;
    if (state->pass_count > 0) {
        qsort(state->passes, state->pass_count, sizeof *state->passes, compare_passes);
        const struct streamed_pass *median = &state->passes[state->pass_count / 2];
        storage_log_series(median->log, median->pass_ns, &result->series);
    }
    if (config->files->in_memory)
        result_warn(result, "memory_backed", "%s is in memory, so no storage was measured",
                    config->files->directory);
}
