#include "harness/samples.h"

#include <math.h>

#include "monitor/timeline.h"

static const struct metric phase_time = {"time_s", "s", BETTER_LOWER};
static const struct metric thread_time = {"time_s", "s", .aggregate = AGGREGATE_SUM};
static const struct metric thread_ops = {"ops", "count", .aggregate = AGGREGATE_SUM};

static unsigned measured_count(const struct job *job)
{
    return job->worker_count - job->spec->load_threads;
}

void samples_open(struct sample_log *log, struct job *job, const struct counter_plan *counters,
                  struct timeline *timeline)
{
    *log = (struct sample_log){job, timeline, .whole = counter_totals_new(counters),
                               .of_sample = counter_totals_new(counters),
                               .of_phase = counter_totals_new(counters)};
    const struct phase *phases = job->spec->probe->phases;
    for (const struct phase *phase = phases; phase->name; phase++) {
        log->by_phase[log->phase_count++] = counter_totals_new(counters);
        log->setup_count += phase->setup;
        if (!phases[1].name)
            break;
        struct part *part = parts_add(&job->result->phases, phase->name);
        if (phase->setup)
            fields_set_bool(part->facts, "setup", true);
    }
    for (unsigned i = 0; i < job->worker_count; i++) {
        struct part *part = parts_add(&job->result->threads, label_printf("%u", i).s);
        fields_set_count(part->facts, "cpu", job->workers[i].binding->cpu);
        fields_set_text(part->facts, "role", i < measured_count(job) ? "measured" : "load");
    }
}

void samples_close(struct sample_log *log)
{
    if (!log->job)
        return;
    counter_totals_free(log->whole);
    counter_totals_free(log->of_sample);
    counter_totals_free(log->of_phase);
    for (unsigned i = 0; i < log->phase_count; i++)
        counter_totals_free(log->by_phase[i]);
}

/* Adds `to` less `from`. */
static void add_tally(struct tally *sum, const struct tally *from, const struct tally *to)
{
    sum->ops += to->ops - from->ops;
    sum->bytes += to->bytes - from->bytes;
    for (size_t i = 0; i < TALLY_EXTRAS; i++)
        sum->extra[i] += to->extra[i] - from->extra[i];
}

static const struct tally nothing;

/* Sums the measured threads' counters of one lap into of_phase, and gives their operations. */
static uint64_t merge_lap(struct sample_log *log, unsigned index)
{
    uint64_t ops = 0;
    counter_totals_clear(log->of_phase);
    for (unsigned i = 0; i < measured_count(log->job); i++) {
        const struct lap *lap = &log->job->workers[i].meter->laps[index];
        counter_totals_merge(log->of_phase, lap->counted);
        ops += lap->ops;
    }
    return ops;
}

/* From the first thread's start to the last one's end. */
static double book_phase_time(struct sample_log *log, unsigned phase)
{
    const struct job *job = log->job;
    uint64_t start = UINT64_MAX, end = 0;
    for (unsigned i = 0; i < measured_count(job); i++) {
        const struct lap *lap = &job->workers[i].meter->laps[phase];
        start = lap->start_ns < start ? lap->start_ns : start;
        end = lap->end_ns > end ? lap->end_ns : end;
    }
    if (log->timeline)
        timeline_mark(log->timeline, job->result->name, job->spec->probe->phases[phase].name, start,
                      end);
    if (log->phase_count > 1)
        numbers_sample(&job->result->phases.items[phase]->metrics, &phase_time,
                       (double)(end - start) / 1e9);
    return (double)(end - start);
}

void samples_add_setup(struct sample_log *log, const struct assignment *assignment)
{
    for (unsigned phase = 0; phase < log->setup_count; phase++) {
        book_phase_time(log, phase);
        merge_lap(log, phase);
        counter_totals_add_sample(log->by_phase[phase], log->of_phase, assignment->pass, 0);
    }
}

static void add_to(struct numbers *numbers, const struct metric *metric, double amount)
{
    double before = numbers_value(numbers, metric->name);
    numbers_set(numbers, metric, (isnan(before) ? 0 : before) + amount);
}

