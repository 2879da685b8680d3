/* The part of mb os in the survey. */
#include "probes/survey/steps.h"

/* Without costly mitigations a system call takes about 100 ns or less, and the vDSO reads the clock
 * in 50 ns or less. */
#define SLOW_SYSCALL_NS 150
#define SLOW_CLOCK_NS 150
#define NOTABLE_LOST_PERCENT 1

static int run_os(struct survey *survey, struct error *err)
{
    if (survey->full)
        return survey_command(survey, 1, err, "os");
    return survey_command(survey, 1, err, "os syscall switch wakeup gettime jitter");
}

static const struct result *find(struct result_run results, const char *test)
{
    for (size_t i = 0; i < results.count; i++)
        if (fields_have(results.results[i]->params, "test", test))
            return results.results[i];
    return NULL;
}

static void find_slow(const struct survey *survey, const struct result *result, double limit_ns,
                      const char *code, const char *what)
{
    struct quantity latency = quantity_of(result, "latency_ns");
    if (quantity_above(latency, limit_ns))
        digest_add_finding(survey->document, code, result, "latency_ns", latency, "%s takes %s. %s",
                           what, survey_value(result, "latency_ns").s,
                           fields_text(result->extra, "explanation", ""));
}

static void conclude_os(const struct survey *survey, struct result_run results)
{
    const struct result *syscall = find(results, "syscall"), *one_cpu = find(results, "switch");
    const struct result *two_cpus = find(results, "wakeup"), *jitter = find(results, "jitter");
    survey_key_number(survey, syscall, "latency_ns", "System call");
    survey_key_number(survey, one_cpu, "latency_ns", "Context switch and back");
    survey_key_number(survey, two_cpus, "latency_ns", "Wake-up and back");
    survey_key_number(survey, jitter, "lost_share", "Jitter, time lost");
    if (two_cpus && json_object_get(two_cpus->extra, "skipped"))
        digest_add_skipped(survey->document, "os wakeup",
                           fields_text(two_cpus->extra, "skipped", ""));

    find_slow(survey, syscall, SLOW_SYSCALL_NS, "slow_syscall", "A system call");
    find_slow(survey, find(results, "gettime"), SLOW_CLOCK_NS, "slow_clock", "Reading the clock");
    struct quantity slower =
        quantity_ratio(quantity_of(two_cpus, "latency_ns"), quantity_of(one_cpu, "latency_ns"));
    if (quantity_above(slower, 2 * STRIKING))
        digest_add_finding(survey->document, "slow_wakeup", two_cpus, "latency_ns", slower,
                           "Waking a process on an idle CPU takes %s as long as switching to it "
                           "on the same one.",
                           quantity_format_ratio(slower).s);
    struct quantity lost = quantity_of(jitter, "lost_share");
    if (quantity_above(lost, NOTABLE_LOST_PERCENT))
        digest_add_finding(survey->document, "jitter", jitter, "lost_share", lost,
                           "A busy thread loses %s of its time to interruptions of up to %s.",
                           quantity_format_range(lost, "percent").s,
                           survey_value(jitter, "latency_max_ns").s);
}

const struct survey_step os_steps[] = {
    {"os", 1.2, NULL, conclude_os, .run = run_os},
    {0},
};
