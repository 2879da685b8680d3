/* The part of mb groupby in the survey. */
#include <math.h>
#include <string.h>

#include "probes/groupby/groupby.h"
#include "probes/survey/steps.h"

#define MILLION 1000000
#define USUAL_MILLIONS 72 /* in all passes together */
#define PASSES_WITHOUT_ROUNDS 3
#define MOST_MILLIONS 100

/* In whole millions of rows, so that like machines give results of the same name. */
static int run_groupby(struct survey *survey, struct error *err)
{
    const struct round_info *round = survey->bench->round;
    struct survey own = *survey;
    own.options.threads = 0;
    if (round && !own.options.repeat)
        own.options.repeat = 1;
    double passes = round ? round->count : PASSES_WITHOUT_ROUNDS;
    uint64_t millions =
        (uint64_t)fmax(1, fmin(MOST_MILLIONS, USUAL_MILLIONS * survey->depth / passes));
    /* Between rounds, other steps may keep two thirds of the memory. */
    uint64_t budget = survey->bench->memory_budget / (round ? 3 : 1);
    while (millions > 1 && groupby_naive_against_radix_bytes(&survey->bench->topology, &own.options,
                                                             millions * MILLION) > budget)
        millions = millions * 2 / 3;
    return survey_command(&own, 0, err, "groupby --naive --radix --no-total --rows %s",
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
    struct quantity speedup = quantity_of(radix, "speedup");
    bool pays = quantity_above(speedup, NOTABLE);
    if (pays || quantity_below(speedup, NEGLIGIBLE))
        digest_add_finding(
            survey->document, "partitioning", radix, "speedup", speedup,
            pays ? "Partitioning makes a GROUP BY of %s groups %s as fast."
                 : "Partitioning first does not pay for a GROUP BY of %s groups: it is %s as fast.",
            format_count(survey_param(radix, "groups")).s, quantity_format_ratio(speedup).s);
}

const struct survey_step groupby_steps[] = {
    {"groupby", 5.5, NULL, conclude_groupby, TAKES_PAGES, run_groupby},
    {0},
};
