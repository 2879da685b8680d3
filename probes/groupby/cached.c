/* Running each kernel again on an input that fits in cache, for the estimate of memory stalls. */
#include <stdio.h>
#include <string.h>

#include "probes/groupby/engine/finished.h"
#include "probes/groupby/kernel_set.h"
#include "probes/groupby/small_table.h"

/* The input of a run in cache: with its hashes, its partitions and a table of 128 KiB, about what
 * a second-level cache holds. */
#define CACHED_ROWS 32768
#define CACHED_GROUPS 4096
/* With fewer groups, rows would wait for the row before them, which has the same slot. */
#define FEWEST_CACHED_GROUPS 64
#define FEWEST_CACHED_PARTITIONS 16
/* A run on few groups and fewer rows than these is in cache as it is. */
#define ROWS_BEYOND_CACHE 500000

/* Each pass gets other keys, since a branch predictor would learn so few rows by heart. */
static void rehash_keys(struct worker *w)
{
    const struct kernel_config *config = w->job->config;
    uint64_t begin, end, *keys = (uint64_t *)config->keys;
    worker_share(w, config->expected.rows, &begin, &end);
    for (uint64_t row = begin; row < end; row++)
        keys[row] = mix64(keys[row] + 1);
    kernel_reset(w);
}

static void verify_rehashed(const struct job *job, struct result *result)
{
    struct kernel_config *config = (struct kernel_config *)job->config;
    config->expected.checksum = checksum_of_rows(config->keys, config->expected.rows);
    kernel_verify(job, result);
}

/* A spec's config, with the table that its query is on. */
struct small_query {
    struct kernel_config config;
    struct small_table table;
};

/* The same for a query, whose rows are put in another order. */
static void shuffle_table(struct worker *w)
{
    if (w->index == 0)
        small_table_shuffle(&((struct small_query *)w->job->config)->table);
    kernel_reset(w);
}

/* Rows, groups and partitions shrink by the same power of two, so that tables are as full and grow
 * as often for each row, and a partition's fixed cost is spread over as many rows. */
static uint64_t shrink(const struct kernel_set *set, struct summary *size)
{
    /* The rows of a query are wider, and fewer of them fit. */
    uint64_t width = set->query ? divided_up(set->workspace.query_answer->layout.slot_words, 2) : 1;
    uint64_t threads = spec_thread_count(&set->specs[0]), shrunk = 1;
    uint64_t rows = CACHED_ROWS / width, groups = CACHED_GROUPS / width;
    if (size->groups <= groups && size->rows < ROWS_BEYOND_CACHE / width)
        return 1;
    for (; size->rows > rows * threads ||
           size->groups > larger(groups * divided_up(threads, 4), 2 * FEWEST_CACHED_GROUPS);
         shrunk *= 2) {
        size->rows /= 2;
        size->groups /= size->groups >= 2 * FEWEST_CACHED_GROUPS ? 2 : 1;
    }
    return shrunk;
}

/* NULL if a small input can take the same way through the kernel as the real one did. */
static const char *why_not_comparable(const struct result *real, uint64_t groups)
{
    uint64_t hot_keys = fields_count(real->params, "hot_keys", 0);
    if (hot_keys > 0 && hot_keys < groups / 2)
        return "its table of frequent keys would take far more of the rows of an input that fits "
               "in cache, so the two runs do not compare";
    if (strcmp(fields_text(real->params, "route", ""), "table_then_partitions") == 0)
        return "an input that fits in cache would not outgrow its table, so the two runs do not "
               "compare";
    return NULL;
}

static int run_small(struct bench *bench, const struct spec *spec, struct probe probe,
                     const struct kernel_config *config, struct error *err)
{
    const struct kernel_config *real = spec->config;
    char how[160];
    snprintf(how, sizeof how, "%s rows in %s groups, which fit in cache",
             format_grouped(config->expected.rows).s, format_grouped(config->expected.groups).s);
    /* A second run on the same input could differ from the first only by noise. */
    if (config == real) {
        explain_cached_run(spec->result, spec->result, NULL, how);
        return 0;
    }
    double scale = (double)real->expected.rows / (double)larger(config->expected.rows, 1);
    return explain_in_cache(bench, spec, probe, config, (double[]){0, scale, scale}, how, err);
}

static int run_small_keys(struct bench *bench, const struct spec *spec, struct kernel_config config,
                          struct error *err)
{
    struct probe probe = *spec->probe;
    probe.reset = rehash_keys;
    probe.verify = verify_rehashed;
    config.without_hot_keys = fields_count(spec->result->params, "hot_keys", 0) == 0;
    return run_small(bench, spec, probe, &config, err);
}

static int run_small_query(struct bench *bench, const struct spec *spec,
                           struct kernel_config config, struct error *err)
{
    const json_t *chosen = spec->result->params;
    struct small_query small = {config};
    struct query_check check = {0};
    small_table_init(&small.table, config.query, config.expected.rows,
                     smaller(config.expected.groups, config.expected.rows),
                     strcmp(fields_text(chosen, "route", ""), "array") == 0);
    int status = query_check_make(&check, &small.table.query, err);
    small.config.query = &small.table.query;
    small.config.check = &check;
    small.config.expected.groups = check.groups;
    small.config.prefetches_always = fields_bool(chosen, "prefetches", false);
    struct probe probe = *spec->probe;
    probe.reset = shuffle_table;
    if (status == 0 && !interrupted())
        status = run_small(bench, spec, probe, &small.config, err);
    query_check_free(&check);
    small_table_free(&small.table);
    return status;
}

int kernel_set_run_cached(struct kernel_set *set, struct bench *bench, struct error *err)
{
    struct summary small = set->expected;
    uint64_t shrunk = shrink(set, &small);
    if (shrunk > 1 && !set->query)
        small.groups = keys_fold(set->keys, small.rows, small.groups);
    int status = 0;
    for (size_t i = 0; i < set->count && status == 0 && !interrupted(); i++) {
        const struct spec *spec = &set->specs[i];
        const char *obstacle = why_not_comparable(spec->result, set->expected.groups);
        uint64_t partitions = fields_count(spec->result->params, "partitions", 0);
        struct kernel_config config = set->configs[i];
        config.expected = small;
        config.partitions =
            clamped(partitions / shrunk, smaller(partitions, FEWEST_CACHED_PARTITIONS), partitions);
        config.keeps_pages = true;
        if (shrunk == 1)
            status = run_small(bench, spec, *spec->probe, &set->configs[i], err);
        else if (obstacle)
            explain_no_stall_share(spec->result, obstacle);
        else
            status = (set->query ? run_small_query : run_small_keys)(bench, spec, config, err);
    }
    return status;
}
