/* The name and the params of a workload's result. */
#include <stdlib.h>

#include "probes/io/settings.h"
#include "probes/io/sweep.h"
#include "probes/io/workload.h"

static void name_flag(struct spec *spec, const char *name, bool set)
{
    if (set)
        spec_name_add(spec, "%s", name);
}

static void name_size(struct spec *spec, const char *name, uint64_t bytes, uint64_t usual)
{
    if (bytes && bytes != usual)
        spec_name_add(spec, "%s=%s", name, format_size_option(bytes).s);
}

static void name_count(struct spec *spec, const char *name, uint64_t count, uint64_t usual)
{
    if (count && count != usual)
        spec_name_add(spec, "%s=%s", name, format_count_option(count).s);
}

static void name_real(struct spec *spec, const char *name, double value)
{
    if (value > 0)
        spec_name_add(spec, "%s=%.10g", name, value);
}

/* Targets stay out of the name, so that mb compare can set one disk beside another. */
static void add_name(struct spec *spec, const struct workload *workload)
{
    const struct io_settings *asked = &workload->asked;
    const struct sweep_curve *curve = workload->curve;
    bool scratch = workload->session->targets[0].kind == TARGET_SCRATCH;
    spec_name_add(spec, "%s", io_pattern_names[asked->pattern]);
    name_real(spec, "exponent", asked->zipf_exponent);
    name_count(spec, "stride", asked->stride_blocks, 0);
    name_flag(spec, "timing", asked->replay_timed);
    name_flag(spec, "loop", asked->replay_loop);
    name_flag(spec, "wrap", asked->replay_wrap);
    name_flag(spec, "write", asked->write_share == 1);
    name_flag(spec, "append", asked->append);
    name_real(spec, "rwmix", asked->write_share < 1 ? asked->write_share : 0);
    if (asked->sync != IO_SYNC_NONE)
        spec_name_add(spec, "sync=%s", io_sync_names[asked->sync]);
    name_size(spec, "bs", asked->block_bytes, curve == &block_curve ? 0 : IO_DEFAULT_BLOCK_BYTES);
    name_size(spec, "size", asked->size_bytes, scratch ? IO_DEFAULT_SCRATCH_BYTES : 0);
    name_size(spec, "start", asked->start_bytes, 0);
    name_size(spec, "end", asked->end_bytes, 0);
    name_size(spec, "misalign", asked->misalign_bytes, 0);
    name_flag(spec, "direct", asked->direct);
    if (asked->engine != IO_ENGINE_AUTO)
        spec_name_add(spec, "engine=%s", io_engine_names[asked->engine]);
    name_count(spec, "depth", asked->depth, curve == &depth_curve || asked->replay_timed ? 0 : 1);
    name_flag(spec, "poll", asked->poll_device);
    name_flag(spec, "sqpoll", asked->poll_submissions);
    name_real(spec, "rate", asked->rate);
    name_count(spec, "bogus-comp", asked->think_spins, 0);
    name_count(spec, "iosleep", asked->think_sleep_us, 0);
    name_count(spec, "count", asked->count, 0);
    name_real(spec, "warmup", asked->warmup_s);
    name_flag(spec, "prefill", asked->prefill);
    name_flag(spec, "verify", asked->verify);
    name_flag(spec, "log", asked->log_path || asked->queue_log_path);
}

/* Of a job, those of its first copy. */
static void add_targets(json_t *params, const struct workload *workload)
{
    const struct io_session *session = workload->session;
    json_t *paths = json_array(), *kinds = json_array();
    uint64_t bytes = 0;
    for (size_t i = 0; i < workload->thread_targets; i++) {
        const struct io_target *target = &session->targets[i];
        bytes += target->end - target->start;
        if (session->settings->target_count) {
            json_array_append_new(paths, json_text(target->path));
            json_array_append_new(kinds, json_text(target_kind_names[target->kind]));
        }
    }
    json_object_set_new(params, "targets", paths);
    json_object_set_new(params, "target_kinds", kinds);
    fields_set_count(params, "size_bytes", bytes);
    fields_set_count(params, "start_bytes", session->targets[0].start);
    if (workload->job || session->settings->end_bytes || session->settings->size_bytes)
        fields_set_count(params, "end_bytes", session->targets[0].end);
    fields_set_bool(params, "prefill", session->settings->prefill);
    if (session->settings->append)
        fields_set_bool(params, "append", true);
}

