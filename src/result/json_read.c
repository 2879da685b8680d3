/* Saved results back into the model. What a result needs is checked here, once; fields that this
 * version does not know are kept or ignored, never refused. */
#include "result/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "result/folder.h"
#include "result/set.h"

#define MAX_DEPTH 64
/* In memory an object takes some 200 bytes and a value 40, however short they are in the file. */
#define MAX_CONTAINERS 2000000
#define MAX_VALUES 20000000
#define MAX_NAMES 4096 /* metrics, phases or warnings of one result */

static int name_index(const char *const names[], const char *name, int fallback)
{
    for (int i = 0; name && names[i]; i++)
        if (!strcmp(names[i], name))
            return i;
    return fallback;
}

/* Absent and null are fine; any other type is not. */
static int expect(const json_t *object, const char *key, json_type type, struct error *err)
{
    static const char *const type_names[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array", [JSON_STRING] = "a string"};
    const json_t *value = json_object_get(object, key);
    if (value && !json_is_null(value) && json_typeof(value) != type)
        return error_set(err, ERR_INPUT, "\"%s\" is not %s", key, type_names[type]);
    return 0;
}

static int expect_few(const json_t *object, const char *key, json_type type, struct error *err)
{
    const json_t *value = json_object_get(object, key);
    if (json_array_size(value) + json_object_size(value) > MAX_NAMES)
        return error_set(err, ERR_INPUT, "\"%s\" has more than the limit of %d entries", key,
                         MAX_NAMES);
    return expect(object, key, type, err);
}

static int read_fields(json_t *object, const char *key, json_t *fields, struct error *err)
{
    json_object_update(fields, json_object_get(object, key));
    return expect(object, key, JSON_OBJECT, err);
}

static void keep_others(json_t *object, const char *const known[], json_t *others)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (name_index(known, key, -1) < 0)
            json_object_set(others, key, value);
}

static int read_samples(const json_t *json, struct number *number, struct error *err)
{
    const json_t *interval = json_object_get(json, "ci95");
    const json_t *processes = json_object_get(json, "processes");
    number->has_interval = json_array_size(interval) == 2;
    for (size_t i = 0; i < 2; i++) {
        number->has_interval &= json_is_number(json_array_get(interval, i));
        number->ci95[i] = json_number_value(json_array_get(interval, i));
    }
    size_t index;
    json_t *sample;
    json_array_foreach (json_object_get(json, "samples"), index, sample) {
        if (!json_is_number(sample))
            return error_set(err, ERR_INPUT, "sample %zu is not a number", index + 1);
        number_add_sample(number, json_number_value(sample),
                          (unsigned)json_integer_value(json_array_get(processes, index)));
    }
    return expect(json, "samples", JSON_ARRAY, err);
}

static int read_number(const json_t *json, struct number *number, struct error *err)
{
    const json_t *value = json_object_get(json, "value");
    if (!json_is_number(value) && !json_is_null(value))
        return error_set(err, ERR_INPUT, "it needs a \"value\" that is a number or null");
    number->unit = alloc_string(fields_text(json, "unit", ""));
    /* A source that a later version adds is at least not a measurement. */
    number->source =
        name_index(source_names, fields_text(json, "source", "measured"), SOURCE_ESTIMATED);
    number->better = name_index(better_names, fields_text(json, "better", NULL), BETTER_NEITHER);
    number->aggregate =
        name_index(aggregate_names, fields_text(json, "aggregate", "median"), AGGREGATE_POOLED);
    number->main = fields_bool(json, "main", false);
    if (json_is_null(value) || number->source == SOURCE_UNAVAILABLE) {
        number->source = SOURCE_UNAVAILABLE;
        number->reason = alloc_string(fields_text(json, "reason", "no reason was recorded"));
        return 0;
    }
    number->value = json_number_value(value);
    number->method = alloc_string(fields_text(json, "method", NULL));
    number->scope = alloc_string(fields_text(json, "scope", NULL));
    number->running = fields_real(json, "running", NAN);
    number->ops = fields_real(json, "ops", NAN);
    return read_samples(json, number, err);
}

static int read_numbers(json_t *object, const char *key, struct numbers *numbers, struct error *err)
{
    const char *name;
    json_t *json;
    if (expect_few(object, key, JSON_OBJECT, err) < 0)
        return -1;
    json_object_foreach (json_object_get(object, key), name, json)
        if (read_number(json, numbers_append(numbers, name), err) < 0)
            return error_prefix(err, "%s.%s", key, name);
    return 0;
}

