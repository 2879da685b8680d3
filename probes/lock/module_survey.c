/* The part of mb lock in the survey. */
#include "probes/survey/steps.h"

static int run_locks(struct survey *survey, struct error *err)
{
    return survey_command(
        survey, 1, err,
        survey->full ? "lock --sweep"
                     : "lock --sweep=ends --mode spinlock,mutex,atomic,false-sharing,padded");
}

static void conclude_locks(const struct survey *survey, struct result_run results)
{
    const struct result *alone = survey_on_threads(results, "mode", "mutex", false);
    const struct result *fought = survey_on_threads(results, "mode", "mutex", true);
    double threads = survey_param(fought, "threads");
    survey_key_number(survey, fought, "latency_ns", "Mutex, %.0f thread%s", threads,
                      threads == 1 ? "" : "s");
    double loss = survey_value(alone, "ops_per_s") / survey_value(fought, "ops_per_s");
    if (loss >= STRIKING)
        digest_add_finding(survey->document, "lock_contention", fought, "ops_per_s",
                           "%.0f threads on one mutex do %.0f%% of what one does alone.", threads,
                           100 / loss);
    const struct result *shared = survey_on_threads(results, "mode", "false-sharing", true);
    double gain = survey_value(survey_on_threads(results, "mode", "padded", true), "ops_per_s") /
                  survey_value(shared, "ops_per_s");
    if (gain >= STRIKING && survey_param(shared, "threads") > 1)
        digest_add_finding(survey->document, "false_sharing", shared, "ops_per_s",
                           "Threads' counters run %s as fast when each has its own cache line.",
                           survey_times(gain).s);
}

const struct survey_step lock_steps[] = {
    {"locks", 2, NULL, conclude_locks, TAKES_THREADS, run_locks},
    {0},
};
