/* Sentences and labels for comparisons, in plain text: each view escapes them in its own way. */
#include "report/compare/wording.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "report/terminal.h"
#include "result/imported.h"

#define NAMES_PER_ADVICE 3
#define MOST_RATIO 1000
#define LEAST_RATIO 0.005

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

struct label wording_change(double log_ratio)
{
    struct label label;
    double ratio = exp(log_ratio), percent = 100 * expm1(log_ratio);
    if (isnan(log_ratio))
        snprintf(label.s, sizeof label.s, "n/a");
    else if (ratio >= MOST_RATIO)
        snprintf(label.s, sizeof label.s, ">999×");
    else if (ratio >= 10)
        snprintf(label.s, sizeof label.s, "%.0f×", ratio);
    else if (fabs(percent) < 0.05)
        snprintf(label.s, sizeof label.s, "0.0%%");
    else
        snprintf(label.s, sizeof label.s, "%+.*f%%", fabs(percent) < 9.95, percent);
    return label;
}

struct label wording_interval(struct change change)
{
    if (!change_is_bounded(change))
        return label_printf("unknown");
    if (change_is_too_noisy(change))
        return label_printf("too noisy to tell");
    /* An end past what wording_change can tell apart would read ">999×" or "-100%". */
    if (change.low > 0 && exp(change.high) >= MOST_RATIO)
        return label_printf("%s or more", wording_change(fmin(change.low, log(MOST_RATIO - 1))).s);
    if (change.high < 0 && exp(change.low) <= LEAST_RATIO)
        return label_printf("%s or less", wording_change(fmax(change.high, log(0.01))).s);
    return label_printf("%s to %s", wording_change(change.low).s, wording_change(change.high).s);
}

struct label wording_base(const struct comparison *comparison)
{
    struct number base = *comparison->figure.number;
    base.value = comparison->base;
    return terminal_value(&base);
}

const char *wording_verdict(const struct comparison *comparison)
{
    static const char *const mild[VERDICT_COUNT] = {
        [VERDICT_REGRESSION] = "(worse)",
        [VERDICT_INCONCLUSIVE] = "(unsure)",
        [VERDICT_IMPROVEMENT] = "(better)",
        [VERDICT_UNCHANGED] = "(same)",
    };
    return (comparison->figure.gated ? verdict_names : mild)[comparison->verdict];
}

bool wording_is_notable(const struct comparison *comparison)
{
    return comparison->figure.gated || comparison->verdict == VERDICT_REGRESSION ||
           comparison->verdict == VERDICT_IMPROVEMENT;
}

char *wording_warning(const struct side_warning *inherited)
{
    return alloc_printf("the %s result warns (%s): %s", inherited->side, inherited->warning->code,
                        inherited->warning->message);
}

char *wording_notes(const struct judgement *judgement, const struct comparison *comparison)
{
    char *notes = alloc_string(comparison->advice ? comparison->advice : "");
    for (size_t i = 0; i < comparison->warning_count; i++) {
        char *warning = wording_warning(&judgement->warnings[comparison->first_warning + i]);
        alloc_append(&notes, "; ", "%s", warning);
        free(warning);
    }
    return notes;
}

char *wording_comparison(const struct judgement *judgement, const struct comparison *comparison)
{
    char *notes = wording_notes(judgement, comparison);
    char *text = alloc_printf("%s went from %s to %s: %s (95%% interval %s, threshold %g%%)%s%s",
                              comparison->figure.number->name, wording_base(comparison).s,
                              terminal_value(comparison->figure.number).s,
                              wording_change(comparison->change.centre).s,
                              wording_interval(comparison->change).s, 100 * comparison->threshold,
                              *notes ? "; " : "", notes);
    free(notes);
    return text;
}

char *wording_counter(const struct moved_counter *moved)
{
    return alloc_printf("%s %s → %s", moved->new->name, terminal_value(moved->base).s,
                        terminal_value(moved->new).s);
}

char *wording_title(const struct judgement *judgement)
{
    struct label basis = {""};
    if (judgement->pairs > 0)
        snprintf(basis.s, sizeof basis.s, " · %zu pair%s", judgement->pairs,
                 plural(judgement->pairs));
    else if (judgement->base_runs > 1)
        snprintf(basis.s, sizeof basis.s, " · %zu earlier results", judgement->base_runs);
    char *title = alloc_printf("%s → %s%s", judgement->base_label, judgement->new_label, basis.s);
    const char *tool = document_imported_from(judgement->new);
    if (tool)
        alloc_append(&title, " · ", "the results that %s printed", tool);
    alloc_append(&title, " · ", "threshold %g%%", 100 * judgement->threshold);
    return title;
}

const char *wording_differences(const struct judgement *judgement)
{
    if (judgement->machines_differ)
        return "The machines differ, so a change may be theirs and not the code's:";
    return "The two sides differ in more than their figures:";
}

