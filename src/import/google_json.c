/* Google Benchmark's JSON. Its repetitions run in one process. */
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "import/google.h"

struct result *google_result(struct importer *importer, const char *name, struct error *err)
{
    struct result *result = importer_result(importer, NULL, name, err);
    if (result)
        importer_name_params(result, name, ':');
    return result;
}

void google_times(struct importer *importer, struct result *result, double real_ns, double cpu_ns)
{
    importer_sample(importer, result, &imported_latency, real_ns);
    importer_sample(importer, result, &imported_cpu_time, cpu_ns);
}

void google_counter(struct importer *importer, struct result *result, const char *name,
                    double value)
{
    if (strcmp(name, "bytes_per_second") == 0)
        importer_sample(importer, result, &imported_bytes_rate, value);
    else if (strcmp(name, "items_per_second") == 0)
        importer_sample(importer, result, &imported_items_rate, value);
    else
        importer_custom(importer, result, name, "", BETTER_NEITHER, value);
}

void google_deviation(struct result *result, double deviation_ns)
{
    struct number *number = numbers_find(&result->metrics, imported_latency.name);
    if (!number || number->sample_count != 1 || !(deviation_ns >= 0) ||
        deviation_ns >= number->value)
        return;
    number->has_interval = true;
    number->ci95[0] = number->value - deviation_ns;
    number->ci95[1] = number->value + deviation_ns;
}

static bool is_counter(const char *key)
{
    static const char *const own[] = {"family_index", "per_family_instance_index",
                                      "repetitions",  "repetition_index",
                                      "threads",      "iterations",
                                      "real_time",    "cpu_time"};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (strcmp(key, own[i]) == 0)
            return false;
    return true;
}

static int read_figures(struct importer *importer, struct result *result, const json_t *row,
                        double unit_ns, struct error *err)
{
    double real_ns = unit_ns * fields_real(row, "real_time", NAN);
    if (!(real_ns >= 0) || !isfinite(real_ns))
        return error_set(err, ERR_INPUT, "%s has no real_time in a known time_unit", result->name);
    google_times(importer, result, real_ns, unit_ns * fields_real(row, "cpu_time", NAN));
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)row, key, value)
        if (json_is_number(value) && is_counter(key))
            google_counter(importer, result, key, json_number_value(value));
    return 0;
}

static int read_row(struct importer *importer, const json_t *row, json_t *sampled,
                    struct error *err)
{
    const char *name = fields_text(row, "run_name", fields_text(row, "name", ""));
    const char *aggregate = fields_text(row, "aggregate_name", NULL);
    bool is_deviation = aggregate && strcmp(aggregate, "stddev") == 0;
    if (aggregate &&
        (json_object_get(sampled, name) || (!is_deviation && strcmp(aggregate, "median") != 0)))
        return 0;
    if (!aggregate)
        fields_set_bool(sampled, name, true);

    struct result *result = google_result(importer, name, err);
    double unit_ns = nanoseconds_in(fields_text(row, "time_unit", "ns"));
    if (!result)
        return -1;
    if (fields_bool(row, "error_occurred", false))
        result_fail(result, "%s", fields_text(row, "error_message", "an error occurred"));
    else if (fields_bool(row, "skipped", false))
        importer_skip(result, fields_text(row, "skip_message", ""));
    else if (is_deviation)
        google_deviation(result, unit_ns * fields_real(row, "real_time", NAN));
    else
        return read_figures(importer, result, row, unit_ns, err);
    return 0;
}

static int read_google(struct importer *importer, const json_t *root, struct error *err)
{
    const json_t *context = json_object_get(root, "context");
    const json_t *rows = json_object_get(root, "benchmarks");
    importer_machine(importer, fields_text(context, "host_name", NULL), NULL);
    importer_date(importer->document, fields_text(context, "date", NULL));
    /* It names no model, so only the number of CPUs can be shown to differ. */
    if (json_is_number(json_object_get(context, "num_cpus")))
        fields_set(importer->document->machine, "cpu",
                   json_pack("{so}", "cpus", json_figure(fields_real(context, "num_cpus", 0))));

    json_t *sampled = json_object();
    int status = 0;
    for (size_t i = 0; i < json_array_size(rows) && status == 0; i++)
        status = read_row(importer, json_array_get(rows, i), sampled, err);
    json_decref(sampled);
    return status;
}

const struct import_format google_json_format = {
    GOOGLE_PROBE, GOOGLE_TOOL, {"\"context\"", "\"benchmarks\""}, read_google};
