/* Sorts each host's result into its group, keeping only what the search for outliers needs. */
#include "compare/fleet.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/units.h"
#include "compare/obstacle.h"
#include "compare/unpaired.h"
#include "result/expectation.h"
#include "result/processor.h"

static size_t group_of(struct fleet *fleet, const struct document *document)
{
    size_t at = string_table_take(&fleet->group_index, facts_machine_kind(document));
    if (at == fleet->group_count) {
        const json_t *cpu = json_object_get(document->machine, "cpu");
        char *name = processor_name(document->machine, "unknown CPU");
        uint64_t count = fields_count(cpu, "cores", 0);
        struct label cores =
            label_printf(", %s core%s", format_grouped(count).s, count == 1 ? "" : "s");
        struct fleet_group group = {
            alloc_printf("%s%s", name, count ? cores.s : ""),
            alloc_printf("%s%s", fields_text(cpu, "model", "unknown CPU"), count ? cores.s : ""),
            .votes = json_object()};
        free(name);
        APPEND(fleet->groups, fleet->group_count, group);
    }
    return at;
}

static void cast_votes(json_t *votes, json_t *facts)
{
    const char *key;
    json_t *value;
    json_object_foreach (facts, key, value) {
        if (!json_object_get(votes, key))
            json_object_set_new(votes, key, json_object());
        json_t *tally = json_object_get(votes, key);
        const char *text = json_string_value(value);
        fields_set_count(tally, text, fields_count(tally, text, 0) + 1);
    }
}

static void add_readings(struct fleet_group *group, size_t host, const struct result *result,
                         const struct criteria *criteria)
{
    size_t count;
    struct figure *figures = gated_figures(result, criteria, &count);
    for (size_t i = 0; i < count; i++) {
        const struct number *number = figures[i].number;
        if (!figures[i].gated || number->value <= 0)
            continue;
        char *key = alloc_printf("%s\n%s\n%s\n%u", result->name, number->name, number->unit,
                                 result->workload_version);
        size_t at = string_table_take(&group->figure_index, key);
        if (at == group->figure_count) {
            struct fleet_figure figure = {alloc_string(result->name), alloc_string(number->name),
                                          alloc_string(number->unit), figures[i].better,
                                          gated_threshold(result, criteria)};
            APPEND(group->figures, group->figure_count, figure);
        }
        struct fleet_figure *figure = &group->figures[at];
        struct fleet_reading reading = {host, number->value, level_of(number).sampling};
        if (figure->count > 0 && figure->readings[figure->count - 1].host == host)
            continue;
        const struct warning *warning = disturbance_of(result, number);
        if (warning)
            reading.disturbance = alloc_printf("%s: %s", warning->code, warning->message);
        APPEND(figure->readings, figure->count, reading);
    }
    free(figures);
}

void fleet_host_add_problem(struct fleet_host *host, const char *format, ...)
{
    char *problem = ALLOC_FORMATTED(format);
    APPEND(host->problems, host->problem_count, problem);
}

static int check_expectations(struct fleet_host *host, const struct document *document,
                              const struct criteria *criteria, struct error *err)
{
    struct expectation_outcomes outcomes = {0};
    int status = expectations_check_all(document, criteria->expectations,
                                        criteria->expectation_count, &outcomes, err);
    for (size_t i = 0; i < outcomes.count; i++) {
        if (outcomes.items[i].met)
            continue;
        char *text = expectation_describe(&outcomes.items[i]);
        fleet_host_add_problem(host, "%s: %s", outcomes.items[i].name, text);
        free(text);
    }
    host->failed_expectations = expectation_failure_count(&outcomes);
    expectation_outcomes_free(&outcomes);
    return status < 0 ? error_prefix(err, "%s", host->file) : 0;
}

int fleet_add(struct fleet *fleet, const char *file, const struct document *document,
              const struct criteria *criteria, struct error *err)
{
    struct fleet_host added = {alloc_string(fields_text(document->machine, "hostname", file)),
                               alloc_string(file), group_of(fleet, document),
                               facts_of_machine(document)};
    size_t index = fleet->host_count;
    APPEND(fleet->hosts, fleet->host_count, added);
    struct fleet_host *host = &fleet->hosts[index];
    struct fleet_group *group = &fleet->groups[host->group];

    json_object_del(host->facts, "hostname");
    facts_add(host->facts, "tags", document->tags);
    cast_votes(group->votes, host->facts);
    group->host_count++;

    if (document->interrupted)
        fleet_host_add_problem(host, "its run was interrupted");
    for (size_t i = 0; i < document->result_count; i++) {
        const struct result *result = document->results[i];
        if (result_ok(result))
            add_readings(group, index, result, criteria);
        else
            fleet_host_add_problem(host, "%s failed its check: %s", result->name,
                                   result_failure(result));
    }
    return check_expectations(host, document, criteria, err);
}

static void host_free(struct fleet_host *host)
{
    for (size_t i = 0; i < host->problem_count; i++)
        free(host->problems[i]);
    differences_free(&host->settings);
    json_decref(host->facts);
    free(host->problems);
    free(host->findings);
    free(host->name);
    free(host->file);
}

static void group_free(struct fleet_group *group)
{
    for (size_t i = 0; i < group->figure_count; i++) {
        for (size_t r = 0; r < group->figures[i].count; r++)
            free(group->figures[i].readings[r].disturbance);
        free(group->figures[i].name);
        free(group->figures[i].metric);
        free(group->figures[i].unit);
        free(group->figures[i].readings);
    }
    string_table_free(&group->figure_index);
    json_decref(group->votes);
    free(group->figures);
    free(group->label);
    free(group->machine);
}

void fleet_free(struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->host_count; i++)
        host_free(&fleet->hosts[i]);
    for (size_t i = 0; i < fleet->group_count; i++)
        group_free(&fleet->groups[i]);
    string_table_free(&fleet->group_index);
    free(fleet->hosts);
    free(fleet->groups);
    free(fleet->outliers);
    *fleet = (struct fleet){0};
}
