/* Decides what a report says besides its figures, and in which order. */

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "report/compare/profiles.h"
#include "report/compare/wording.h"

/* Takes over the line. A new title starts a new section. */
static void add_line(struct outline *outline, const char *title, char *line)
{
    if (outline->count == 0 || strcmp(outline->sections[outline->count - 1].title, title) != 0)
        APPEND(outline->sections, outline->count, (struct section){alloc_string(title)});
    struct section *section = &outline->sections[outline->count - 1];
    APPEND(section->lines, section->count, line);
}

/* Takes over the text. */
static void add_named(struct outline *outline, const char *title, const char *name, char *text)
{
    add_line(outline, title, alloc_printf("%s: %s", name, text));
    free(text);
}

struct outline outline_of_differences(const struct judgement *judgement)
{
    struct outline outline = {0};
    for (size_t i = 0; i < judgement->differences.count; i++)
        add_line(&outline, wording_differences(judgement),
                 wording_difference(&judgement->differences.items[i]));
    return outline;
}

static void add_profile(struct outline *outline, const struct profile_changes *changes, bool named)
{
    const char *in = named ? " in " : "", *name = named ? changes->name : "";
    char *causes = alloc_printf("Causes that changed%s%s:", in, name);
    char *functions = alloc_printf("Functions that changed%s%s:", in, name);
    for (size_t i = 0; i < changes->count; i++)
        add_line(outline, changes->items[i].function ? functions : causes,
                 wording_time_change(&changes->items[i]));
    add_line(outline, "About the profiles:", wording_profile_note(changes));
    free(causes);
    free(functions);
}

struct outline outline_of_remarks(const struct judgement *judgement)
{
    struct outline outline = {0};
    for (size_t i = 0; i < judgement->profile_count; i++)
        add_profile(&outline, &judgement->profiles[i], judgement->profile_count > 1);
    for (size_t i = 0; i < judgement->warning_count; i++)
        add_named(&outline, "Warnings:", judgement->warnings[i].name,
                  wording_warning(&judgement->warnings[i]));
    for (size_t i = 0; i < judgement->moved_count; i++)
        add_named(&outline, "Counters that moved:", judgement->moved[i].name,
                  wording_counter(&judgement->moved[i]));

    json_t *advice = wording_advice(judgement);
    for (size_t i = 0; i < json_array_size(advice); i++)
        add_line(&outline, "To settle what is inconclusive:",
                 alloc_string(json_string_value(json_array_get(advice, i))));
    json_decref(advice);

    for (size_t i = 0; i < judgement->gap_count; i++)
        add_named(&outline, "Gaps:", judgement->gaps[i].name,
                  alloc_string(judgement->gaps[i].message));
    for (size_t i = 0; i < judgement->expectations.count; i++) {
        const struct expectation_outcome *outcome = &judgement->expectations.items[i];
        if (!outcome->met)
            add_named(&outline, "Failed expectations:", outcome->name,
                      expectation_describe(outcome));
    }
    return outline;
}

static void add_host(struct outline *outline, const struct fleet_host *host, size_t rank)
{
    char *title = rank ? alloc_printf("Outlier %zu: %s (%s)", rank, host->name, host->file)
                       : alloc_printf("Problems on %s (%s)", host->name, host->file);
    for (size_t i = 0; i < host->finding_count; i++)
        add_line(outline, title, wording_finding(&host->findings[i]));
    for (size_t i = 0; i < host->settings.count; i++)
        add_line(outline, title, wording_setting(&host->settings.items[i]));
    if (rank && host->settings.count == 0)
        add_line(outline, title, alloc_string("no recorded setting differs from its group's"));
    for (size_t i = 0; i < host->problem_count; i++)
        add_line(outline, title, alloc_string(host->problems[i]));
    free(title);
}

struct outline outline_of_hosts(const struct fleet *fleet)
{
    struct outline outline = {0};
    for (size_t i = 0; i < fleet->outlier_count; i++)
        add_host(&outline, fleet->outliers[i], i + 1);
    for (size_t i = 0; i < fleet->host_count; i++)
        if (fleet->hosts[i].finding_count == 0)
            add_host(&outline, &fleet->hosts[i], 0);
    return outline;
}

void outline_free(struct outline *outline)
{
    for (size_t s = 0; s < outline->count; s++) {
        for (size_t i = 0; i < outline->sections[s].count; i++)
            free(outline->sections[s].lines[i]);
        free(outline->sections[s].lines);
        free(outline->sections[s].title);
    }
    free(outline->sections);
    *outline = (struct outline){0};
}
