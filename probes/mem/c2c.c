/* The plan of the core-to-core matrix, and its summary by topology. */
#include <math.h>
#include <stdlib.h>

#include "probes/mem/metrics.h"
#include "probes/mem/pairs.h"
#include "probes/mem/plan.h"

#define NAME "mem/c2c"
#define LEAST_SECONDS 1.0
#define MOST_SECONDS 45.0 /* of measuring: with the starting of threads, about a minute */
#define DEADLINE_FACTOR 1.3
#define SECONDS_A_PAIR 0.007
#define SAMPLES_A_PAIR 7
#define SAMPLES_A_ROUND 3

static const char *const distance_metrics[] = {"same_core_ns", "same_cache_ns", "same_package_ns",
                                               "other_package_ns"};
static const char *const matrix_columns[] = {"cpu_a",   "cpu_b",   "latency_ns", "distance",
                                             "cache_a", "cache_b", "package_a",  "package_b"};

struct c2c {
    struct plan *plan;
    struct cpu_pairs pairs;
    struct result *summary;
    struct series *matrix;
    double *latency_ns; /* of the first `measured` pairs */
    size_t measured;
};

static void start_summary(struct c2c *c2c, struct result *first)
{
    struct document *document = c2c->plan->bench->document;
    document_take(document, document->result_count - 1);
    c2c->summary = plan_add_summary(c2c->plan, NAME, false, first);
    document_append(document, first);
    static const char *const of_one_pair[] = {"affinity", "cpus", "pages"};
    for (size_t i = 0; i < COUNT_OF(of_one_pair); i++)
        json_object_del(c2c->summary->params, of_one_pair[i]);
    c2c->matrix = series_add(&c2c->summary->series, "matrix");
    for (size_t i = 0; i < COUNT_OF(matrix_columns); i++)
        series_add_column(c2c->matrix, matrix_columns[i], i == 2 ? "ns" : "count", SOURCE_MEASURED);
}

/* A pair gives the spread between its samples when it is alone of its kind, else only its median.
 */
static void add_samples(struct result *summary, const struct metric *metric,
                        const struct number *latency, bool alone)
{
    for (size_t i = 0; i < (alone ? latency->sample_count : 1); i++)
        numbers_sample(&summary->metrics, metric, alone ? latency->samples[i] : latency->value);
}

/* Thousands of pairs as results of their own would be megabytes of JSON, so each becomes a row. */
static void keep_pair(struct c2c *c2c, struct cpu_pair pair, struct result *result)
{
    const struct number *latency = numbers_find(&result->metrics, "latency_ns");
    if (!c2c->summary)
        start_summary(c2c, result);
    series_add_row(c2c->matrix, (double[]){pair.a->id, pair.b->id, latency->value, pair.distance,
                                           pair.a->last_cache, pair.b->last_cache, pair.a->package,
                                           pair.b->package});
    c2c->latency_ns[c2c->measured++] = latency->value;
    add_samples(c2c->summary, &mem_latency_ns, latency, c2c->pairs.count == 1);
    add_samples(c2c->summary, &(struct metric){distance_metrics[pair.distance], "ns", BETTER_LOWER},
                latency, c2c->pairs.existing[pair.distance] == 1);
    plan_discard_last(c2c->plan, c2c->summary);
}

static int run_pair(struct c2c *c2c, struct cpu_pair pair, double seconds, struct error *err)
{
    struct plan *plan = c2c->plan;
    char *affinity = alloc_printf("0:c%u+1:c%u", pair.a->id, pair.b->id);
    struct spec *spec = plan_add(plan, &bounce_probe, &pair, sizeof pair, seconds, NAME);
    spec->options.affinity = affinity;
    spec->options.cpus = NULL;
    spec->placed_by_plan = true;
    spec->threads = 2;
    spec->load_threads = 1;
    spec->samples = plan->bench->round ? SAMPLES_A_ROUND : SAMPLES_A_PAIR;
    struct result *result;
    int status = plan_run(plan, &result, err);
    if (status == 0 && result)
        keep_pair(c2c, pair, result);
    free(affinity);
    return status;
}

