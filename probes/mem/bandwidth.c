/* The plans of bandwidth: at one size, along sizes, and along threads. */
#include "probes/mem/plan.h"

#include <stdlib.h>

#include "harness/usable.h"

#define FIRST_THREAD_BYTES (8 * KIB)

int bandwidth_find_loop(const struct mem_settings *settings, enum stream_op op, stream_loop **loop,
                        struct error *err)
{
    const struct stream_kernels *kernels = stream_kernels_for(settings->isa);
    if (!kernels)
        return error_set(err, ERR_INPUT, "this CPU has no %s; its widest vectors are %s",
                         stream_isa_names[settings->isa],
                         stream_isa_names[stream_kernels_for(ISA_WIDEST)->isa]);
    *loop = settings->streaming_stores ? kernels->streaming[op] : kernels->cached[op];
    if (!*loop && op == STREAM_READ)
        return error_set(err, ERR_INPUT,
                         "--nt is a kind of store, and a read stores nothing; add --op write, copy "
                         "or triad");
    if (!*loop)
        return error_set(err, ERR_INPUT, "the %s loops have no streaming stores; drop --nt",
                         stream_isa_names[kernels->isa]);
    return 0;
}

int bandwidth_check_size(const struct plan *plan, uint64_t thread_bytes, struct error *err)
{
    uint64_t least = (uint64_t)STREAM_BLOCK_BYTES * stream_array_count(plan->settings->op);
    if (thread_bytes < least)
        return error_set(err, ERR_INPUT, "%s needs at least %s for each thread; raise --size",
                         stream_op_names[plan->settings->op], format_size((double)least).s);
    return 0;
}

void bandwidth_describe(const struct plan *plan, struct spec *spec)
{
    const struct mem_settings *settings = plan->settings;
    if (settings->op != STREAM_READ)
        spec_name_add(spec, "op=%s", stream_op_names[settings->op]);
    if (settings->streaming_stores)
        spec_name_add(spec, "nt");
    if (settings->isa != ISA_WIDEST)
        spec_name_add(spec, "isa=%s", stream_isa_names[settings->isa]);
    plan_name_memory(plan, spec);
    fields_set_text(spec->params, "op", stream_op_names[settings->op]);
    fields_set_bool(spec->params, "nt", settings->streaming_stores);
    fields_set_text(spec->params, "isa", stream_isa_names[stream_kernels_for(settings->isa)->isa]);
}

/* Threads split a working set between them. If all read all of it, the first to reach a line would
 * fetch it for the rest, and cache would pass for main memory. */
static uint64_t thread_share(const struct plan *plan, uint64_t size_bytes)
{
    return plan->settings->local ? size_bytes : size_bytes / plan->threads;
}

/* For plan->threads. Leaves the arena to the caller unless it fails or only checks. */
static int set_up(struct plan *plan, struct stream_config *config, struct error *err)
{
    config->op = plan->settings->op;
    config->thread_bytes = thread_share(plan, plan->size_bytes);
    struct region_request request = plan_request(plan, config->thread_bytes + STREAM_SLACK_BYTES);
    if (bandwidth_find_loop(plan->settings, config->op, &config->loop, err) < 0 ||
        bandwidth_check_size(plan, config->thread_bytes, err) < 0 ||
        plan_admit(plan, request, plan->threads, err) < 0)
        return -1;
    if (!plan->settings->check_only)
        arena_init(config->arena, plan->threads, request);
    return 0;
}

static struct spec *add_spec(struct plan *plan, const struct stream_config *config,
                             uint64_t size_bytes, double seconds, const char *name)
{
    struct spec *spec = plan_add(plan, &stream_probe, config, sizeof *config, seconds, name);
    plan_set_size(plan, spec, size_bytes, config->thread_bytes, plan->threads);
    return spec;
}

static int run_single(struct plan *plan, struct error *err)
{
    struct arena arena;
    struct stream_config config = {&arena, .reports_totals = true};
    plan_choose_size(plan, plan->threads, 1, plan->settings->local);
    if (set_up(plan, &config, err) < 0)
        return -1;
    if (plan->settings->check_only)
        return 0;
    struct spec *spec = add_spec(plan, &config, plan->size_bytes, plan->seconds, "mem/seq");
    plan_name_size(plan, spec);
    bandwidth_describe(plan, spec);
    int status = plan_run(plan, NULL, err);
    arena_free(&arena);
    return status;
}

