/* JMH's JSON. Each fork is a process, and has a list of iterations. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "import/importer.h"

static const struct metric throughput = {"ops_per_s", "1/s", BETTER_HIGHER, .main = true};

/* The metric that a unit such as ops/ms or us/op stands for, and its factor; or NULL. */
static const struct metric *metric_of(const char *unit, double *scale)
{
    if (text_starts_with(unit, "ops/")) {
        *scale = 1e9 / nanoseconds_in(unit + strlen("ops/"));
        return isnan(*scale) ? NULL : &throughput;
    }
    char *time = alloc_printf("%.*s", (int)strcspn(unit, "/"), unit);
    *scale = text_ends_with(unit, "/op") ? nanoseconds_in(time) : NAN;
    free(time);
    return isnan(*scale) ? NULL : &imported_latency;
}

/* In the mode "sample" an iteration is a list of [value, count], whose mean is its score. */
static double score_of(const json_t *iteration)
{
    if (json_is_number(iteration))
        return json_number_value(iteration);
    double sum = 0, count = 0;
    size_t index;
    json_t *bucket;
    json_array_foreach (iteration, index, bucket) {
        double weight = json_number_value(json_array_get(bucket, 1));
        sum += weight * json_number_value(json_array_get(bucket, 0));
        count += weight;
    }
    return count > 0 ? sum / count : NAN;
}

static int read_primary(struct importer *importer, struct result *result, const json_t *primary,
                        struct error *err)
{
    double scale;
    const char *unit = fields_text(primary, "scoreUnit", "");
    const struct metric *metric = metric_of(unit, &scale);
    if (!metric)
        return error_set(err, ERR_INPUT, "%s has the unknown scoreUnit '%s'", result->name, unit);
    const json_t *forks = json_object_get(primary, "rawData");
    forks = json_array_size(forks) ? forks : json_object_get(primary, "rawDataHistogram");
    size_t f, i;
    json_t *fork, *iteration;
    json_array_foreach (forks, f, fork) {
        importer->process++;
        json_array_foreach (fork, i, iteration)
            importer_sample(importer, result, metric, scale * score_of(iteration));
    }
    if (!numbers_find(&result->metrics, metric->name)) {
        double score = scale * fields_real(primary, "score", NAN);
        double error = scale * fields_real(primary, "scoreError", NAN);
        importer_summary(importer, result, metric, score, score - error, score + error);
    }
    if (!numbers_find(&result->metrics, metric->name))
        result_fail(result, "JMH gave it no score");
    return 0;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* One method may be measured with several parameters, modes and numbers of threads. */
static char *name_of(const json_t *row)
{
    char *name = alloc_string(fields_text(row, "benchmark", ""));
    const json_t *params = json_object_get(row, "params");
    const char **keys = NULL, *key;
    size_t count = 0;
    json_t *value;
    json_object_foreach ((json_t *)params, key, value)
        if (count < IMPORT_MOST_METRICS)
            APPEND(keys, count, key);
    if (count > 0)
        qsort(keys, count, sizeof *keys, by_text);
    for (size_t i = 0; i < count; i++)
        alloc_append(&name, "/", "%s=%s", keys[i], fields_text(params, keys[i], ""));
    free(keys);
    if (!fields_have(row, "mode", "thrpt"))
        alloc_append(&name, "/", "mode=%s", fields_text(row, "mode", ""));
    if (fields_real(row, "threads", 1) != 1)
        alloc_append(&name, "/", "threads=%g", fields_real(row, "threads", 1));
    return name;
}

static int read_benchmark(struct importer *importer, const json_t *row, struct error *err)
{
    char *name = name_of(row);
    struct result *result = importer_result(importer, NULL, name, err);
    free(name);
    if (!result || read_primary(importer, result, json_object_get(row, "primaryMetric"), err) < 0)
        return -1;
    fields_set_text(result->params, "mode", fields_text(row, "mode", ""));
    fields_set_real(result->params, "threads", fields_real(row, "threads", 1));
    if (fields_text(row, "jdkVersion", NULL))
        fields_set_text(result->params, "jdk", fields_text(row, "jdkVersion", NULL));
    json_object_update(result->params, json_object_get(row, "params"));

    const char *key;
    json_t *secondary;
    json_object_foreach (json_object_get(row, "secondaryMetrics"), key, secondary) {
        const char *unit = fields_text(secondary, "scoreUnit", "");
        importer_custom(importer, result, key, unit,
                        text_starts_with(unit, "ops/") ? BETTER_HIGHER
                        : text_ends_with(unit, "/op")  ? BETTER_LOWER
                                                       : BETTER_NEITHER,
                        fields_real(secondary, "score", NAN));
    }
    return 0;
}

static int read_jmh(struct importer *importer, const json_t *root, struct error *err)
{
    size_t index;
    json_t *row;
    json_array_foreach (root, index, row)
        if (read_benchmark(importer, row, err) < 0)
            return -1;
    return 0;
}

const struct import_format jmh_format = {
    "jmh", "JMH", {"\"primaryMetric\"", "\"benchmark\""}, read_jmh};