char *wording_difference(const struct difference *difference)
{
    return alloc_printf("%s%s%s: %s → %s", difference->name ? difference->name : "",
                        difference->name ? " " : "", difference->what, difference->base,
                        difference->new);
}

static const char *outcome_word(const struct judgement *judgement, bool strict)
{
    if (judgement_is_empty(judgement))
        return "Nothing could be compared";
    if (!judgement_passes(judgement, false))
        return "Failed";
    if (judgement->is_choice && !judgement_is_undecided(judgement))
        return "No regression";
    if (judgement_passes(judgement, true))
        return "Passed";
    if (judgement->pairs > 0 && judgement->new->interrupted)
        return "Interrupted";
    if (strict)
        return "Failed under --strict";
    return judgement_is_undecided(judgement) ? "Not judged" : "Passed, though --strict would fail";
}

char *wording_outcome(const struct judgement *judgement, bool strict)
{
    const struct {
        size_t count;
        const char *one, *many;
    } parts[] = {
        {judgement_count(judgement, VERDICT_REGRESSION), "regression", "regressions"},
        {expectation_failure_count(&judgement->expectations), "failed expectation",
         "failed expectations"},
        {judgement_count(judgement, VERDICT_IMPROVEMENT), "improvement", "improvements"},
        {judgement_count(judgement, VERDICT_UNCHANGED), "unchanged", "unchanged"},
        {judgement_count(judgement, VERDICT_INCONCLUSIVE), "inconclusive", "inconclusive"},
        {judgement_fault_count(judgement), "gap", "gaps"},
        {judgement->warning_count, "warning", "warnings"},
    };
    char *text = alloc_string(outcome_word(judgement, strict));
    const char *separator = ": ";
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].count == 0)
            continue;
        alloc_append(&text, "", "%s%zu %s", separator, parts[i].count,
                     parts[i].count == 1 ? parts[i].one : parts[i].many);
        separator = ", ";
    }
    return text;
}

static json_t *advice_sentence(const char *advice, const json_t *names)
{
    char *list = alloc_string(json_string_value(json_array_get(names, 0)));
    size_t count = json_array_size(names);
    for (size_t i = 1; i < count && i <= NAMES_PER_ADVICE; i++) {
        if (i < NAMES_PER_ADVICE)
            alloc_append(&list, ", ", "%s", json_string_value(json_array_get(names, i)));
        else
            alloc_append(&list, " ", "and %zu more", count - i);
    }
    json_t *sentence = json_sprintf("%s: %s", list, advice);
    free(list);
    return sentence;
}

json_t *wording_advice(const struct judgement *judgement)
{
    json_t *names_by_advice = json_object();
    for (size_t i = 0; i < judgement->comparison_count; i++) {
        const struct comparison *comparison = &judgement->comparisons[i];
        if (!comparison->figure.gated || !comparison->advice)
            continue;
        if (!json_object_get(names_by_advice, comparison->advice))
            json_object_set_new(names_by_advice, comparison->advice, json_array());
        json_t *names = json_object_get(names_by_advice, comparison->advice);
        json_t *name = json_text(comparison->name);
        if (!json_equal(name, json_array_get(names, json_array_size(names) - 1)))
            json_array_append(names, name);
        json_decref(name);
    }
    json_t *sentences = json_array(), *names;
    const char *advice;
    json_object_foreach (names_by_advice, advice, names)
        json_array_append_new(sentences, advice_sentence(advice, names));
    json_decref(names_by_advice);
    return sentences;
}

char *wording_fleet_title(const struct fleet *fleet)
{
    struct label outliers = {"too few to judge"};
    for (size_t i = 0; i < fleet->group_count; i++)
        if (fleet->groups[i].host_count >= FLEET_LEAST_HOSTS)
            outliers =
                label_printf("%s outlier%s",
                             fleet->outlier_count ? format_grouped(fleet->outlier_count).s : "no",
                             plural(fleet->outlier_count));
    return alloc_printf("%s result%s · %zu kind%s of machine · %s",
                        format_grouped(fleet->host_count).s, plural(fleet->host_count),
                        fleet->group_count, plural(fleet->group_count), outliers.s);
}

char *wording_group_size(const struct fleet_group *group)
{
    return alloc_printf("%s result%s%s", format_grouped(group->host_count).s,
                        plural(group->host_count),
                        group->host_count < FLEET_LEAST_HOSTS ? ", too few to judge" : "");
}

char *wording_finding(const struct fleet_finding *finding)
{
    const struct fleet_figure *figure = finding->figure;
    bool worse = finding->slowdown > 1;
    return alloc_printf("%s %s is %s against %s: %s× %s", figure->name, figure->metric,
                        format_value(finding->value, figure->unit).s,
                        format_value(figure->median, figure->unit).s,
                        format_real(worse ? finding->slowdown : 1 / finding->slowdown).s,
                        worse ? "worse" : "better");
}

char *wording_setting(const struct difference *setting)
{
    return alloc_printf("%s is %s, where most have %s", setting->what, setting->new, setting->base);
}
