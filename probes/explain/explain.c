/* A kernel's own figures, its speed-up over another, and what it asks of memory. */
#include "probes/explain/explain.h"

#include "base/alloc.h"
#include "probes/explain/metrics.h"

const struct metric metric_kernel_time = {"time_s", "s", BETTER_LOWER, .main = true};
static const struct metric metric_rows_per_s = {"rows_per_s", "1/s", BETTER_HIGHER};
static const struct metric metric_peak_bytes = {"peak_bytes", "bytes", BETTER_LOWER, AGGREGATE_MAX};
static const struct metric metric_speedup = {"speedup", "ratio", BETTER_HIGHER,
                                             .source = SOURCE_DERIVED};

void explain_sample(const struct sample *sample, struct numbers *metrics)
{
    double seconds = sample->wall_ns / NS_PER_S;
    numbers_sample(metrics, &metric_kernel_time, seconds);
    numbers_sample(metrics, &metric_rows_per_s,
                   sample->tally.ops ? (double)sample->tally.ops / seconds : 0);
}

void explain_peak_bytes(struct result *result, uint64_t bytes)
{
    numbers_set(&result->metrics, &metric_peak_bytes, (double)bytes);
}

static const struct number *time_of(const struct result *result)
{
    const struct number *time =
        result ? numbers_find(&result->metrics, metric_kernel_time.name) : NULL;
    return number_available(time) ? time : NULL;
}

/* Samples of the same number were taken one after the other, so their ratio cancels slow drift. */
void explain_speedups(const struct spec *specs, size_t count)
{
    const struct result *baseline = NULL;
    for (size_t i = 0; i < count; i++) {
        struct result *result = specs[i].result;
        const struct number *time = time_of(result), *base = time_of(baseline);
        if (!time || !result_ok(result))
            continue;
        if (!base) {
            baseline = result;
            continue;
        }
        for (size_t s = 0; s < time->sample_count && s < base->sample_count; s++)
            numbers_sample(&result->metrics, &metric_speedup, base->samples[s] / time->samples[s]);
        struct number *speedup = numbers_find(&result->metrics, metric_speedup.name);
        if (speedup)
            number_summarise(speedup);
        warn_if_disturbed(result, baseline);
        fields_set_text(result->extra, "baseline", fields_text(baseline->params, "kernel", ""));
    }
}

void explain_demand(struct result *result, const char *phase, struct memory_demand demand)
{
    struct part *part = parts_find(&result->phases, phase);
    if (!part && time_of(result)) {
        part = parts_add(&result->phases, phase);
        numbers_copy(&part->metrics, time_of(result));
    }
    if (!part)
        return;
    json_t *facts = json_object();
    fields_set_count(facts, "read_bytes", demand.read_bytes);
    fields_set_count(facts, "written_bytes", demand.written_bytes);
    fields_set_count(facts, "random_accesses", demand.random_accesses);
    fields_set_count(facts, "table_bytes", demand.table_bytes);
    json_object_set_new(part->facts, "demand", facts);
}

bool demand_of_phase(const struct part *phase, struct memory_demand *demand)
{
    const json_t *facts = json_object_get(phase->facts, "demand");
    *demand = (struct memory_demand){.read_bytes = fields_count(facts, "read_bytes", 0),
                                     .written_bytes = fields_count(facts, "written_bytes", 0),
                                     .random_accesses = fields_count(facts, "random_accesses", 0),
                                     .table_bytes = fields_count(facts, "table_bytes", 0)};
    return facts != NULL;
}
