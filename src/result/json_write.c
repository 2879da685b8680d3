/* The result model as JSON. */
#include "result/json.h"

#include <math.h>
#include <stdlib.h>

#include "base/file.h"

static json_t *figures_to_json(const double *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_figure(values[i]));
    return array;
}

static void set_unless_empty(json_t *object, const char *key, json_t *value)
{
    if (json_array_size(value) || json_object_size(value))
        fields_set(object, key, value);
    else
        json_decref(value);
}

static void add_samples(json_t *json, const struct number *number)
{
    bool several_processes = false;
    json_t *processes = json_array();
    for (size_t i = 0; i < number->sample_count; i++) {
        several_processes |= number->processes[i] != 0;
        json_array_append_new(processes, json_integer(number->processes[i]));
    }
    if (number->has_interval)
        fields_set(json, "ci95", figures_to_json(number->ci95, 2));
    set_unless_empty(json, "samples", figures_to_json(number->samples, number->sample_count));
    if (several_processes)
        json_object_set(json, "processes", processes);
    json_decref(processes);
}

json_t *number_to_json(const struct number *number)
{
    json_t *json = json_object();
    bool available = number_available(number) && isfinite(number->value);
    fields_set_real(json, "value", available ? number->value : NAN);
    fields_set_text(json, "unit", number->unit ? number->unit : "");
    fields_set_text(json, "source", source_names[available ? number->source : SOURCE_UNAVAILABLE]);
    if (!available)
        fields_set_text(json, "reason", number->reason ? number->reason : "it has no finite value");
    else if (number->method)
        fields_set_text(json, "method", number->method);
    if (number->better != BETTER_NEITHER)
        fields_set_text(json, "better", better_names[number->better]);
    if (number->main)
        fields_set_bool(json, "main", true);
    if (!available)
        return json;
    if (number->sample_count || number->aggregate != AGGREGATE_MEDIAN)
        fields_set_text(json, "aggregate", aggregate_names[number->aggregate]);
    if (number->scope)
        fields_set_text(json, "scope", number->scope);
    if (isfinite(number->running))
        fields_set_real(json, "running", number->running);
    if (isfinite(number->ops))
        fields_set_real(json, "ops", number->ops);
    add_samples(json, number);
    return json;
}

json_t *numbers_to_json(const struct numbers *numbers)
{
    json_t *json = json_object();
    for (size_t i = 0; i < numbers->count; i++)
        fields_set(json, numbers->items[i]->name, number_to_json(numbers->items[i]));
    return json;
}

static json_t *parts_to_json(const struct parts *parts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = parts->items[i];
        json_t *json = json_object();
        fields_set_text(json, "name", part->name);
        json_object_update_missing(json, part->facts);
        fields_set(json, "metrics", numbers_to_json(&part->metrics));
        fields_set(json, "counters", numbers_to_json(&part->counters));
        json_array_append_new(array, json);
    }
    return array;
}

json_t *series_list_to_json(const struct series_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const struct series *series = list->items[i];
        json_t *columns = json_array();
        for (size_t c = 0; c < series->column_count; c++) {
            const struct column *column = &series->columns[c];
            json_array_append_new(
                columns, json_pack("{so so ss so}", "name", json_text(column->name), "unit",
                                   json_text(column->unit), "source", source_names[column->source],
                                   "values", figures_to_json(column->values, series->row_count)));
        }
        json_array_append_new(
            array, json_pack("{so so}", "name", json_text(series->name), "columns", columns));
    }
    return array;
}

static json_t *result_to_json(const struct result *result)
{
    json_t *json = json_object(), *warnings = json_array();
    for (size_t i = 0; i < result->warning_count; i++)
        json_array_append_new(warnings,
                              json_pack("{so so}", "code", json_text(result->warnings[i].code),
                                        "message", json_text(result->warnings[i].message)));
    fields_set_text(json, "name", result->name);
    fields_set_text(json, "probe", result->probe);
    fields_set_count(json, "workload_version", result->workload_version);
    if (result->partial)
        fields_set_bool(json, "partial", true);
    json_object_set(json, "params", result->params);
    set_unless_empty(json, "axis", json_incref(result->axis));
    fields_set(json, "metrics", numbers_to_json(&result->metrics));
    fields_set(json, "counters", numbers_to_json(&result->counters));
    fields_set(json, "phases", parts_to_json(&result->phases));
    set_unless_empty(json, "threads", parts_to_json(&result->threads));
    set_unless_empty(json, "series", series_list_to_json(&result->series));
    set_unless_empty(json, "histograms", series_list_to_json(&result->histograms));
    json_object_set(json, "check", result->check);
    fields_set(json, "warnings", warnings);
    json_object_update_missing(json, result->extra);
    /* An older file is written back as it was, without what the migration worked out. */
    if (fields_bool(json_object_get(json, "set"), "inferred", false)) {
        json_object_del(json, "set");
        json_object_del(json, "role");
    }
    return json;
}

json_t *document_to_json(const struct document *document)
{
    json_t *json = json_object(), *command = json_array(), *results = json_array();
    for (size_t i = 0; i < document->command_count; i++)
        json_array_append_new(command, json_text(document->command[i]));
    for (size_t i = 0; i < document->result_count; i++)
        json_array_append_new(results, result_to_json(document->results[i]));
    fields_set_textf(json, "schema", "mb/%d", RESULT_SCHEMA_VERSION);
    fields_set_text(json, "mb_version", document->mb_version);
    fields_set(json, "command", command);
    fields_set_text(json, "started", document->started);
    if (document->interrupted)
        fields_set_bool(json, "interrupted", true);
    set_unless_empty(json, "tags", json_incref(document->tags));
    json_object_set(json, "machine", document->machine);
    fields_set(json, "results", results);
    json_object_update_missing(json, document->extra);
    return json;
}

void document_print(FILE *out, const struct document *document)
{
    json_t *json = document_to_json(document);
    json_print(out, json);
    json_decref(json);
}

int document_save(const struct document *document, const char *path, struct error *err)
{
    struct atomic_file file;
    if (atomic_file_open_unguarded(&file, path, err) < 0)
        return -1;
    file.partial = document->interrupted;
    for (size_t i = 0; i < document->result_count; i++)
        file.partial |= document->results[i]->partial;
    document_print(file.stream, document);
    return atomic_file_commit(&file, err);
}
