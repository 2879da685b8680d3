/* The plans of mb lock: modes side by side, at one number of threads or along several. */
#include "probes/lock/lock.h"

#include <math.h>
#include <stdlib.h>

#include "harness/usable.h"
#include "probes/lock/contend.h"

#define DEFAULT_WRITE_SHARE 0.1
#define SECONDS_A_RESULT 0.25
#define LEAST_SECONDS 1.0
#define COUNTED_SAMPLES 7

struct lock_run {
    struct bench *bench;
    struct run_options options;
    const struct lock_settings *settings;
    unsigned modes;
    double seconds; /* of one result; 0 when a count alone ends it */
};

static struct lock_run lock_run_of(struct bench *bench, const struct run_options *options,
                                   const struct lock_settings *settings, unsigned thread_counts)
{
    struct lock_run run = {bench, *options, settings, settings->modes};
    if (!run.modes)
        run.modes = (1U << LOCK_MODE_COUNT) - 1;
    unsigned results = (unsigned)__builtin_popcount(run.modes) * thread_counts;
    double seconds = options->timeout_s;
    if (seconds == 0 && !settings->count)
        seconds = fmax(SECONDS_A_RESULT * results, LEAST_SECONDS);
    run.seconds = seconds / results;
    run.options.timeout_s = 0;
    return run;
}

static void describe(struct spec *spec, const struct lock_settings *settings,
                     const struct contend_config *config)
{
    const struct {
        const char *param, *option;
        uint64_t value;
    } counts[] = {{"count", "count", settings->count},
                  {"critical", "critical", settings->critical},
                  {"non_critical", "non-critical", settings->noncritical}};
    spec_name_add(spec, "%s", lock_mode_names[config->mode]);
    fields_set_text(spec->params, "mode", lock_mode_names[config->mode]);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        fields_set_count(spec->params, counts[i].param, counts[i].value);
        if (counts[i].value)
            spec_name_add(spec, "%s=%s", counts[i].option, format_count_option(counts[i].value).s);
    }
    if (settings->ops_per_round > 1)
        fields_set_count(spec->params, "ops_per_count", settings->ops_per_round);
    if (config->mode != LOCK_RWLOCK)
        return;
    fields_set_real(spec->params, "rwmix", config->write_share);
    if (config->write_share != DEFAULT_WRITE_SHARE)
        spec_name_add(spec, "rwmix=%g", config->write_share);
}

/* `swept_threads` is 0 outside a sweep. */
static void make_spec(const struct lock_run *run, enum lock_mode mode, unsigned swept_threads,
                      struct spec *spec, struct contend_config *config)
{
    const struct lock_settings *settings = run->settings;
    *config = (struct contend_config){mode, settings->critical, settings->noncritical,
                                      settings->has_write_share ? settings->write_share
                                                                : DEFAULT_WRITE_SHARE};
    spec_init(spec, &contend_probe, config, &run->options, "lock");
    describe(spec, settings, config);
    spec->seconds = run->seconds;
    spec->warmup_s = fmin(run->seconds / 10, 0.1);
    if (settings->count) {
        spec->sampling = SAMPLE_PASS;
        spec->count = settings->count * (settings->ops_per_round ? settings->ops_per_round : 1);
        spec->samples = run->seconds > 0 ? 1 : COUNTED_SAMPLES;
        spec->warmup_s = 0;
    }
    if (swept_threads) {
        char *sweep = alloc_printf("lock/%s", lock_mode_names[mode]);
        spec->threads = swept_threads;
        spec_name_add(spec, "threads=%u", swept_threads);
        spec_set_axis(spec, sweep, "threads", swept_threads);
        free(sweep);
    }
}

static int run_modes(const struct lock_run *run, unsigned swept_threads, struct error *err)
{
    struct spec specs[LOCK_MODE_COUNT];
    struct contend_config configs[LOCK_MODE_COUNT];
    size_t count = 0;
    if (run->options.pages != PAGES_AUTO)
        return error_set(err, ERR_INPUT, "a lock is one cache line, so --pages has no effect");
    if (run->settings->check_only) {
        struct placement placement = {0};
        unsigned threads = swept_threads ? swept_threads : placement_thread_count(&run->options, 1);
        int status = placement_plan(&run->bench->topology, &run->options, threads, &placement, err);
        placement_free(&placement);
        return status;
    }
    for (enum lock_mode mode = 0; mode < LOCK_MODE_COUNT; mode++)
        if (run->modes & (1U << mode)) {
            make_spec(run, mode, swept_threads, &specs[count], &configs[count]);
            count++;
        }
    int status = runner_run(run->bench, specs, count, err);
    for (size_t i = 0; i < count; i++)
        spec_free(&specs[i]);
    return status;
}

int lock_compare(struct bench *bench, const struct run_options *options,
                 const struct lock_settings *settings, struct error *err)
{
    struct lock_run run = lock_run_of(bench, options, settings, 1);
    return run_modes(&run, 0, err);
}

static int run_along_threads(struct bench *bench, const struct run_options *options,
                             const struct lock_settings *settings,
                             unsigned (*next)(unsigned threads, unsigned most), struct error *err)
{
    unsigned most, thread_counts = 1;
    if (usable_sweep_limit(&bench->topology, options, &most, err) < 0)
        return -1;
    for (unsigned threads = next(1, most); threads; threads = next(threads, most))
        thread_counts++;
    struct lock_run run = lock_run_of(bench, options, settings, thread_counts);
    run.options.threads = 0;
    for (unsigned threads = 1; threads && !interrupted(); threads = next(threads, most))
        if (run_modes(&run, threads, err) < 0)
            return -1;
    return 0;
}

int lock_sweep(struct bench *bench, const struct run_options *options,
               const struct lock_settings *settings, struct error *err)
{
    return run_along_threads(bench, options, settings, usable_sweep_next, err);
}

static unsigned straight_to_most(unsigned threads, unsigned most)
{
    return threads < most ? most : 0;
}

int lock_extremes(struct bench *bench, const struct run_options *options,
                  const struct lock_settings *settings, struct error *err)
{
    return run_along_threads(bench, options, settings, straight_to_most, err);
}
