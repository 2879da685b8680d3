/* Comparisons and fleets as JSON, which results/compare.schema.json describes. */
#include "report/compare/views.h"
#include "result/imported.h"

#include <math.h>

#include "report/compare/profiles.h"

static json_t *append_object(json_t *array)
{
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

static json_t *add_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    json_object_set_new(object, key, array);
    return array;
}

static json_t *add_warning(json_t *array, const struct side_warning *inherited)
{
    json_t *object = append_object(array);
    fields_set_text(object, "side", inherited->side);
    fields_set_text(object, "code", inherited->warning->code);
    fields_set_text(object, "message", inherited->warning->message);
    return object;
}

static void add_comparison(json_t *array, const struct judgement *judgement,
                           const struct comparison *comparison)
{
    const struct number *number = comparison->figure.number;
    struct change change = comparison->change;
    json_t *object = append_object(array);
    fields_set_text(object, "name", comparison->name);
    fields_set_text(object, "metric", number->name);
    fields_set_real(object, "ratio",
                    comparison->base > 0 || change.centre == 0 ? exp(change.centre) : NAN);
    json_object_set_new(object, "ci95",
                        change_is_bounded(change) ? json_pack("[oo]", json_figure(exp(change.low)),
                                                              json_figure(exp(change.high)))
                                                  : json_null());
    fields_set_text(object, "verdict", verdict_names[comparison->verdict]);
    if (comparison->advice)
        fields_set_text(object, "advice", comparison->advice);
    fields_set_real(object, "base", comparison->base);
    fields_set_real(object, "new", number->value);
    fields_set_text(object, "unit", number->unit);
    fields_set_text(object, "source", source_names[number->source]);
    fields_set_text(object, "better", better_names[comparison->figure.better]);
    fields_set_real(object, "threshold", comparison->threshold);
    json_t *warnings = add_array(object, "warnings");
    for (size_t i = 0; i < comparison->warning_count; i++)
        add_warning(warnings, &judgement->warnings[comparison->first_warning + i]);
}

static void add_differences(json_t *array, const struct differences *list, const char *base_key,
                            const char *new_key)
{
    for (size_t i = 0; i < list->count; i++) {
        json_t *object = append_object(array);
        if (list->items[i].name)
            fields_set_text(object, "name", list->items[i].name);
        fields_set_text(object, "what", list->items[i].what);
        fields_set_text(object, base_key, list->items[i].base);
        fields_set_text(object, new_key, list->items[i].new);
    }
}

static void add_remarks(json_t *root, const struct judgement *judgement)
{
    json_t *array = add_array(root, "counters");
    for (size_t i = 0; i < judgement->moved_count; i++) {
        const struct moved_counter *moved = &judgement->moved[i];
        json_t *object = append_object(array);
        fields_set_text(object, "name", moved->name);
        fields_set_text(object, "counter", moved->new->name);
        fields_set_real(object, "base", moved->base->value);
        fields_set_real(object, "new", moved->new->value);
        fields_set_text(object, "unit", moved->new->unit);
        fields_set_text(object, "source", source_names[moved->new->source]);
    }
    array = add_array(root, "profiles");
    for (size_t i = 0; i < judgement->profile_count; i++)
        json_array_append_new(array, profile_changes_to_json(&judgement->profiles[i]));
    array = add_array(root, "warnings");
    for (size_t i = 0; i < judgement->warning_count; i++)
        fields_set_text(add_warning(array, &judgement->warnings[i]), "name",
                        judgement->warnings[i].name);
    array = add_array(root, "gaps");
    for (size_t i = 0; i < judgement->gap_count; i++) {
        json_t *object = append_object(array);
        fields_set_text(object, "name", judgement->gaps[i].name);
        fields_set_text(object, "kind", gap_names[judgement->gaps[i].kind]);
        fields_set_text(object, "message", judgement->gaps[i].message);
    }
    array = add_array(root, "expectations");
    for (size_t i = 0; i < judgement->expectations.count; i++) {
        const struct expectation_outcome *outcome = &judgement->expectations.items[i];
        json_t *object = append_object(array);
        fields_set_text(object, "name", outcome->name);
        fields_set_text(object, "expect", outcome->text);
        fields_set_real(object, "value", outcome->number ? outcome->number->value : NAN);
        fields_set_bool(object, "ok", outcome->met);
    }
}

