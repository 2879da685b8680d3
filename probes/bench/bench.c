#include "probes/bench/bench.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"
#include "counters/set.h"
#include "machine/core_clock.h"
#include "probes/bench/loop.h"
#include "result/imported.h"

#define DEFAULT_SECONDS 0.5
/* Short samples, so that the median can leave out those that something disturbed. */
#define USUAL_SAMPLES 100
#define LEAST_SAMPLES 7
#define WARM_UP_SHARE 0.1

/* The yardsticks are timed in slices of about 10 µs, most of which meet no interrupt. */
#define SLICES 8
#define SLICE_CYCLES 32768

#define MOST_INTERRUPT_SHARE 0.1
#define EMPTY_LOOP_MARGIN 1.5
#define LEAST_BATCH_READINGS 50
#define UNEVEN_RATIO 1.25

static const char clock_method[] = "clock from chains of arithmetic";
static const struct metric latency_ns = {"latency_ns", "ns", BETTER_LOWER, .main = true};
static const struct metric latency_cycles = {"latency_cycles", "cycles", BETTER_LOWER,
                                             .source = SOURCE_ESTIMATED, .method = clock_method};
static const struct metric counted_cycles = {"latency_cycles", "cycles", BETTER_LOWER,
                                             AGGREGATE_POOLED, SOURCE_DERIVED};
static const struct metric latency_mean_ns = {"latency_mean_ns", "ns", BETTER_LOWER,
                                              AGGREGATE_POOLED};
static const struct metric ops_per_s = {"ops_per_s", "1/s", BETTER_HIGHER};
static const struct metric bytes_per_s = {"bytes_per_s", "bytes/s", BETTER_HIGHER,
                                          .source = SOURCE_DERIVED};
static const struct metric items_per_s = {"items_per_s", "1/s", BETTER_HIGHER,
                                          .source = SOURCE_DERIVED};
static const struct metric iterations = {"iterations", "count", .aggregate = AGGREGATE_SUM};

/* What a reading of the clock, a cycle and an iteration of an empty loop take just now. */
struct yardsticks {
    double reading_ns, cycle_ns, empty_ns;
};

struct case_thread {
    struct mb_bench loop;
    struct yardsticks yardsticks;
};

/* It outlives the job, because a function may still fail, or give its bytes, after its loop. */
struct case_run {
    const struct bench_case *item;
    struct case_thread *threads;
    unsigned thread_count;
    uint64_t sample_ns, warm_up_ns;
    /* Over all samples. */
    double timed_ns, batches, reading_ns, least_over_empty;
};

static void empty_loop(void)
{
    for (uint64_t left = SLICE_CYCLES; left; left--)
        __asm__ volatile("");
}

static void nothing(void)
{
}

static double best_ns(void (*work)(void))
{
    uint64_t best = UINT64_MAX;
    for (unsigned i = 0; i < SLICES; i++) {
        uint64_t start = clock_ns();
        work();
        uint64_t took = clock_ns() - start;
        best = took < best ? took : best;
    }
    return (double)best;
}

static struct yardsticks measure_yardsticks(void)
{
    double reading_ns = best_ns(nothing);
    return (struct yardsticks){reading_ns, core_clock_cycle_ns(SLICES, reading_ns),
                               (best_ns(empty_loop) - reading_ns) / SLICE_CYCLES};
}

static struct case_run *run_of(const struct job *job)
{
    return (struct case_run *)job->config;
}

static int check_outcome(const struct mb_bench *b, struct error *err)
{
    return b->outcome == LOOP_FINE ? 0 : error_set(err, ERR_CHECK, "%s", b->reason);
}

static int case_attach(struct worker *w, struct error *err)
{
    struct case_run *run = run_of(w->job);
    struct mb_bench *b = &run->threads[w->index].loop;
    b->item = run->item;
    b->worker = w;
    return loop_start(b, err) < 0 ? -1 : check_outcome(b, err);
}

/* The clock rate is taken straight after the loop, while the core still runs as it did there. */
static int case_sample(struct worker *w, struct error *err)
{
    struct case_run *run = run_of(w->job);
    struct case_thread *thread = &run->threads[w->index];
    loop_sample(&thread->loop, w->job->warming_up ? run->warm_up_ns : run->sample_ns);
    thread->yardsticks = measure_yardsticks();
    return check_outcome(&thread->loop, err);
}

