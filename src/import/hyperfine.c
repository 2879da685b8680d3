/* hyperfine's JSON. Each of its times is that of a process of its own. */
#include <math.h>
#include <string.h>

#include "import/importer.h"

static const struct metric wall_time = {"time_s", "s", BETTER_LOWER, .main = true};
static const struct metric user_time = {"user_s", "s", BETTER_LOWER, AGGREGATE_POOLED};
static const struct metric system_time = {"sys_s", "s", BETTER_LOWER, AGGREGATE_POOLED};

/* hyperfine writes its export again after each command, so a pipe gets the earlier ones twice. */
static bool was_read(const struct result *result, const json_t *times)
{
    const struct number *known = numbers_find(&result->metrics, wall_time.name);
    size_t count = json_array_size(times);
    if (!known || known->sample_count < count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (known->samples[known->sample_count - count + i] !=
            json_number_value(json_array_get(times, i)))
            return false;
    return count > 0;
}

static int read_command(struct importer *importer, const json_t *row, struct error *err)
{
    struct result *result = importer_result(importer, NULL, fields_text(row, "command", ""), err);
    const json_t *times = json_object_get(row, "times");
    if (!result)
        return -1;
    if (was_read(result, times))
        return 0;
    json_object_update(result->params, json_object_get(row, "parameters"));
    size_t index;
    json_t *item;
    json_array_foreach (times, index, item) {
        if (!json_is_number(item))
            return error_set(err, ERR_INPUT, "time %zu of %s is not a number", index + 1,
                             result->name);
        importer->process++;
        importer_sample(importer, result, &wall_time, json_number_value(item));
    }
    if (json_array_size(times) == 0)
        importer_sample(importer, result, &wall_time,
                        fields_real(row, "median", fields_real(row, "mean", NAN)));
    if (!numbers_find(&result->metrics, wall_time.name))
        return error_set(err, ERR_INPUT, "%s has no times", result->name);
    importer_sample(importer, result, &user_time, fields_real(row, "user", NAN));
    importer_sample(importer, result, &system_time, fields_real(row, "system", NAN));
    json_array_foreach (json_object_get(row, "exit_codes"), index, item) {
        if (!json_is_number(item))
            result_fail(result, "run %zu was killed by a signal", index + 1);
        else if (json_number_value(item) != 0)
            result_fail(result, "run %zu exited with status %g", index + 1,
                        json_number_value(item));
    }
    return 0;
}

static int read_hyperfine(struct importer *importer, const json_t *root, struct error *err)
{
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(root, "results"), index, row)
        if (read_command(importer, row, err) < 0)
            return -1;
    return 0;
}

const struct import_format hyperfine_format = {
    "hyperfine", "hyperfine", {"\"results\"", "\"command\"", "\"mean\""}, read_hyperfine};
