/* Comparisons and fleets as CSV: one row a figure. */
#include "report/compare/views.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/compare/wording.h"
#include "report/escape.h"

static void print_text(FILE *out, const char *text, char after)
{
    if (text)
        escape_csv(out, text, strlen(text));
    fputc(after, out);
}

static void print_real(FILE *out, double value, char after)
{
    if (isfinite(value))
        fprintf(out, "%.9g", value);
    fputc(after, out);
}

static void print_comparison(FILE *out, const struct judgement *judgement,
                             const struct comparison *comparison)
{
    const struct number *number = comparison->figure.number;
    bool bounded = change_is_bounded(comparison->change);
    print_text(out, comparison->name, ',');
    print_text(out, number->name, ',');
    print_text(out, number->unit, ',');
    print_text(out, source_names[number->source], ',');
    print_real(out, comparison->base, ',');
    print_real(out, number->value, ',');
    print_real(out, comparison->base > 0 ? exp(comparison->change.centre) : NAN, ',');
    print_real(out, bounded ? exp(comparison->change.low) : NAN, ',');
    print_real(out, bounded ? exp(comparison->change.high) : NAN, ',');
    print_real(out, comparison->threshold, ',');
    print_text(out, comparison->figure.gated ? "true" : "false", ',');
    print_text(out, verdict_names[comparison->verdict], ',');
    char *notes = wording_notes(judgement, comparison);
    print_text(out, *notes ? notes : NULL, '\n');
    free(notes);
}

/* A row without figures, so that what was not compared is not lost from sight. */
static void print_remark(FILE *out, const char *name, const char *verdict, const char *note)
{
    print_text(out, name, ',');
    fputs(",,,,,,,,,,", out);
    print_text(out, verdict, ',');
    print_text(out, note, '\n');
}

void judgement_csv(FILE *out, const struct judgement *judgement)
{
    fputs(
        "name,metric,unit,source,base,new,ratio,ci95_low,ci95_high,threshold,gated,verdict,note\n",
        out);
    for (size_t i = 0; i < judgement->comparison_count; i++)
        print_comparison(out, judgement, &judgement->comparisons[i]);
    for (size_t i = 0; i < judgement->gap_count; i++) {
        const struct gap *gap = &judgement->gaps[i];
        print_remark(out, gap->name, gap_names[gap->kind], gap->message);
    }
    for (size_t i = 0; i < judgement->expectations.count; i++) {
        const struct expectation_outcome *outcome = &judgement->expectations.items[i];
        if (!outcome->met)
            print_remark(out, outcome->name, "failed_expectation", outcome->text);
    }
}

void fleet_csv(FILE *out, const struct fleet *fleet)
{
    fputs("host,file,group,name,metric,unit,value,median,slowdown\n", out);
    for (size_t h = 0; h < fleet->outlier_count; h++) {
        const struct fleet_host *host = fleet->outliers[h];
        for (size_t i = 0; i < host->finding_count; i++) {
            const struct fleet_finding *finding = &host->findings[i];
            print_text(out, host->name, ',');
            print_text(out, host->file, ',');
            print_text(out, fleet->groups[host->group].label, ',');
            print_text(out, finding->figure->name, ',');
            print_text(out, finding->figure->metric, ',');
            print_text(out, finding->figure->unit, ',');
            print_real(out, finding->value, ',');
            print_real(out, finding->figure->median, ',');
            print_real(out, finding->slowdown, '\n');
        }
    }
}