/* Interrupts take a percent or more of a virtual machine's time, and are no cycles of the code.
 * Most runs meet none, so the median run leaves them out. If that leaves out more than interrupts
 * would, the code itself is uneven, and all of its time counts. */
static double without_interrupts(struct mb_bench *b, double ns)
{
    if (b->runs < RECENT_RUNS)
        return ns;
    double typical_ns = stats_median(b->recent_ns, RECENT_RUNS) * (double)b->worker->tally.ops;
    return fabs(typical_ns - ns) < MOST_INTERRUPT_SHARE * ns ? typical_ns : ns;
}

static void case_report(const struct sample *sample, struct numbers *metrics)
{
    struct case_run *run = run_of(sample->job);
    double ops = (double)sample->tally.ops, ns = 0, cycles = 0, empty_loops = 0, spans_ns = 0;
    uint64_t first_ns = UINT64_MAX, last_ns = 0;
    for (unsigned i = 0; i < run->thread_count; i++) {
        struct mb_bench *b = &run->threads[i].loop;
        const struct yardsticks *unit = &run->threads[i].yardsticks;
        double own_ns = fmax((double)b->timed_ns - (double)b->batches * unit->reading_ns, 0);
        ns += own_ns;
        cycles += without_interrupts(b, own_ns) / unit->cycle_ns;
        empty_loops += own_ns / unit->empty_ns;
        spans_ns += (double)(b->end_ns - b->start_ns);
        first_ns = b->start_ns < first_ns ? b->start_ns : first_ns;
        last_ns = b->end_ns > last_ns ? b->end_ns : last_ns;
        run->batches += (double)b->batches;
        run->reading_ns = unit->reading_ns;
    }
    run->timed_ns += ns;
    run->least_over_empty = fmin(run->least_over_empty, empty_loops / ops);
    numbers_sample(metrics, &latency_ns, ns / ops);
    numbers_sample(metrics, &latency_cycles, cycles / ops);
    /* Adding up the threads' own rates would overstate those of threads that take turns on a CPU.
     * So this uses the time from the first start to the last end, less the share of set-up. */
    numbers_sample(metrics, &ops_per_s, 1e9 * ops / ((double)(last_ns - first_ns) * ns / spans_ns));
}

static void warn_of_doubts(const struct case_run *run, struct result *result)
{
    double median_ns = numbers_value(&result->metrics, latency_ns.name);
    double mean_ns = numbers_value(&result->metrics, latency_mean_ns.name);
    if (!run->item->benchmark->optimized)
        result_warn(result, "not_optimized",
                    "the benchmark was compiled without optimisation; build it with -O2");
    if (run->least_over_empty < EMPTY_LOOP_MARGIN)
        result_warn(result, "work_removed",
                    "an iteration takes about as long as one of an empty loop, so the compiler has "
                    "probably removed the work; pass its result to mb_keep, and its inputs through "
                    "mb_hide");
    if (run->batches && run->timed_ns / run->batches < LEAST_BATCH_READINGS * run->reading_ns)
        result_warn(result, "short_batches",
                    "a batch takes %s, and reading the clock takes %s; give mb_batch more "
                    "iterations",
                    format_ns(run->timed_ns / run->batches).s, format_ns(run->reading_ns).s);
    if (mean_ns > UNEVEN_RATIO * median_ns)
        result_warn(result, "uneven_samples",
                    "the mean is %s and the median %s, so either something disturbed the run, or "
                    "the code has rare slow iterations that the median leaves out",
                    format_ns(mean_ns).s, format_ns(median_ns).s);
}

static int case_finish(const struct job *job, struct result *result, struct error *err)
{
    const struct case_run *run = run_of(job);
    numbers_set(&result->metrics, &latency_mean_ns, run->timed_ns / (double)job->total.tally.ops);
    numbers_set(&result->metrics, &iterations, (double)job->total.tally.ops);
    /* A count from the PMU replaces the estimate, unless it includes a start and a stop of the
     * counters for every batch. */
    double counted = numbers_value(&result->counters, "cycles_per_iteration");
    if (counted > 0 && !run->batches) {
        numbers_remove(&result->metrics, counted_cycles.name);
        numbers_set(&result->metrics, &counted_cycles, counted);
    }
    warn_of_doubts(run, result);
    return 0;
}

static void case_detach(struct worker *w)
{
    loop_finish(&run_of(w->job)->threads[w->index].loop);
}