/* Everything that the threads have just done, also added to the job's total. */
static struct sample book_work(struct sample_log *log)
{
    struct job *job = log->job;
    struct sample sample = {.job = job};
    for (unsigned phase = log->setup_count; phase < log->phase_count; phase++) {
        sample.phase_ns[phase] = book_phase_time(log, phase);
        sample.wall_ns += sample.phase_ns[phase];
        job->total.phase_ns[phase] += sample.phase_ns[phase];
    }
    for (unsigned i = 0; i < job->worker_count; i++) {
        const struct worker *w = &job->workers[i];
        add_tally(w->role == ROLE_LOAD ? &sample.load : &sample.tally, &nothing, &w->tally);
        sample.thread_ns += w->role == ROLE_LOAD ? 0 : (double)w->elapsed_ns;
        add_to(&job->result->threads.items[i]->metrics, &thread_ops, (double)w->tally.ops);
        add_to(&job->result->threads.items[i]->metrics, &thread_time, (double)w->elapsed_ns / 1e9);
    }
    add_tally(&job->total.tally, &nothing, &sample.tally);
    add_tally(&job->total.load, &nothing, &sample.load);
    job->total.wall_ns += sample.wall_ns;
    job->total.thread_ns += sample.thread_ns;
    return sample;
}

static void report(struct job *job, const struct sample *sample)
{
    job->spec->probe->report(sample, &job->result->metrics);
    job->sample_index++;
}

void samples_add(struct sample_log *log, const struct assignment *assignment)
{
    struct sample sample = book_work(log);
    counter_totals_clear(log->of_sample);
    for (unsigned phase = log->setup_count; phase < log->phase_count; phase++) {
        merge_lap(log, phase);
        counter_totals_merge(log->of_sample, log->of_phase);
        counter_totals_add_sample(log->by_phase[phase], log->of_phase, assignment->pass,
                                  sample.tally.ops);
    }
    counter_totals_add_sample(log->whole, log->of_sample, assignment->pass, sample.tally.ops);
    report(log->job, &sample);
}

/* False past the last slice. */
static bool gather_slice(const struct job *job, unsigned index, struct sample *slice)
{
    bool found = false;
    *slice = (struct sample){.job = job};
    for (unsigned i = 0; i < measured_count(job); i++) {
        const struct meter *meter = job->workers[i].meter;
        if (index >= meter->cut_count)
            continue;
        struct cut from =
            index ? meter->cuts[index - 1] : (struct cut){.at_ns = meter->laps[0].start_ns};
        double ns = (double)(meter->cuts[index].at_ns - from.at_ns);
        add_tally(&slice->tally, &from.tally, &meter->cuts[index].tally);
        slice->thread_ns += ns;
        slice->phase_ns[0] = slice->wall_ns = fmax(slice->wall_ns, ns);
        found = true;
    }
    return found;
}

void samples_add_slices(struct sample_log *log)
{
    struct job *job = log->job;
    book_work(log);
    for (unsigned pass = 0; pass < job->workers[0].meter->passes; pass++) {
        uint64_t ops = merge_lap(log, pass);
        if (ops || !pass)
            counter_totals_add_sample(log->whole, log->of_phase, pass, ops);
    }
    struct sample slice;
    for (unsigned index = 0; gather_slice(job, index, &slice); index++)
        if (slice.wall_ns > 0)
            report(job, &slice);
}

void samples_summarise(struct sample_log *log)
{
    const struct spec *spec = log->job->spec;
    struct result *result = log->job->result;
    struct counter_basis basis = {spec->sampling == SAMPLE_PASS, spec->probe->op_name};
    numbers_summarise(&result->metrics);
    counter_totals_report(log->whole, basis, &result->counters);
    for (unsigned phase = 0; log->phase_count > 1 && phase < log->phase_count; phase++) {
        struct part *part = result->phases.items[phase];
        numbers_summarise(&part->metrics);
        counter_totals_report(log->by_phase[phase],
                              phase < log->setup_count ? (struct counter_basis){0} : basis,
                              &part->counters);
    }
}