/* "4K", "4K-64K" or "4K:75%,64K:25%". */
static void add_sizes(json_t *params, const char *key, const struct io_settings *settings,
                      enum io_operation operation)
{
    const struct io_sizes *sizes = &settings->sizes[operation];
    struct size_bounds bounds = settings_sizes_of(settings, operation);
    char *text = NULL;
    for (unsigned i = 0; bounds.least != bounds.most && i < sizes->count; i++)
        alloc_append(&text, ",", "%s:%.4g%%", format_size_option(sizes->split[i].bytes).s,
                     100 * sizes->split[i].share);
    if (!text)
        alloc_append(&text, "", "%s", format_size_option(bounds.least).s);
    if (bounds.least != bounds.most && !sizes->count)
        alloc_append(&text, "-", "%s", format_size_option(bounds.most).s);
    if (settings_do(settings, operation))
        fields_set_text(params, key, text);
    free(text);
}

static void add_zones(json_t *params, const struct io_settings *settings)
{
    char *text = NULL;
    for (unsigned i = 0; i < settings->zone_count; i++)
        alloc_append(&text, ":", "%.4g/%.4g", 100 * settings->zones[i].io_share,
                     100 * settings->zones[i].range_share);
    fields_set_text(params, "zones", text);
    free(text);
}

/* What only a job can set is left out where it has its default. */
static void add_job(json_t *params, const struct workload *workload)
{
    const struct io_job *job = workload->job;
    const struct io_settings *s = &workload->settings;
    const struct io_target *targets = workload->session->targets;
    const struct io_target *second =
        targets + workload_first_target(workload, workload->threads > 1);
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        {"group", job->group},
        {"delay_s", job->delay_s},
        {"start_step_bytes", (double)second->start - (double)targets->start},
        {"pareto_share", s->pareto_share},
        {"align_bytes", (double)s->align_bytes},
        {"skip_bytes", (double)s->skip_bytes},
        {"sequential_share", s->sequential_share},
        {"sync_every", s->sync_every > 1 ? (double)s->sync_every : 0},
        {"read_limit_iops", workload->reads ? s->limits[OP_READ].iops : 0},
        {"read_limit_bytes_per_s", workload->reads ? s->limits[OP_READ].bytes_per_s : 0},
        {"write_limit_iops", workload->writes ? s->limits[OP_WRITE].iops : 0},
        {"write_limit_bytes_per_s", workload->writes ? s->limits[OP_WRITE].bytes_per_s : 0},
        {"think_every", s->think_sleep_us ? (double)s->think_every : 0},
        {"io_bytes", (double)s->io_bytes},
        {"passes", (double)s->passes},
    };
    const struct {
        const char *key;
        bool set;
    } flags[] = {{"ends_stage", job->ends_stage},
                 {"drop_cache", s->drop_cache},
                 {"sync_at_end", s->sync_at_end},
                 {"poisson", s->poisson}};
    fields_set_text(params, "job", job->name);
    fields_set_count(params, "stage", job->stage);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].value > 0)
            fields_set_real(params, numbers[i].key, numbers[i].value);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].set)
            fields_set_bool(params, flags[i].key, true);
    if (s->pattern == IO_ZONED)
        add_zones(params, s);
}