static int read_parts(json_t *object, const char *key, struct parts *parts, struct error *err)
{
    static const char *const known[] = {"name", "metrics", "counters", NULL};
    size_t index;
    json_t *json;
    json_array_foreach (json_object_get(object, key), index, json) {
        struct part *part = parts_add(parts, fields_text(json, "name", ""));
        keep_others(json, known, part->facts);
        if (read_numbers(json, "metrics", &part->metrics, err) < 0 ||
            read_numbers(json, "counters", &part->counters, err) < 0)
            return error_prefix(err, "%s[%zu]", key, index);
    }
    return expect(object, key, JSON_ARRAY, err);
}

static int read_series(const json_t *json, struct series *series, struct error *err)
{
    const json_t *columns = json_object_get(json, "columns");
    series->row_count = json_array_size(json_object_get(json_array_get(columns, 0), "values"));
    size_t index, row;
    json_t *column, *value;
    json_array_foreach (columns, index, column) {
        const json_t *values = json_object_get(column, "values");
        if (json_array_size(values) != series->row_count)
            return error_set(err, ERR_INPUT, "the columns of the series \"%s\" differ in length",
                             series->name);
        series_add_column(
            series, fields_text(column, "name", ""), fields_text(column, "unit", ""),
            name_index(source_names, fields_text(column, "source", "measured"), SOURCE_ESTIMATED));
        json_array_foreach (values, row, value)
            if (json_is_number(value))
                series->columns[index].values[row] = json_number_value(value);
    }
    return 0;
}

int series_list_from_json(const json_t *json, struct series_list *list, struct error *err)
{
    size_t index;
    json_t *series;
    json_array_foreach (json, index, series)
        if (read_series(series, series_add(list, fields_text(series, "name", "")), err) < 0)
            return -1;
    return 0;
}

static int read_result(json_t *json, struct result *result, struct error *err)
{
    static const char *const known[] = {
        "name",     "probe",  "workload_version", "partial", "params",     "axis",  "metrics",
        "counters", "phases", "threads",          "series",  "histograms", "check", "warnings",
        NULL};
    result->workload_version = (unsigned)fields_count(json, "workload_version", 1);
    result->partial = fields_bool(json, "partial", false);
    keep_others(json, known, result->extra);
    if (read_fields(json, "params", result->params, err) < 0 ||
        read_fields(json, "axis", result->axis, err) < 0 ||
        read_fields(json, "check", result->check, err) < 0 ||
        read_numbers(json, "metrics", &result->metrics, err) < 0 ||
        read_numbers(json, "counters", &result->counters, err) < 0 ||
        expect_few(json, "phases", JSON_ARRAY, err) < 0 ||
        read_parts(json, "phases", &result->phases, err) < 0 ||
        read_parts(json, "threads", &result->threads, err) < 0 ||
        series_list_from_json(json_object_get(json, "series"), &result->series, err) < 0 ||
        series_list_from_json(json_object_get(json, "histograms"), &result->histograms, err) < 0 ||
        expect_few(json, "warnings", JSON_ARRAY, err) < 0)
        return -1;
    if (!json_is_boolean(json_object_get(result->check, "ok")))
        return error_set(err, ERR_INPUT, "check.ok is neither true nor false");
    size_t index;
    json_t *warning;
    json_array_foreach (json_object_get(json, "warnings"), index, warning)
        result_warn(result, fields_text(warning, "code", ""), "%s",
                    fields_text(warning, "message", ""));
    return 0;
}

static int check_schema(const json_t *json, struct error *err)
{
    const char *schema = fields_text(json, "schema", "");
    uint64_t version;
    if (!text_starts_with(schema, "mb/") || parse_count(schema + 3, &version, err) < 0 || !version)
        return error_set(
            err, ERR_INPUT,
            "not a result of mb: it has no \"schema\": \"mb/%d\"; save one with -o FILE",
            RESULT_SCHEMA_VERSION);
    if (version > RESULT_SCHEMA_VERSION)
        return error_set(err, ERR_INPUT,
                         "its schema %s is newer than mb/%d, which this mb reads; upgrade mb",
                         schema, RESULT_SCHEMA_VERSION);
    if (!json_is_array(json_object_get(json, "results")))
        return error_set(err, ERR_INPUT, "not a result of mb: it has no array \"results\"");
    return 0;
}