static const struct probe case_probe = {
    .name = BENCH_PROBE_NAME,
    .version = 1,
    .op_name = "iteration",
    .phases = (const struct phase[]){{"loop", case_sample}, {0}},
    .attach = case_attach,
    .report = case_report,
    .finish = case_finish,
    .detach = case_detach,
};

static void add_rate(struct numbers *metrics, const struct metric *metric, double per_iteration)
{
    const struct number *rate = numbers_find(metrics, ops_per_s.name);
    if (!(per_iteration > 0) || !rate)
        return;
    for (size_t i = 0; i < rate->sample_count; i++)
        numbers_sample(metrics, metric, rate->samples[i] * per_iteration);
    if (rate->sample_count)
        number_summarise(numbers_find(metrics, metric->name));
}

static void add_rates(const struct case_run *run, struct result *result)
{
    double all = 0, bytes = 0, items = 0;
    for (unsigned i = 0; i < run->thread_count; i++) {
        const struct mb_bench *b = &run->threads[i].loop;
        all += (double)b->all_iterations;
        bytes += (double)b->all_iterations * (double)b->bytes;
        items += (double)b->all_iterations * (double)b->items;
    }
    add_rate(&result->metrics, &bytes_per_s, bytes / all);
    add_rate(&result->metrics, &items_per_s, items / all);
}

/* Times of work that went wrong would pass for those of work that went right, so none is kept. */
static void replace_with_gap(struct bench *bench, struct spec *spec, const struct mb_bench *b)
{
    char *name = spec_full_name(spec);
    bench_discard(bench, spec);
    struct result *result = document_add(bench->document, name, case_probe.name);
    free(name);
    const char *what = b->outcome == LOOP_FAILED ? "failed" : "skipped";
    result->workload_version = case_probe.version;
    json_object_update(result->params, spec->params);
    numbers_unavailable(&result->metrics, &latency_ns, "%s: %s", what, b->reason);
    result_name_counters(result, "the benchmark was not measured");
    if (b->outcome == LOOP_FAILED)
        result_fail(result, "%s", b->reason);
    else
        result_warn(result, SKIPPED_WARNING, "%s", b->reason);
}

static void describe_case(struct spec *spec, const struct bench *bench,
                          const struct bench_case *item)
{
    json_t *arguments = json_object(), *events = counter_plan_requested(bench->counters);
    for (size_t i = 0; i < item->argument_count; i++)
        fields_set_count(arguments, item->arguments[i].name, item->arguments[i].value);
    fields_set_text(spec->params, "benchmark", item->benchmark->name);
    fields_set(spec->params, "arguments", arguments);
    if (json_array_size(events))
        json_object_set(spec->params, "events", events);
    json_decref(events);
}

int bench_measure_case(struct bench *bench, const struct run_options *options,
                       const struct bench_case *item, struct error *err)
{
    double seconds = options->timeout_s > 0 ? options->timeout_s : DEFAULT_SECONDS;
    struct case_run run = {
        item,
        .sample_ns =
            (uint64_t)(1e9 * seconds / (options->repeat ? options->repeat : USUAL_SAMPLES)),
        .warm_up_ns = (uint64_t)(1e9 * seconds * WARM_UP_SHARE),
        .least_over_empty = INFINITY,
    };
    struct spec spec;
    spec_init(&spec, &case_probe, &run, options, item->name);
    describe_case(&spec, bench, item);
    /* As passes, samples are added until the time is used, so a slow iteration makes few of them.
     */
    spec.sampling = SAMPLE_PASS;
    spec.samples = LEAST_SAMPLES;
    spec.seconds = options->repeat ? 0 : seconds;
    spec.options.timeout_s = 0;
    spec.warmup_s = seconds * WARM_UP_SHARE;
    const struct argument *threads = case_argument(item, "threads");
    spec.threads = threads ? (unsigned)threads->value : 1;
    run.thread_count = spec_thread_count(&spec);
    run.threads = alloc_isolated(run.thread_count, sizeof *run.threads);

    int status = runner_run(bench, &spec, 1, err);
    const struct mb_bench *worst = &run.threads[0].loop;
    for (unsigned i = 1; i < run.thread_count; i++)
        if (run.threads[i].loop.outcome > worst->outcome)
            worst = &run.threads[i].loop;
    if (worst->outcome != LOOP_FINE && (status == 0 || err->kind == ERR_CHECK)) {
        replace_with_gap(bench, &spec, worst);
        status = 0;
    } else if (spec.result) {
        add_rates(&run, spec.result);
    }
    free(run.threads);
    spec_free(&spec);
    return status;
}