/* Each operation, and each kind of store, is a curve of its own. */
static void set_axis(const struct plan *plan, struct spec *spec, const char *sweep,
                     const char *parameter, double value)
{
    char *name = alloc_printf("%s/%s%s", sweep, stream_op_names[plan->settings->op],
                              plan->settings->streaming_stores ? "/nt" : "");
    spec_set_axis(spec, name, parameter, value);
    free(name);
}

static int run_by_size(struct plan *plan, struct error *err)
{
    struct arena arena;
    struct stream_config config = {&arena};
    plan_choose_size(plan, plan->threads, 1, plan->settings->local);
    if (set_up(plan, &config, err) < 0)
        return -1;
    if (plan->settings->check_only)
        return 0;
    uint64_t sizes[64], first = FIRST_THREAD_BYTES * (plan->settings->local ? 1 : plan->threads);
    size_t count = 0;
    for (uint64_t bytes = first; bytes < plan->size_bytes; bytes *= 2)
        sizes[count++] = bytes;
    sizes[count++] = plan->size_bytes;
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        config.thread_bytes = thread_share(plan, sizes[i]);
        struct spec *spec =
            add_spec(plan, &config, sizes[i], plan->seconds / (double)count, "mem/seq/sizes");
        spec_name_add(spec, "size=%s", format_size_option(sizes[i]).s);
        bandwidth_describe(plan, spec);
        set_axis(plan, spec, "mem/seq/sizes", "size_bytes", (double)sizes[i]);
        status = plan_run(plan, NULL, err);
    }
    arena_free(&arena);
    return status;
}

static int run_thread_count(struct plan *plan, unsigned most, double seconds, struct error *err)
{
    struct arena arena;
    struct stream_config config = {&arena};
    if (set_up(plan, &config, err) < 0)
        return -1;
    if (plan->settings->check_only)
        return 0;
    if (config.op == STREAM_READ && (plan->threads == 1 || plan->threads == most))
        config.arena =
            plan_kept_arrays(plan, plan->threads == 1 ? KEPT_ONE_READER : KEPT_ALL_READERS, &arena);
    struct spec *spec = add_spec(plan, &config, plan->size_bytes, seconds, "mem/seq/scaling");
    spec->threads = plan->threads;
    plan_name_size(plan, spec);
    bandwidth_describe(plan, spec);
    spec_name_add(spec, "threads=%u", plan->threads);
    set_axis(plan, spec, "mem/seq/scaling", "threads", plan->threads);
    int status = plan_run(plan, NULL, err);
    arena_free(&arena);
    return status;
}

static int run_by_threads(struct plan *plan, struct error *err)
{
    unsigned most, count = 0;
    if (usable_sweep_limit(plan->topology, &plan->options, &most, err) < 0)
        return -1;
    plan->options.threads = 0;
    for (unsigned threads = 1; threads; threads = usable_sweep_next(threads, most))
        count++;
    if (plan->bench->round && count > 2)
        count = 2;
    for (unsigned threads = 1; threads && !interrupted();
         threads = usable_sweep_next(threads, most)) {
        if (bench_repeats(plan->bench) && threads > 1 && threads < most)
            continue;
        plan->threads = threads;
        plan_choose_size(plan, threads, 1, plan->settings->local);
        if (run_thread_count(plan, most, plan->seconds / count, err) < 0)
            return -1;
    }
    return 0;
}

int mem_bandwidth(struct bench *bench, const struct run_options *options,
                  const struct mem_settings *settings, struct error *err)
{
    return plan_execute((struct plan_kind){"seq", 1, run_single}, bench, options, settings, err);
}

int mem_bandwidth_by_size(struct bench *bench, const struct run_options *options,
                          const struct mem_settings *settings, struct error *err)
{
    return plan_execute((struct plan_kind){"seq", 2, run_by_size}, bench, options, settings, err);
}

int mem_bandwidth_by_threads(struct bench *bench, const struct run_options *options,
                             const struct mem_settings *settings, struct error *err)
{
    return plan_execute((struct plan_kind){"seq", 2, run_by_threads}, bench, options, settings,
                        err);
}