static void add_pattern(json_t *params, const struct workload *workload)
{
    const struct io_settings *settings = &workload->settings;
    const struct trace *trace = &workload->session->trace;
    fields_set_text(params, "pattern", io_pattern_names[settings->pattern]);
    fields_set_text(params, "mode",
                    !workload->writes ? "read" : (workload->reads ? "mix" : "write"));
    if (settings->pattern == IO_REPLAY) {
        fields_set_text(params, "replay", settings->replay_path);
        fields_set_count(params, "replay_ios", trace->count);
        fields_set_count(params, "replay_skipped", trace->skipped);
        fields_set_bool(params, "replay_timing", settings->replay_timed);
        fields_set_bool(params, "replay_loop", settings->replay_loop);
        fields_set_bool(params, "replay_wrap", settings->replay_wrap);
        return;
    }
    fields_set_real(params, "rwmix", settings->write_share);
    struct size_bounds sizes = settings_sizes(settings);
    if (sizes.least == sizes.most) {
        fields_set_count(params, "block_bytes", settings->block_bytes);
    } else {
        add_sizes(params, "read_block_sizes", settings, OP_READ);
        add_sizes(params, "write_block_sizes", settings, OP_WRITE);
    }
    fields_set_count(params, "misalign_bytes", settings->misalign_bytes);
    if (settings->pattern == IO_ZIPF)
        fields_set_real(params, "zipf_exponent", settings->zipf_exponent);
    if (settings->pattern == IO_SEEKDIST || settings->pattern == IO_SEEKINCR)
        fields_set_count(params, "stride_blocks", workload->spans[0].stride);
}

static void add_params(json_t *params, const struct workload *workload)
{
    const struct io_settings *settings = &workload->settings;
    add_targets(params, workload);
    add_pattern(params, workload);
    fields_set_text(params, "engine", io_engine_names[settings->engine]);
    if (workload->fallback_reason)
        fields_set_text(params, "engine_fallback", workload->fallback_reason);
    fields_set_count(params, "depth", settings->depth);
    fields_set_bool(params, "direct", settings->direct);
    fields_set_bool(params, "poll", settings->poll_device);
    fields_set_bool(params, "sqpoll", settings->poll_submissions);
    fields_set_text(params, "sync", io_sync_names[settings->sync]);
    fields_set_real(params, "rate", settings->rate);
    fields_set_count(params, "bogus_comp", settings->think_spins);
    fields_set_count(params, "iosleep_us", settings->think_sleep_us);
    fields_set_count(params, "count", settings->count);
    fields_set_real(params, "timeout_s", settings->seconds);
    fields_set_real(params, "warmup_s", settings->warmup_s);
    fields_set_bool(params, "verify", settings->verify);
    fields_set_bool(params, "continue_on_error", settings->continue_on_error);
}

void workload_describe(const struct workload *workload, const struct probe *probe,
                       const void *config, const struct run_options *options, struct spec *spec)
{
    spec_init(spec, probe, config, options, "io");
    spec->sampling = SAMPLE_SLICED;
    spec->seconds = spec->options.timeout_s = workload->settings.seconds;
    spec->count = workload->settings.count;
    spec->warmup_s = workload->settings.warmup_s;
    add_params(spec->params, workload);
    if (workload->job) {
        spec->threads = workload->threads;
        spec_name_add(spec, "job=%s", workload->job->name);
        add_job(spec->params, workload);
    } else {
        add_name(spec, workload);
    }
    if (workload->curve)
        spec_set_axis(spec, workload->curve->name, workload->curve->parameter,
                      (double)workload->axis_value);
}

void workload_add_plan(struct bench *bench, const struct probe *probe,
                       const struct run_options *options, const struct workload *workload)
{
    struct spec spec;
    workload_describe(workload, probe, NULL, options, &spec);
    char *name = spec_full_name(&spec);
    struct result *result = document_add(bench->document, name, probe->name);
    result->workload_version = probe->version;
    result_name_counters(result, "this is a plan, which was not run");
    json_object_update(result->params, spec.params);
    json_object_update(result->axis, spec.axis);
    fields_set_count(result->params, "threads", workload->threads);
    fields_set_count(result->params, "seed", options->seed);
    fields_set_bool(result->params, "noop", true);
    free(name);
    spec_free(&spec);
}
