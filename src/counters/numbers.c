/* Puts every counter into a result, saying of each where its value came from. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "counters/figure.h"

/* One counter to report, and how to work it out from any samples. */
struct subject {
    const struct metric *metric;
    enum {
        OF_CATALOG,
        OF_SOFTWARE,
        OF_SIMULATOR,
        OF_REQUEST
    } kind;
    int index;
};

struct report {
    struct evidence evidence;
    struct counter_basis basis;
    double ops; /* of all samples */
    struct numbers *counters;
};

static struct counter_figure figure_of(struct evidence evidence, struct subject subject)
{
    switch (subject.kind) {
    case OF_CATALOG:
        return figure_of_catalog(evidence, subject.index);
    case OF_SOFTWARE:
        return figure_of_software(evidence, subject.index);
    case OF_SIMULATOR:
        return figure_of_event(evidence, &evidence.plan->simulated[subject.index]);
    default:
        return figure_of_request(evidence, &evidence.plan->requests[subject.index]);
    }
}

static struct number *set_number(const struct report *report, const struct metric *metric,
                                 const struct counter_figure *figure, double value)
{
    struct number *number = numbers_set(report->counters, metric, value);
    double samples = report->basis.per_sample ? (double)report->evidence.count : 1;
    if (report->ops > 0)
        number->ops = report->ops / samples;
    free(number->scope);
    number->scope = alloc_string(scope_names[figure->scope]);
    if (metric->source == SOURCE_SIMULATED)
        return number;

    number->running = figure->running;
    if (figure->derived)
        number->source = SOURCE_DERIVED;
    if (figure->caveat)
        number_set_estimated(number, "%s", figure->caveat);
    else if (figure->split)
        number_set_estimated(number,
                             "its events do not fit the PMU at once, and were counted apart");
    else if (figure->running < 1)
        number_set_estimated(number, METHOD_SCALED "counted %.1f%% of the time",
                             100 * figure->running);
    return number;
}

static void add_samples(const struct report *report, struct subject subject, struct number *number)
{
    struct evidence one = {report->evidence.plan, .count = 1};
    for (size_t i = 0; i < report->evidence.count; i++) {
        one.samples = &report->evidence.samples[i];
        struct counter_figure figure = figure_of(one, subject);
        if (!figure.reason[0])
            number_add_sample(number, figure.value, report->basis.process_each ? (unsigned)i : 0);
    }
}

static void add_per_op(const struct report *report, const struct metric *count,
                       struct counter_figure figure)
{
    char *name = alloc_printf("%s_per_%s", count->name, report->basis.op_name);
    struct metric metric = *count;
    metric.name = name;
    metric.unit = "ratio";
    metric.aggregate = AGGREGATE_POOLED;
    figure.derived = true;
    set_number(report, &metric, &figure, figure.per_op);
    free(name);
}

static void add_counter(const struct report *report, struct subject subject)
{
    struct counter_figure figure = figure_of(report->evidence, subject);
    if (figure.reason[0]) {
        numbers_unavailable(report->counters, subject.metric, "%s", figure.reason);
        return;
    }
    bool is_count = metric_is_count(subject.metric), whole_run = !report->basis.per_sample;
    bool extended = is_count && whole_run && figure.covered < 1;
    double value = figure.value;
    if (is_count && whole_run)
        value = extended && isfinite(figure.per_op) ? figure.per_op * report->ops
                                                    : value * (double)report->evidence.count;
    if (is_count && (whole_run || figure.running < 1))
        value = round(value);

    struct number *number = set_number(report, subject.metric, &figure, value);
    if (extended) {
        number->running *= figure.covered;
        if (!figure.caveat)
            number_set_estimated(number, METHOD_SCALED "counted in %.0f of %zu samples",
                                 figure.covered * (double)report->evidence.count,
                                 report->evidence.count);
    }
    if (!whole_run && report->evidence.count > 1)
        number->aggregate = AGGREGATE_POOLED;
    if (!whole_run && !report->evidence.plan->from_file)
        add_samples(report, subject, number);

    bool of_kernel = subject.kind == OF_SOFTWARE;
    if (is_count && !of_kernel && report->basis.op_name && isfinite(figure.per_op))
        add_per_op(report, subject.metric, figure);
}

static void name_contract(struct numbers *counters, const char *reason)
{
    for (int i = 0; i < CATALOG_SIZE; i++)
        if (catalog[i].in_contract)
            numbers_unavailable(counters, &catalog[i].metric, "%s", reason);
    for (int i = 0; i < SOFTWARE_COUNT; i++)
        numbers_unavailable(counters, &software_metrics[i], "%s", reason);
}

static void add_real_counters(const struct report *report)
{
    const struct counter_plan *plan = report->evidence.plan;
    for (int i = 0; i < CATALOG_SIZE; i++)
        if (plan_names_counter(plan, i))
            add_counter(report, (struct subject){&catalog[i].metric, OF_CATALOG, i});
    for (int i = 0; i < SOFTWARE_COUNT; i++)
        add_counter(report, (struct subject){&software_metrics[i], OF_SOFTWARE, i});
    for (size_t i = 0; i < plan->request_count; i++) {
        struct metric metric = {plan->requests[i].name, plan->requests[i].unit,
                                .aggregate = AGGREGATE_SUM};
        add_counter(report, (struct subject){&metric, OF_REQUEST, (int)i});
    }
}

void counter_totals_report(const struct counter_totals *totals, struct counter_basis basis,
                           struct numbers *counters)
{
    const struct counter_plan *plan = totals->plan;
    struct counted_sample under_way = {totals->readings};
    struct report report = {{plan, totals->samples, totals->sample_count}, basis, 0, counters};
    if (!totals->sample_count)
        report.evidence = (struct evidence){plan, &under_way, 1};
    for (size_t i = 0; i < totals->sample_count; i++)
        report.ops += (double)totals->samples[i].ops;

    if (plan->policy == COUNTERS_OFF) {
        name_contract(counters, "counters are off (--counters off)");
    } else if (plan->policy == COUNTERS_SIMULATED) {
        name_contract(counters, NOT_UNDER_SIMULATOR);
        for (int i = 0; i < SIMULATED_COUNT; i++)
            add_counter(&report, (struct subject){&simulated_metrics[i], OF_SIMULATOR, i});
    } else {
        add_real_counters(&report);
    }
}
