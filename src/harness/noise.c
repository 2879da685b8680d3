#include "harness/noise.h"

#include <math.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "harness/meter.h"
#include "machine/limits.h"
#include "monitor/procfs.h"
#include "result/quantity.h"

#define THROTTLED_SHARE 0.01
#define PREEMPTED_SHARE 0.10
/* /proc/stat counts in ticks of 10 ms, so one or two may be rounding. */
#define LEAST_STOLEN_NS 25e6
#define LEAST_PREEMPTED_NS 2e6

void noise_begin(struct noise *noise)
{
    *noise = (struct noise){.elapsed_ns = clock_ns()};
    limits_throttled_ns(&noise->throttled_ns);
    struct snapshot snapshot = procfs_read_stat();
    for (size_t i = 0; i < snapshot.of[SUBSYSTEM_CPU].count; i++) {
        const struct device *row = snapshot.of[SUBSYSTEM_CPU].items[i];
        uint64_t cpu = strtoull(row->name, NULL, 10);
        while (noise->cpu_count <= cpu)
            APPEND(noise->stolen_ns, noise->cpu_count, 0);
        noise->stolen_ns[cpu] = (uint64_t)row->fields[TICKS_STEAL].raw * (NS_PER_S / TICKS_PER_S);
    }
    snapshot_free(&snapshot);
}

void noise_end(struct noise *noise)
{
    struct noise now;
    noise_begin(&now);
    noise->elapsed_ns = excess(now.elapsed_ns, noise->elapsed_ns);
    noise->throttled_ns = excess(now.throttled_ns, noise->throttled_ns);
    for (size_t cpu = 0; cpu < noise->cpu_count; cpu++)
        noise->stolen_ns[cpu] =
            cpu < now.cpu_count ? excess(now.stolen_ns[cpu], noise->stolen_ns[cpu]) : 0;
    noise_free(&now);
}

void noise_free(struct noise *noise)
{
    free(noise->stolen_ns);
    *noise = (struct noise){0};
}

static void warn_of_thread(const struct noise *noise, const struct worker *w, bool shares_cpu)
{
    struct result *result = w->job->result;
    unsigned cpu = w->binding->cpu;
    double stolen = cpu < noise->cpu_count ? (double)noise->stolen_ns[cpu] : 0;
    if (stolen >= fmax(LEAST_STOLEN_NS, STOLEN_SHARE * (double)noise->elapsed_ns))
        result_warn(result, "steal_time",
                    "the hypervisor took %.0f%% of CPU %u away from this VM during the run",
                    fmin(100, 100 * stolen / (double)noise->elapsed_ns), cpu);
    double runnable = (double)w->meter->runnable_ns;
    double lost = (double)excess(w->meter->runnable_ns, w->meter->running_ns);
    bool explained =
        shares_cpu || w->job->spec->shares_cpu_on_purpose || result_disturbance(result);
    if (!explained && lost >= fmax(LEAST_PREEMPTED_NS, PREEMPTED_SHARE * runnable))
        result_warn(result, "preempted",
                    "other work held CPU %u for %.0f%% of the timed run; stop it, or choose "
                    "another with --cpus",
                    cpu, 100 * lost / runnable);
    if (w->meter->migrated)
        result_warn(result, "migrations", "something moved thread %u off CPU %u during the run",
                    w->index, cpu);
}

void noise_warn(const struct noise *noise, const struct job *job, const struct placement *placement)
{
    struct result *result = job->result;
    if ((double)noise->throttled_ns > THROTTLED_SHARE * (double)noise->elapsed_ns)
        result_warn(result, "throttled",
                    "the cgroup's CPU quota held this run back for %s of %s; raise it, or use "
                    "fewer threads",
                    format_ns((double)noise->throttled_ns).s,
                    format_ns((double)noise->elapsed_ns).s);
    for (unsigned i = 0; i < job->worker_count; i++)
        warn_of_thread(noise, &job->workers[i], placement->shares_cpus);
    if (placement->shares_cores && placement->has_company)
        result_warn(result, "shared_cores",
                    "some threads of the jobs that ran together share a %s, and slow each other",
                    placement->shares_cpus ? "CPU" : "core");
    else if (placement->shares_cores && !job->spec->placed_by_plan)
        result_warn(result, "shared_cores",
                    "some of the %u threads share a %s, and slow each other", job->worker_count,
                    placement->shares_cpus ? "CPU" : "core");
    for (size_t i = 0; i < result->metrics.count; i++)
        if (result->metrics.items[i]->main)
            result_warn_if_wide(result, result->metrics.items[i]);
}
