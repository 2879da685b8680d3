/* A small copy of a query, with the same share of rows chosen and the same kind of each index. */
#include "probes/join/probe.h"

#include <string.h>

#include "base/arithmetic.h"
#include "probes/explain/explain.h"

#define SMALL_INNER_ROWS 8192
#define SMALL_OUTER_ROWS 16384 /* for each thread */
#define SMALL_PARTITIONS 4
#define HOW "inner tables of at most 8192 rows"

struct small_join {
    struct join_config config; /* first, so that a hook finds the rest from its job's config */
    struct query query;
    const struct query *real;
    bool dense[MAX_INNERS];
};

/* Keys that were too far apart for a dense map stay so. */
static uint64_t small_key(uint64_t row, bool dense)
{
    return dense ? row : mix64(row);
}

static int shrink_inner(struct small_join *small, unsigned index, enum pages pages,
                        struct error *err)
{
    const struct inner_table *inner = &small->real->inners[index];
    const struct rows real = inner->table.rows;
    struct column_table *table = &small->query.inners[index].table;
    uint64_t step = real.count / SMALL_INNER_ROWS + 1;
    small->dense[index] =
        small->real->unique && index_design(&inner->statistics, INDEX_DENSE).kind == INDEX_DENSE;
    if (column_table_alloc(table, INNER_COLUMNS, real.count / step, pages, err) < 0)
        return -1;
    for (uint64_t row = 0; row < table->rows.count; row++) {
        rows_keys(&table->rows, 0)[row] = small_key(row, small->dense[index]);
        rows_filters(&table->rows)[row] = rows_filters(&real)[row * step];
        rows_codes(&table->rows)[row] = rows_codes(&real)[row * step];
    }
    return 0;
}

/* Each pass gets other outer rows, since a branch predictor would learn so few by heart. Equal keys
 * stay equal, so rows that came in runs still do. */
static void take_next_outer_rows(struct worker *w)
{
    const struct small_join *small = w->job->config;
    const struct query *query = &small->query;
    uint64_t begin, end, stretches = small->real->outer_rows / query->outer_rows;
    worker_share(w, query->outer_rows, &begin, &end);
    struct rows to = rows_slice(&query->outer.rows, begin, end - begin);
    struct rows from =
        rows_slice(&small->real->outer.rows,
                   w->job->sample_index % stretches * query->outer_rows + begin, to.count);
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        if (to.columns[column])
            memcpy(to.columns[column], from.columns[column], to.count * column_width(column));
    for (unsigned i = 0; i < query->shape->inner_count; i++)
        for (uint64_t *key = rows_keys(&to, i); key < rows_keys(&to, i) + to.count; key++)
            *key = small_key(
                scale_below(mix64(*key + w->job->sample_index), query->inners[i].table.rows.count),
                small->dense[i]);
}

static double inner_rows(const struct query *query)
{
    double rows = 0;
    for (unsigned i = 0; i < query->shape->inner_count; i++)
        rows += (double)query->inners[i].table.rows.count;
    return rows;
}

static int run_small(struct bench *bench, struct small_join *small, const struct spec *real,
                     struct error *err)
{
    struct join_config *config = &small->config;
    *config = *(const struct join_config *)real->config;
    config->query = &small->query;
    for (unsigned i = 0; i < small->query.shape->inner_count; i++)
        config->indexes[i] =
            index_design(&small->query.inners[i].statistics, config->indexes[i].kind);
    if (config->partitions.count > 0) {
        config->partitions.count = SMALL_PARTITIONS;
        config->partitions.buffer_bytes = (BATCH_ROWS - 1) * config->partitions.tuple_bytes;
    }
    struct probe probe = *real->probe;
    probe.reset = take_next_outer_rows;
    probe.verify = NULL;
    const double scales[] = {0, inner_rows(small->real) / inner_rows(&small->query),
                             (double)small->real->outer_rows / (double)small->query.outer_rows};
    return explain_in_cache(bench, real, probe, config, scales, HOW, err);
}

static int shrink(struct small_join *small, const struct spec *real, struct error *err)
{
    struct query *query = &small->query;
    enum pages pages = real->options.pages == PAGES_4K ? PAGES_4K : PAGES_AUTO;
    query->outer_rows =
        smaller(query->outer_rows, (uint64_t)SMALL_OUTER_ROWS * spec_thread_count(real));
    for (unsigned i = 0; i < query->shape->inner_count; i++)
        if (shrink_inner(small, i, pages, err) < 0)
            return -1;
    query_gather_statistics(query);
    query_number_groups(query, query->inners[0].stride);
    return column_table_alloc(&query->outer, shape_columns(&query->shape->outer), query->outer_rows,
                              pages, err);
}

int cached_runs(struct bench *bench, const struct query *query, const struct spec *specs,
                size_t count, struct error *err)
{
    struct small_join small = {
        .query = {query->shape, .unique = query->unique, .outer_rows = query->outer_rows},
        .real = query};
    small.query.inners[0].stride = query->inners[0].stride;
    /* With tables that small already, any difference from a second run would be only noise. */
    bool is_small = inner_rows(query) <= SMALL_INNER_ROWS;
    int status = is_small ? 0 : shrink(&small, &specs[0], err);
    for (size_t i = 0; i < count && status == 0 && !interrupted(); i++) {
        if (specs[i].result && is_small)
            explain_cached_run(specs[i].result, specs[i].result, NULL, HOW);
        else if (specs[i].result)
            status = run_small(bench, &small, &specs[i], err);
    }
    query_free(&small.query);
    return status;
}
