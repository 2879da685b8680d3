/* The part of mb groupby in the survey. */
#include <math.h>
#include <string.h>

#include "probes/groupby/groupby.h"
#include "probes/survey/steps.h"

#define MILLION 1000000
#define USUAL_MILLIONS 30
#define MOST_MILLIONS 100

/* In whole millions of rows, so that like machines give results of the same name. */
static int run_groupby(struct survey *survey, struct error *err)
{
    struct run_options one_thread = survey->options;
    one_thread.threads = 0;
    uint64_t millions = (uint64_t)fmax(1, fmin(MOST_MILLIONS, USUAL_MILLIONS * survey->depth));
    while (millions > 1 &&
           groupby_naive_against_radix_bytes(&survey->bench->topology, &one_thread,
                                             millions * MILLION) > survey->bench->memory_budget)
        millions = millions * 2 / 3;
    return survey_command(survey, 0, err, "groupby --naive --radix --rows %s",
                          format_count_option(millions * MILLION).s);
}

static void conclude_groupby(const struct survey *survey, struct result_run results)
{
    const struct result *radix = NULL;
    for (size_t i = 0; i < results.count; i++) {
        const char *kernel = fields_text(results.results[i]->params, "kernel", "");
        survey_key_number(survey, results.results[i], "rows_per_s", "GROUP BY rows, %s", kernel);
        radix = strcmp(kernel, "radix") == 0 ? results.results[i] : radix;
    }
    double speedup = survey_value(radix, "speedup");
    if (speedup > 0)
        digest_add_finding(
            survey->document, "partitioning", radix, "speedup",
            speedup >= NOTABLE
                ? "Partitioning first makes a GROUP BY of %s groups %s as fast."
                : "Partitioning first does not pay for a GROUP BY of %s groups: it is %s as fast.",
            format_count(survey_param(radix, "groups")).s, survey_times(speedup).s);
}

const struct survey_step groupby_steps[] = {
    {"groupby", 8, NULL, conclude_groupby, TAKES_PAGES, run_groupby},
    {0},
};
