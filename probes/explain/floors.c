/* Measures the machine at the sizes of each phase, and says what bounds each kernel. */
#include <math.h>
#include <stdlib.h>

#include "probes/explain/metrics.h"
#include "probes/mem/mem.h"

#define SMALLEST_BYTES (16 * KIB)
/* Latency still rises with size far beyond the caches, as the TLB runs out; bandwidth does not. */
#define LARGEST_CHASE_BYTES GIB
#define STREAM_CACHE_MULTIPLE 8
#define LEAST_DRAM_BYTES (256 * MIB)
#define CHASE_SECONDS 0.3
#define STREAM_SECONDS 0.2

enum trial_kind {
    TRIAL_CHASE,
    TRIAL_READ,
    TRIAL_WRITE
};

/* One measurement, kept for other phases of about the same size. */
struct trial {
    enum trial_kind kind;
    uint64_t bytes;
    double latency_ns, best_ns_per_load, bytes_per_s;
};

struct trials {
    struct bench *bench;
    struct run_options options; /* the kernels' threads, places and pages */
    struct result *result;      /* the one being explained */
    struct trial *done;
    size_t count;
};

static uint64_t nearest_size(uint64_t bytes, uint64_t most)
{
    double power = exp2(round(log2(fmax((double)bytes, SMALLEST_BYTES))));
    return (uint64_t)fmin(power, (double)most);
}

/* Streaming stores are the faster way to fill memory, where the CPU has them. */
static bool writes_past_cache(struct trials *trials, uint64_t bytes)
{
    struct error unsupported;
    struct mem_settings settings = {
        .size_bytes = bytes, .op = STREAM_WRITE, .streaming_stores = true, .check_only = true};
    return bytes > topology_last_cache_bytes(&trials->bench->topology) &&
           mem_bandwidth(trials->bench, &trials->options, &settings, &unsupported) == 0;
}

static int run_trial(struct trials *trials, struct trial *trial, struct error *err)
{
    struct document *document = trials->bench->document;
    struct run_options options = trials->options;
    struct mem_settings settings = {.size_bytes = trial->bytes, .seconds = STREAM_SECONDS};
    mem_plan *plan = mem_bandwidth;
    if (trial->kind == TRIAL_CHASE) {
        plan = mem_mlp;
        settings.seconds = CHASE_SECONDS;
        options = (struct run_options){
            .cpus = options.cpus, .seed = options.seed, .pages = options.pages};
    } else if (trial->kind == TRIAL_WRITE) {
        settings.op = STREAM_WRITE;
        settings.streaming_stores = writes_past_cache(trials, trial->bytes);
    }
    size_t before = document->result_count;
    int status = plan(trials->bench, &options, &settings, err);
    if (document->result_count > before) {
        const struct numbers *metrics = &document->results[document->result_count - 1]->metrics;
        trial->latency_ns = numbers_value(metrics, "latency_ns");
        trial->best_ns_per_load = numbers_value(metrics, "best_ns_per_load");
        trial->bytes_per_s = numbers_value(metrics, "bytes_per_s");
    }
    while (document->result_count > before) {
        struct result *discarded = document_take(document, document->result_count - 1);
        warn_if_disturbed(trials->result, discarded);
        result_free(discarded);
    }
    return status < 0 ? error_prefix(err, "measuring the machine for --explain") : 0;
}

