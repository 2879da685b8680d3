/* From a device's passes to its figures: the link's speeds, the bytes that crossed it, and each
 * phase by the device's own clock. */
#include "probes/explain/explain.h"
#include "probes/join/device.h"

static const struct metric to_device_rate = {"host_to_device_bytes_per_s", "bytes/s",
                                             BETTER_HIGHER};
static const struct metric to_host_rate = {"device_to_host_bytes_per_s", "bytes/s", BETTER_HIGHER};
static const struct metric launch_latency = {"launch_latency_ns", "ns", BETTER_LOWER};
static const struct metric probe_share = {"probe_copy_share", "percent", BETTER_HIGHER,
                                          .source = SOURCE_DERIVED};
static const struct metric bytes_to_device = {"bytes_to_device", "bytes", BETTER_LOWER};
static const struct metric bytes_to_host = {"bytes_to_host", "bytes", BETTER_LOWER};
static const struct metric device_memory = {"device_memory_bytes", "bytes", BETTER_LOWER};
static const struct metric device_time = {"device_time_s", "s", BETTER_LOWER};
static const struct metric busy_times[LINK_COMMANDS] = {
    [LINK_TO_DEVICE] = {"copy_to_device_s", "s", BETTER_LOWER},
    [LINK_KERNEL] = {"device_kernel_s", "s", BETTER_LOWER},
    [LINK_TO_HOST] = {"copy_to_host_s", "s", BETTER_LOWER},
};

static void sample_bytes(struct numbers *metrics, const uint64_t bytes[LINK_COMMANDS])
{
    numbers_sample(metrics, &bytes_to_device, (double)bytes[LINK_TO_DEVICE]);
    numbers_sample(metrics, &bytes_to_host, (double)bytes[LINK_TO_HOST]);
}

void device_report(const struct sample *sample, struct numbers *metrics)
{
    const struct device_state *state = sample->job->state;
    const struct parts *phases = &sample->job->result->phases;
    join_report(sample, metrics);
    uint64_t bytes[LINK_COMMANDS] = {0};
    for (size_t p = 0; p < phases->count; p++) {
        const struct link_usage *usage = &state->usage[p];
        struct numbers *of_phase = &phases->items[p]->metrics;
        if (sample->job->spec->probe->phases[p].setup)
            continue;
        numbers_sample(of_phase, &device_time,
                       (double)(usage->end_ns - usage->start_ns) / NS_PER_S);
        for (unsigned command = 0; command < LINK_COMMANDS; command++) {
            numbers_sample(of_phase, &busy_times[command],
                           (double)usage->busy_ns[command] / NS_PER_S);
            bytes[command] += usage->bytes[command];
        }
        sample_bytes(of_phase, usage->bytes);
    }
    sample_bytes(metrics, bytes);
    numbers_sample(metrics, &to_device_rate, state->speeds.to_device_bytes_per_s);
    numbers_sample(metrics, &to_host_rate, state->speeds.to_host_bytes_per_s);
    numbers_sample(metrics, &launch_latency, state->speeds.launch_ns);
    /* By the host's clock, so that it holds every gap between the copies and the sums' return. */
    size_t probe = phases->count - 1;
    double rate =
        (double)state->usage[probe].bytes[LINK_TO_DEVICE] / sample->phase_ns[probe] * NS_PER_S;
    numbers_sample(metrics, &probe_share, 100 * rate / state->speeds.to_device_bytes_per_s);
}

int device_finish(const struct job *job, struct result *result, struct error *err)
{
    const struct join_config *config = job->config;
    const struct opencl_device *device = config->device;
    explain_peak_bytes(result, device_host_bytes(config));
    numbers_set(&result->metrics, &device_memory, (double)device_memory_bytes(config));
    if (device->is_cpu)
        result_warn(
            result, "cpu_device",
            "the device %s is this machine's CPU, so its copies stay in main memory, and "
            "none of its figures says anything about a GPU. Its driver chooses the threads (%u "
            "here), whatever --threads and --cpus say",
            device->name, device->compute_units);
    if (config->files)
        join_finish_stream(job, result);
    else if (!device->shares_host_memory && !device_locks_tables(config))
        result_warn(result, "pageable_memory",
                    "the tables are too large to be page-locked for %s, so its driver copies them "
                    "more slowly than the link allows; --stream has no such limit",
                    device->name);
    return 0;
}