json_t *judgement_to_json(const struct judgement *judgement, bool strict)
{
    json_t *root = json_object();
    fields_set_text(root, "schema", "mb-compare/1");
    fields_set_bool(root, "ok", judgement_passes(judgement, strict));
    fields_set_bool(root, "judged",
                    !judgement_is_empty(judgement) && !judgement_is_undecided(judgement));
    fields_set_text(root, "base", judgement->base_label);
    fields_set_text(root, "new", judgement->new_label);
    if (document_imported_from(judgement->new))
        fields_set_text(root, IMPORTED_KEY, document_imported_from(judgement->new));
    if (judgement->pairs > 0)
        fields_set_count(root, "pairs", judgement->pairs);
    else
        fields_set_count(root, "base_runs", judgement->base_runs);
    fields_set_bool(root, "interrupted", judgement->new->interrupted);
    fields_set_bool(root, "machines_differ", judgement->machines_differ);
    add_differences(add_array(root, "differences"), &judgement->differences, "base", "new");

    json_t *gated = add_array(root, "comparisons"), *others = add_array(root, "ungated");
    for (size_t i = 0; i < judgement->comparison_count; i++) {
        const struct comparison *comparison = &judgement->comparisons[i];
        add_comparison(comparison->figure.gated ? gated : others, judgement, comparison);
    }
    add_remarks(root, judgement);
    return root;
}

static json_t *add_figure(json_t *array, const struct fleet_figure *figure)
{
    json_t *object = append_object(array);
    fields_set_text(object, "name", figure->name);
    fields_set_text(object, "metric", figure->metric);
    fields_set_text(object, "unit", figure->unit);
    fields_set_real(object, "median", figure->median);
    return object;
}

static json_t *add_host(json_t *array, const struct fleet_host *host)
{
    json_t *object = append_object(array);
    fields_set_text(object, "host", host->name);
    fields_set_text(object, "file", host->file);
    fields_set_count(object, "group", host->group);
    return object;
}

static void add_outlier(json_t *array, const struct fleet_host *host)
{
    json_t *object = add_host(array, host);
    fields_set_real(object, "slowdown", host->findings[0].slowdown);
    json_t *findings = add_array(object, "findings");
    for (size_t i = 0; i < host->finding_count; i++) {
        json_t *finding = add_figure(findings, host->findings[i].figure);
        fields_set_real(finding, "value", host->findings[i].value);
        fields_set_real(finding, "slowdown", host->findings[i].slowdown);
    }
    add_differences(add_array(object, "differences"), &host->settings, "usual", "own");
}

json_t *fleet_to_json(const struct fleet *fleet, bool strict)
{
    json_t *root = json_object();
    fields_set_text(root, "schema", "mb-fleet/1");
    fields_set_bool(root, "ok", fleet_passes(fleet, strict));
    json_t *array = add_array(root, "outliers");
    for (size_t i = 0; i < fleet->outlier_count; i++)
        add_outlier(array, fleet->outliers[i]);

    array = add_array(root, "problems");
    for (size_t h = 0; h < fleet->host_count; h++)
        for (size_t i = 0; i < fleet->hosts[h].problem_count; i++)
            fields_set_text(add_host(array, &fleet->hosts[h]), "message",
                            fleet->hosts[h].problems[i]);

    array = add_array(root, "groups");
    for (size_t g = 0; g < fleet->group_count; g++) {
        const struct fleet_group *group = &fleet->groups[g];
        json_t *object = append_object(array);
        fields_set_text(object, "machine", group->machine);
        fields_set_count(object, "hosts", group->host_count);
        json_t *figures = add_array(object, "figures");
        for (size_t i = 0; i < group->figure_count; i++)
            add_figure(figures, &group->figures[i]);
    }
    return root;
}