/* A size of 0 asks for nothing, and gets NaN. */
static int measure(struct trials *trials, enum trial_kind kind, uint64_t bytes, struct trial *trial,
                   struct error *err)
{
    uint64_t caches = STREAM_CACHE_MULTIPLE * topology_last_cache_bytes(&trials->bench->topology);
    uint64_t most = kind == TRIAL_CHASE         ? LARGEST_CHASE_BYTES
                    : caches > LEAST_DRAM_BYTES ? caches
                                                : LEAST_DRAM_BYTES;
    unsigned threads = kind == TRIAL_CHASE ? 1 : placement_thread_count(&trials->options, 1);
    if (threads > 1 && caches > 0)
        most *= trials->bench->topology.caches[trials->bench->topology.cache_count - 1].instances;
    *trial = (struct trial){kind, nearest_size(bytes / threads, most / threads) * threads, NAN, NAN,
                            NAN};
    if (bytes == 0 || interrupted())
        return 0;
    for (size_t i = 0; i < trials->count; i++) {
        if (trials->done[i].kind == kind && trials->done[i].bytes == trial->bytes) {
            *trial = trials->done[i];
            return 0;
        }
    }
    if (run_trial(trials, trial, err) < 0)
        return -1;
    APPEND(trials->done, trials->count, *trial);
    return 0;
}

static int measure_capability(struct trials *trials, struct memory_demand demand,
                              struct capability *can, struct error *err)
{
    struct trial chase, read, write;
    uint64_t table_bytes = demand.random_accesses ? demand.table_bytes : 0;
    if (measure(trials, TRIAL_CHASE, table_bytes, &chase, err) < 0 ||
        measure(trials, TRIAL_READ, demand.read_bytes, &read, err) < 0 ||
        measure(trials, TRIAL_WRITE, demand.written_bytes, &write, err) < 0)
        return -1;
    size_t threads = placement_thread_count(&trials->options, 1);
    size_t cpus = trials->bench->topology.allowed_cpus;
    *can = (struct capability){chase.latency_ns, chase.best_ns_per_load, read.bytes_per_s,
                               write.bytes_per_s, (unsigned)(threads < cpus ? threads : cpus)};
    return 0;
}

/* The kernel's verdict is that of its longest phase. */
static int explain_result(struct trials *trials, struct result *result, struct error *err)
{
    double whole = numbers_value(&result->metrics, metric_kernel_time.name), longest = 0;
    const char *kernel = fields_text(result->params, "kernel", result->name);
    trials->result = result;
    if (whole < SHORTEST_COMPARABLE_S) {
        fields_set_textf(result->extra, "explanation",
                         "%s ran too briefly to explain; give it more rows.", kernel);
        return 0;
    }
    /* Every verdict rests on the run in cache. */
    const struct number *stalled = numbers_find(&result->metrics, "memory_stall_share");
    if (stalled && !number_available(stalled)) {
        fields_set_textf(result->extra, "explanation", "%s cannot be explained: %s.", kernel,
                         stalled->reason);
        return 0;
    }
    for (size_t i = 0; i < result->phases.count; i++) {
        struct part *phase = result->phases.items[i];
        struct memory_demand demand;
        struct capability can;
        if (!demand_of_phase(phase, &demand))
            continue;
        if (measure_capability(trials, demand, &can, err) < 0)
            return -1;
        if (interrupted()) {
            json_object_del(result->extra, "explanation");
            return 0;
        }
        char *reason = judge_phase(phase, demand, can);
        double time = numbers_value(&phase->metrics, metric_kernel_time.name);
        if (time > longest) {
            longest = time;
            fields_set_textf(result->extra, "explanation",
                             "%s is bound by %s: its %s phase, %.0f%% of its time, %s.", kernel,
                             fields_text(phase->facts, "bound", ""), phase->name,
                             100 * fmin(time / whole, 1), reason);
        }
        free(reason);
    }
    return 0;
}

int explain_floors(struct bench *bench, const struct spec *specs, size_t count, struct error *err)
{
    if (count == 0 || bench->counter_policy == COUNTERS_SIMULATED)
        return 0;
    struct trials trials = {.bench = bench, .options = specs[0].options};
    trials.options.threads = spec_thread_count(&specs[0]);
    trials.options.repeat = 0;
    trials.options.timeout_s = 0;
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++)
        if (specs[i].result && !specs[i].result->partial)
            status = explain_result(&trials, specs[i].result, err);
    free(trials.done);
    return status;
}
