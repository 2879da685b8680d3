/* pytest-benchmark's JSON. All its rounds run in one process, and its times are in seconds. */
#include <math.h>

#include "import/importer.h"

#define NS_IN_S 1e9

/* --benchmark-save leaves the samples out, unless it has --benchmark-save-data too. */
static bool has_samples(const json_t *data)
{
    size_t index;
    json_t *sample;
    json_array_foreach (data, index, sample)
        if (!json_is_number(sample))
            return false;
    return json_array_size(data) > 0;
}

static int read_test(struct importer *importer, const json_t *row, struct error *err)
{
    const char *name = fields_text(row, "fullname", fields_text(row, "name", ""));
    struct result *result = importer_result(importer, NULL, name, err);
    const json_t *stats = json_object_get(row, "stats"), *data = json_object_get(stats, "data");
    if (!result)
        return -1;
    json_object_update(result->params, json_object_get(row, "params"));
    if (has_samples(data)) {
        for (size_t i = 0; i < json_array_size(data); i++)
            importer_sample(importer, result, &imported_latency,
                            NS_IN_S * json_number_value(json_array_get(data, i)));
    } else {
        importer_summary(
            importer, result, &imported_latency, NS_IN_S * fields_real(stats, "median", NAN),
            NS_IN_S * fields_real(stats, "q1", NAN), NS_IN_S * fields_real(stats, "q3", NAN));
    }
    if (result->metrics.count == 0)
        result_fail(result, "pytest-benchmark gave it no times");
    return 0;
}

static int read_pytest(struct importer *importer, const json_t *root, struct error *err)
{
    const json_t *machine = json_object_get(root, "machine_info");
    const json_t *cpu = json_object_get(machine, "cpu");
    importer_machine(importer, fields_text(machine, "node", NULL),
                     fields_text(cpu, "brand_raw", fields_text(cpu, "brand", NULL)));
    importer_date(importer->document, fields_text(root, "datetime", NULL));
    if (fields_text(machine, "python_version", NULL))
        fields_set_text(importer->document->machine, "python",
                        fields_text(machine, "python_version", NULL));
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(root, "benchmarks"), index, row)
        if (read_test(importer, row, err) < 0)
            return -1;
    return 0;
}

const struct import_format pytest_format = {
    "pytest-benchmark", "pytest-benchmark", {"\"machine_info\"", "\"benchmarks\""}, read_pytest};
