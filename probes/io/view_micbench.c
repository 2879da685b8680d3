/* A result of mb io in the JSON of micbench io. */
#include <math.h>
#include <string.h>

#include "probes/io/view.h"
#include "result/json.h"

static const char *pattern_name(const json_t *params)
{
    const char *pattern = fields_text(params, "pattern", "");
    return !strcmp(pattern, "seq") ? "sequential" : !strcmp(pattern, "rand") ? "random" : pattern;
}

/* In blocks, and -1 where the range is open. */
static json_t *offset_of(const json_t *params, const char *key)
{
    uint64_t bytes = fields_count(params, key, 0), block = fields_count(params, "block_bytes", 0);
    return json_integer(bytes && block ? (json_int_t)(bytes / block) : -1);
}

static json_t *params_of(const json_t *params)
{
    const char *engine = fields_text(params, "engine", "sync");
    bool aio = !strcmp(engine, "libaio") || !strcmp(engine, "io_uring");
    json_t *out = json_object(), *targets = json_object_get(params, "targets");
    fields_set_count(out, "threads", fields_count(params, "threads", 1));
    fields_set_text(out, "mode", fields_text(params, "mode", "read"));
    fields_set_text(out, "pattern", pattern_name(params));
    fields_set_count(out, "blocksize_byte", fields_count(params, "block_bytes", 0));
    json_object_set_new(out, "offset_start_blk", offset_of(params, "start_bytes"));
    json_object_set_new(out, "offset_end_blk", offset_of(params, "end_bytes"));
    fields_set_bool(out, "direct", fields_bool(params, "direct", false));
    fields_set_bool(out, "aio", aio);
    /* Without asynchronous I/O, micbench prints its defaults for these two. */
    fields_set_count(out, "aio_nr_events", aio ? fields_count(params, "depth", 1) : 64);
    fields_set_text(out, "aio_engine", aio ? engine : "libaio");
    fields_set_real(out, "timeout_sec", fields_real(params, "timeout_s", 0));
    fields_set_count(out, "bogus_comp", fields_count(params, "bogus_comp", 0));
    fields_set_count(out, "iosleep", fields_count(params, "iosleep_us", 0));
    json_object_set_new(out, "files", targets ? json_deep_copy(targets) : json_array());
    return out;
}

static void add_figures(json_t *out, const struct result *result)
{
    const struct numbers *numbers = &result->metrics;
    double ios = numbers_value(numbers, "ios"), mean_ns = numbers_value(numbers, "latency_mean_ns");
    json_t *counters = json_object(), *metrics = json_object();
    fields_set_real(counters, "io_count", ios);
    fields_set_real(counters, "io_bytes", numbers_value(numbers, "bytes"));
    fields_set_real(metrics, "start_time_unix", fields_real(result->extra, "started_unix", NAN));
    fields_set_real(metrics, "exec_time_sec", numbers_value(numbers, "time_s"));
    fields_set_real(metrics, "iops", numbers_value(numbers, "iops"));
    fields_set_real(metrics, "transfer_rate_mbps", numbers_value(numbers, "bytes_per_s") / MIB);
    fields_set_real(metrics, "response_time_msec", mean_ns / 1e6);
    fields_set_real(metrics, "accum_io_time_sec", ios * mean_ns / 1e9);
    json_object_set_new(out, "counters", counters);
    json_object_set_new(out, "metrics", metrics);
}

int micbench_view_io(FILE *out, const struct result *result, struct error *err)
{
    if (fields_text(result->params, "knee_of", NULL))
        return error_set(err, ERR_INPUT, "micbench has no format for a sweep; use --format json");
    json_t *json = json_object();
    json_object_set_new(json, "params", params_of(result->params));
    if (!fields_bool(result->params, "noop", false))
        add_figures(json, result);
    json_print(out, json);
    json_decref(json);
    return 0;
}
