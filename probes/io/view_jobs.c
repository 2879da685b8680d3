/* The views of a list of jobs: a row for each, and what they cost each other. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "probes/io/view.h"
#include "report/html/views.h"
#include "result/quantity.h"

#define MOST_JOBS_NAMED 3
/* A 99th percentile of fewer I/Os rests on fewer than five of them. */
#define FEWEST_IOS_FOR_P99 500

static const char *job_of(const struct result *result)
{
    return fields_text(result->params, "job", NULL);
}

static bool ran_alone(const struct result *result)
{
    return fields_bool(result->params, "alone", false);
}

static uint64_t stage_of(const struct result *result)
{
    return fields_count(result->params, "stage", 0);
}

static const struct result *alone_of(struct result_run set, const struct result *job)
{
    for (size_t i = 0; job_of(job) && !ran_alone(job) && i < set.count; i++)
        if (ran_alone(set.results[i]) && !set.results[i]->partial &&
            fields_have(set.results[i]->params, "job", job_of(job)))
            return set.results[i];
    return NULL;
}

static struct label value_of(const struct result *result, const char *prefix, const char *name)
{
    return terminal_value(numbers_find(&result->metrics, label_printf("%s%s", prefix, name).s));
}

/* "tables", "tables and backup", or "the 5 other jobs"; for the caller to free. */
static char *company_of(struct result_run set, const struct result *job)
{
    const char *names[MOST_JOBS_NAMED];
    size_t count = 0;
    for (size_t i = 0; i < set.count; i++) {
        const struct result *other = set.results[i];
        if (other == job || !job_of(other) || ran_alone(other) || stage_of(other) != stage_of(job))
            continue;
        if (count < MOST_JOBS_NAMED)
            names[count] = job_of(other);
        count++;
    }
    if (count == 0 || count > MOST_JOBS_NAMED)
        return count ? alloc_printf("the %zu other jobs", count) : alloc_string("the other jobs");
    char *text = NULL;
    for (size_t i = 0; i < count; i++)
        alloc_append(&text, i + 1 < count ? ", " : " and ", "%s", names[i]);
    return text;
}

/* One sentence on what its company costs a job, for the caller to free. */
static char *describe_cost(struct result_run set, const struct result *job,
                           const struct result *alone)
{
    bool few = !(fmin(numbers_value(&job->metrics, "ios"), numbers_value(&alone->metrics, "ios")) >=
                 FEWEST_IOS_FOR_P99);
    const char *latency = few ? "latency_p50_ns" : "latency_p99_ns";
    struct quantity rate = quantity_ratio(quantity_of(job, "iops"), quantity_of(alone, "iops"));
    struct label from = format_count(numbers_value(&alone->metrics, "iops"));
    struct label to = format_count(numbers_value(&job->metrics, "iops"));
    char *company = company_of(set, job);
    char *text = alloc_printf("Beside %s, the %s of %s goes from %s to %s, and its rate", company,
                              few ? "median latency" : "p99", job_of(job),
                              value_of(alone, "", latency).s, value_of(job, "", latency).s);
    if (fabs(rate.value - 1) < 0.01)
        alloc_append(&text, " ", "stays at %s IOPS.", to.s);
    else
        alloc_append(&text, " ", "from %s to %s IOPS%s.", from.s, to.s,
                     quantity_above(rate, 1) || quantity_below(rate, 1)
                         ? ""
                         : ", which is within the noise");
    free(company);
    return text;
}

static void add_row(struct table *table, const struct result *result, const char *label,
                    const char *prefix)
{
    const struct number *iops = numbers_find(&result->metrics, label_printf("%siops", prefix).s);
    if (iops)
        table_cells(table, label, format_count(iops->value).s, terminal_spread(iops).s,
                    value_of(result, prefix, "bytes_per_s").s,
                    value_of(result, prefix, "latency_p50_ns").s,
                    value_of(result, prefix, "latency_p99_ns").s,
                    value_of(result, prefix, "latency_max_ns").s, NULL);
}