static int read_document(json_t *json, struct document *document, struct error *err)
{
    static const char *const known[] = {"schema", "mb_version", "command", "started", "interrupted",
                                        "tags",   "machine",    "results", NULL};
    if (check_schema(json, err) < 0 || read_fields(json, "machine", document->machine, err) < 0 ||
        read_fields(json, "tags", document->tags, err) < 0)
        return -1;
    free(document->mb_version);
    free(document->started);
    document->mb_version = alloc_string(fields_text(json, "mb_version", ""));
    document->started = alloc_string(fields_text(json, "started", ""));
    document->interrupted = fields_bool(json, "interrupted", false);
    keep_others(json, known, document->extra);
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(json, "command"), index, item)
        if (json_is_string(item))
            APPEND(document->command, document->command_count,
                   alloc_string(json_string_value(item)));
    json_array_foreach (json_object_get(json, "results"), index, item) {
        const char *name = fields_text(item, "name", NULL);
        if (!name)
            return error_set(err, ERR_INPUT, "result %zu has no \"name\"", index + 1);
        if (read_result(item, document_add(document, name, fields_text(item, "probe", "")), err) <
            0)
            return error_prefix(err, "result %s", name);
    }
    document_migrate(document);
    return 0;
}

static bool deeper_than(json_t *json, int depth)
{
    size_t index;
    const char *key;
    json_t *value;
    json_array_foreach (json, index, value)
        if (!depth || deeper_than(value, depth - 1))
            return true;
    json_object_foreach (json, key, value)
        if (!depth || deeper_than(value, depth - 1))
            return true;
    return false;
}

static int refuse_nesting(struct error *err)
{
    return error_set(err, ERR_INPUT,
                     "not a result of mb: it is nested deeper than the limit of %d levels",
                     MAX_DEPTH);
}

static int refuse_syntax(const char *text, const json_error_t *syntax, struct error *err)
{
    const char *start = text + strspn(text, " \t\r\n");
    if (!*start)
        return error_set(err, ERR_INPUT,
                         "it is empty; the run that should have written it may have failed");
    if (json_error_code(syntax) == json_error_stack_overflow)
        return refuse_nesting(err);
    if (*start == '{' && (json_error_code(syntax) == json_error_premature_end_of_input ||
                          (size_t)syntax->position >= strlen(text)))
        return error_set(
            err, ERR_INPUT,
            "it is truncated: the JSON breaks off at line %d; copy or measure it again",
            syntax->line);
    return error_set(err, ERR_INPUT, "not valid JSON at line %d, column %d: %s", syntax->line,
                     syntax->column, syntax->text);
}

int json_check_size(const char *text, struct error *err)
{
    size_t containers = 0, values = 0;
    bool in_string = false;
    for (const char *at = text; *at && containers <= MAX_CONTAINERS && values <= MAX_VALUES; at++) {
        in_string ^= *at == '"';
        at += in_string && *at == '\\' && at[1];
        containers += !in_string && (*at == '{' || *at == '[');
        values += !in_string && *at == ',';
    }
    if (containers <= MAX_CONTAINERS && values <= MAX_VALUES)
        return 0;
    return error_set(err, ERR_INPUT, "it has more than the limit of %s %s; is it a result of mb?",
                     format_grouped(values > MAX_VALUES ? MAX_VALUES : MAX_CONTAINERS).s,
                     values > MAX_VALUES ? "values" : "objects and arrays");
}

int document_parse(const char *text, struct document **document, struct error *err)
{
    *document = NULL;
    if (json_check_size(text, err) < 0)
        return -1;
    json_error_t syntax;
    json_t *json = json_loads(text, 0, &syntax);
    /* Other programs write a large whole double without a fraction, which is no 64-bit integer. */
    if (!json && json_error_code(&syntax) == json_error_numeric_overflow)
        json = json_loads(text, JSON_DECODE_INT_AS_REAL, &syntax);
    if (!json)
        return refuse_syntax(text, &syntax, err);
    struct document *read = document_new(NULL, 0);
    int status =
        deeper_than(json, MAX_DEPTH) ? refuse_nesting(err) : read_document(json, read, err);
    json_decref(json);
    if (status < 0)
        document_free(read);
    else
        *document = read;
    return status;
}

int document_load(const char *path, struct document **document, struct error *err)
{
    char *text = NULL;
    *document = NULL;
    int status = file_read_text(path, RESULT_FILE_LIMIT, &text, err);
    if (status == 0 && (status = document_parse(text, document, err)) < 0)
        error_record_prefix(err, "%s", path);
    free(text);
    const char *kind = status < 0 ? path_other_kind(path) : NULL;
    return kind ? error_set(err, ERR_INPUT, "%s is %s", path, kind) : status;
}
