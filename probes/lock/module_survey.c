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
    struct quantity kept =
        quantity_ratio(quantity_of(fought, "ops_per_s"), quantity_of(alone, "ops_per_s"));
    if (quantity_below(kept, 1 / STRIKING))
        digest_add_finding(survey->document, "lock_contention", fought, "ops_per_s", kept,
                           "%.0f threads on one mutex do only %s of what one does alone.", threads,
                           quantity_format_range(quantity_scaled(kept, 100), "percent").s);
    const struct result *shared = survey_on_threads(results, "mode", "false-sharing", true);
    const struct result *padded = survey_on_threads(results, "mode", "padded", true);
    struct quantity gain =
        quantity_ratio(quantity_of(padded, "ops_per_s"), quantity_of(shared, "ops_per_s"));
    if (quantity_above(gain, STRIKING) && survey_param(shared, "threads") > 1)
        digest_add_finding(survey->document, "false_sharing", shared, "ops_per_s", gain,
                           "Per-thread counters are updated %s as fast on separate cache lines as "
                           "on a shared one.",
                           quantity_format_ratio(gain).s);
}

const struct survey_step lock_steps[] = {
    {"locks", 1.6, NULL, conclude_locks, TAKES_THREADS, run_locks},
    {0},
};