static void add_rows(struct table *table, struct result_run set, const struct result *result)
{
    uint64_t group = fields_count(result->params, "group", 0);
    struct label sum = group ? label_printf("group %u", (unsigned)group) : label_printf("all jobs");
    const struct result *alone = alone_of(set, result);
    add_row(table, result, job_of(result) ? job_of(result) : sum.s, "");
    add_row(table, result, "├─read", "read_");
    add_row(table, result, "└─write", "write_");
    if (alone)
        add_row(table, alone, "  alone", "");
}

static void print_loads(const struct terminal *terminal, struct result_run set, bool staged)
{
    for (size_t i = 0, stages = 0, last = 0; i < set.count; i++) {
        const struct result *job = set.results[i];
        if (!job_of(job) || ran_alone(job))
            continue;
        if (staged && (!stages || stage_of(job) != stage_of(set.results[last])))
            terminal_paragraph(terminal, 0, "Stage %zu", ++stages);
        last = i;
        char *load = io_view_load(job, ""), *targets = io_view_targets(job->params);
        terminal_hanging(terminal, "%s: %s. %s, for %s.", job_of(job), load, targets,
                         value_of(job, "", "time_s").s);
        free(load);
        free(targets);
    }
}

size_t text_view_jobs(const struct terminal *terminal, struct result_run set)
{
    size_t jobs = 0, stages = 0;
    struct table table = {"lrlrrrr"};
    table_cells(&table, "JOB", "IOPS", "", "THROUGHPUT", "P50", "P99", "MAX", NULL);
    for (size_t i = 0, last = 0; i < set.count; i++) {
        const struct result *result = set.results[i];
        if (job_of(result) && !ran_alone(result)) {
            stages += !jobs++ || stage_of(result) != stage_of(set.results[last]);
            last = i;
        }
        if (!ran_alone(result) && (job_of(result) || jobs > 1))
            add_rows(&table, set, result);
    }
    if (stages > 1)
        terminal_heading(terminal, "%zu jobs in %zu stages", jobs, stages);
    else
        terminal_heading(terminal, "%zu %s", jobs, jobs == 1 ? "job" : "jobs at the same time");
    table_print(terminal, &table);
    fputc('\n', terminal->out);
    bool costs = false;
    for (size_t i = 0; i < set.count; i++) {
        const struct result *alone = alone_of(set, set.results[i]);
        char *cost = alone ? describe_cost(set, set.results[i], alone) : NULL;
        if (cost)
            terminal_paragraph(terminal, 0, "%s", cost);
        costs |= cost != NULL;
        free(cost);
    }
    fputs(costs ? "\n" : "", terminal->out);
    print_loads(terminal, set, stages > 1);
    return set.count;
}

void html_view_job_costs(struct page *page, struct entries all)
{
    struct result **results = alloc_zeroed(all.count + 1, sizeof(struct result *));
    for (size_t i = 0; i < all.count; i++)
        results[i] = (struct result *)all.items[i].result;
    struct entries shown = {0};
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.items[end].run == all.items[first].run &&
               results_share_set(results[first], results[end]))
            end++;
        struct result_run set = {NULL, results + first, end - first};
        for (size_t i = first; i < end; i++) {
            const struct result *alone = alone_of(set, results[i]);
            if (!alone)
                continue;
            if (!shown.count)
                figure_open(page, FIGURE_WIDE, "What the jobs cost each other", NULL,
                            "Each job ran beside the others of its stage, and then alone.");
            char *cost = describe_cost(set, results[i], alone);
            char *line = join_labels(all.items[i].run->label, cost);
            page_element(page, "p", NULL, "%s", line);
            APPEND(shown.items, shown.count, all.items[i]);
            free(line);
            free(cost);
        }
    }
    if (shown.count)
        figure_close(page, shown);
    free(shown.items);
    free(results);
}