/* The median of all pairs, from a sample in which each pair stands for others of its distance. */
static double weighted_median(const struct c2c *c2c)
{
    double taken[DISTANCE_COUNT] = {0}, total = 0, best = INFINITY;
    for (size_t i = 0; i < c2c->measured; i++)
        if (taken[c2c->pairs.items[i].distance]++ == 0)
            total += (double)c2c->pairs.existing[c2c->pairs.items[i].distance];
    for (size_t i = 0; i < c2c->measured; i++) {
        double below = 0;
        for (size_t k = 0; k < c2c->measured && c2c->latency_ns[i] < best; k++) {
            enum distance distance = c2c->pairs.items[k].distance;
            if (c2c->latency_ns[k] <= c2c->latency_ns[i])
                below += (double)c2c->pairs.existing[distance] / taken[distance];
        }
        best = below >= total / 2 ? c2c->latency_ns[i] : best;
    }
    return best;
}

static void finish_summary(struct c2c *c2c, const struct usable *usable)
{
    struct result *summary = c2c->summary;
    uint64_t existing = (uint64_t)usable->count * (usable->count - 1) / 2;
    numbers_summarise(&summary->metrics);
    /* Among several pairs, the spread is that of their distances, and is no sign of noise. */
    if (c2c->pairs.count == 1)
        result_warn_if_wide(summary, numbers_find(&summary->metrics, mem_latency_ns.name));
    summary->partial = interrupted();
    fields_set_count(summary->params, "cpu_count", usable->count);
    fields_set_count(summary->params, "pairs", existing);
    fields_set_count(summary->params, "pairs_measured", c2c->measured);
    fields_set_bool(summary->params, "sampled", c2c->measured < existing);
    if (c2c->measured == existing)
        return;
    numbers_remove(&summary->metrics, mem_latency_ns.name);
    number_set_estimated(numbers_set(&summary->metrics, &mem_latency_ns, weighted_median(c2c)),
                         "from a sample of pairs, weighted by how many there are of each distance");
}

static int run_pairs(struct plan *plan, const struct usable *usable, struct error *err)
{
    double all_seconds = SECONDS_A_PAIR * usable->count * (usable->count - 1) / 2;
    if (plan->seconds == 0)
        plan->seconds = fmin(fmax(all_seconds, LEAST_SECONDS), MOST_SECONDS);
    unsigned rounds = plan->bench->round ? plan->bench->round->count : 1;
    size_t limit = (size_t)fmax(ceil(plan->seconds * rounds / SECONDS_A_PAIR), DISTANCE_COUNT);
    struct c2c c2c = {plan, cpu_pairs_choose(usable, limit, plan->options.seed)};
    c2c.latency_ns = alloc_zeroed(c2c.pairs.count, sizeof *c2c.latency_ns);
    /* The order is random, so where threads are slow to start, stopping early is still a sample. */
    uint64_t deadline = clock_ns() + (uint64_t)((plan->seconds * DEADLINE_FACTOR + 1) * 1e9);
    int status = 0;
    for (size_t i = 0; i < c2c.pairs.count && status == 0 && !interrupted(); i++) {
        if (i > 0 && clock_ns() > deadline)
            break;
        status = run_pair(&c2c, c2c.pairs.items[i], plan->seconds / (double)c2c.pairs.count, err);
    }
    if (c2c.summary)
        finish_summary(&c2c, usable);
    free(c2c.pairs.items);
    free(c2c.latency_ns);
    return status;
}

static int run_c2c(struct plan *plan, struct error *err)
{
    struct usable usable;
    if (plan->asked->threads && plan->asked->threads != 2)
        return error_set(err, ERR_INPUT,
                         "--c2c always runs two threads; choose among the CPUs with --cpus");
    if (plan->options.pages != PAGES_AUTO)
        return error_set(err, ERR_INPUT, "--c2c uses a few cache lines, so --pages has no effect");
    if (plan_refuse_affinity(plan, err) < 0 ||
        usable_find(plan->topology, &plan->options, &usable, err) < 0)
        return -1;
    int status = 0;
    if (usable.count < 2)
        status = error_set(err, ERR_INPUT, "core-to-core latency needs two CPUs, and has only one");
    else if (!plan->settings->check_only)
        status = run_pairs(plan, &usable, err);
    free(usable.cpus);
    return status;
}

int mem_c2c(struct bench *bench, const struct run_options *options,
            const struct mem_settings *settings, struct error *err)
{
    return plan_execute((struct plan_kind){"c2c", 0, run_c2c}, bench, options, settings, err);
}
