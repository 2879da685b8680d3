/* The name and the params of a workload's result. */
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

static void add_targets(json_t *params, const struct io_session *session)
{
    json_t *paths = json_array(), *kinds = json_array();
    uint64_t bytes = 0;
    for (size_t i = 0; i < session->target_count; i++) {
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
    fields_set_count(params, "start_bytes", session->settings->start_bytes);
    if (session->settings->end_bytes || session->settings->size_bytes)
        fields_set_count(params, "end_bytes", session->targets[0].end);
    fields_set_bool(params, "prefill", session->settings->prefill);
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
    fields_set_count(params, "block_bytes", settings->block_bytes);
    fields_set_count(params, "misalign_bytes", settings->misalign_bytes);
    if (settings->pattern == IO_ZIPF)
        fields_set_real(params, "zipf_exponent", settings->zipf_exponent);
    if (settings->pattern == IO_SEEKDIST || settings->pattern == IO_SEEKINCR)
        fields_set_count(params, "stride_blocks", workload->spans[0].stride);
}

static void add_params(json_t *params, const struct workload *workload)
{
    const struct io_settings *settings = &workload->settings;
    add_targets(params, workload->session);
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
    add_name(spec, workload);
    add_params(spec->params, workload);
    if (workload->curve)
        spec_set_axis(spec, workload->curve->name, workload->curve->parameter,
                      (double)workload->axis_value);
}
