/* Names, units and formulas of the monitor's figures. */
#include "monitor/figures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "result/fields.h"
#include "result/json.h"

/* With fewer ticks than this, one tick more or less moves a CPU's share by over ten points. */
#define SHORTEST_CPU_SPAN_S (10.0 / TICKS_PER_S)
/* The kernel shows the sum of latencies in whole milliseconds, so one quick request may seem to
 * take 1 ms. From this sum on, a mean is within a quarter of the truth. */
#define LEAST_TIMED_MS 5

#define FIGURE(figure_name, figure_unit)                                                           \
    .name = (figure_name), .unit = (figure_unit), .aggregate = AGGREGATE_POOLED,                   \
    .source = SOURCE_DERIVED

static void compute_cpu(struct figure_scope scope, double values[FIGURE_LIMIT])
{
    struct cpu_shares shares =
        rates_cpu(scope.device ? usage_device(scope.usage, SUBSYSTEM_CPU, scope.device)
                               : usage_device(scope.usage, SUBSYSTEM_ALL_CPUS, ONLY_ROW));
    const double *of = shares.of;
    double user = of[TICKS_USER] + of[TICKS_NICE] + of[TICKS_GUEST] + of[TICKS_GUEST_NICE];
    double irq = of[TICKS_IRQ] + of[TICKS_SOFTIRQ], busy = user + of[TICKS_SYSTEM] + irq;
    const double figures[FIGURE_LIMIT] = {
        busy, user, of[TICKS_SYSTEM], irq, of[TICKS_STEAL], of[TICKS_IOWAIT], of[TICKS_IDLE]};
    memcpy(values, figures, sizeof figures);
}

const struct figure_set figures_cpu = {
    "cpu",
    SUBSYSTEM_CPU,
    {{FIGURE("busy", "percent")},
     {FIGURE("user", "percent")},
     {FIGURE("system", "percent")},
     {FIGURE("irq", "percent")},
     {FIGURE("steal", "percent")},
     {FIGURE("iowait", "percent")},
     {FIGURE("idle", "percent")}},
    compute_cpu,
};

static double latency_ns(const struct disk_direction *direction)
{
    return direction->waited_ms >= LEAST_TIMED_MS ? direction->latency_ms * 1e6 : NAN;
}

static void compute_disk(struct figure_scope scope, double values[FIGURE_LIMIT])
{
    struct disk_rates rates =
        scope.device ? rates_disk(usage_device(scope.usage, SUBSYSTEM_DISK, scope.device))
                     : rates_disk_total(scope.usage, scope.filter);
    const struct disk_direction *reads = &rates.of[DIRECTION_READ];
    const struct disk_direction *writes = &rates.of[DIRECTION_WRITE];
    const double figures[FIGURE_LIMIT] = {
        reads->iops,       writes->iops,       reads->bytes_per_s, writes->bytes_per_s,
        latency_ns(reads), latency_ns(writes), rates.queue_depth};
    memcpy(values, figures, sizeof figures);
}

const struct figure_set figures_disk = {
    "disk",
    SUBSYSTEM_DISK,
    {{FIGURE("read_iops", "1/s")},
     {FIGURE("write_iops", "1/s")},
     {FIGURE("read_bytes_per_s", "bytes/s")},
     {FIGURE("write_bytes_per_s", "bytes/s")},
     {FIGURE("read_latency_ns", "ns")},
     {FIGURE("write_latency_ns", "ns")},
     {FIGURE("queue_depth", "count")}},
    compute_disk,
};

static void compute_net(struct figure_scope scope, double values[FIGURE_LIMIT])
{
    static const int fields[] = {NET_RX_BYTES, NET_TX_BYTES};
    for (int i = 0; i < 2; i++)
        values[i] =
            scope.device
                ? device_rate(usage_device(scope.usage, SUBSYSTEM_NET, scope.device), fields[i])
                : rates_net_total(scope.usage, fields[i], TRAFFIC_EXTERNAL);
    values[2] = scope.device ? NAN : rates_net_total(scope.usage, NET_RX_BYTES, TRAFFIC_LOOPBACK);
}

const struct figure_set figures_net = {
    "net",
    SUBSYSTEM_NET,
    {{FIGURE("receive_bytes_per_s", "bytes/s")},
     {FIGURE("send_bytes_per_s", "bytes/s")},
     {FIGURE("loopback_bytes_per_s", "bytes/s")}},
    compute_net,
};

static void compute_memory(struct figure_scope scope, double values[FIGURE_LIMIT])
{
    struct memory_levels levels = rates_memory(scope.usage);
    const double figures[FIGURE_LIMIT] = {levels.used, levels.cached, levels.dirty, levels.total,
                                          levels.available};
    memcpy(values, figures, sizeof figures);
}

const struct figure_set figures_memory = {
    "memory",
    SUBSYSTEM_MEMORY,
    {{FIGURE("used_bytes", "bytes")},
     {FIGURE("cached_bytes", "bytes")},
     {FIGURE("dirty_bytes", "bytes")},
     {FIGURE("total_bytes", "bytes")},
     {FIGURE("available_bytes", "bytes")}},
    compute_memory,
};

static void compute_pressure(struct figure_scope scope, double values[FIGURE_LIMIT])
{
    for (int i = 0; figures_pressure.metrics[i].name; i++)
        values[i] = rates_pressure(scope.usage, figures_pressure.metrics[i].name, PRESSURE_SOME_US);
}

const struct figure_set figures_pressure = {
    "pressure",
    SUBSYSTEM_PRESSURE,
    {{FIGURE("cpu", "percent")}, {FIGURE("io", "percent")}, {FIGURE("memory", "percent")}},
    compute_pressure,
};

static void compute_scheduler(struct figure_scope scope, double values[FIGURE_LIMIT])
{
    const struct device *scheduler = usage_device(scope.usage, SUBSYSTEM_SCHEDULER, ONLY_ROW);
    values[0] = device_rate(scheduler, SCHEDULER_INTERRUPTS);
    values[1] = device_rate(scheduler, SCHEDULER_SWITCHES);
}

const struct figure_set figures_scheduler = {
    "scheduler",
    SUBSYSTEM_SCHEDULER,
    {{FIGURE("interrupts_per_s", "1/s")}, {FIGURE("context_switches_per_s", "1/s")}},
    compute_scheduler,
};

const struct figure_set *const figure_sets[] = {
    &figures_cpu,      &figures_disk,      &figures_net, &figures_memory,
    &figures_pressure, &figures_scheduler, NULL};

bool figures_device_active(enum subsystem subsystem, const struct device *device)
{
    if (subsystem == SUBSYSTEM_DISK)
        return device_rate(device, DISK_READS) + device_rate(device, DISK_WRITES) > 0;
    return device_rate(device, NET_RX_BYTES) + device_rate(device, NET_TX_BYTES) > 0;
}

static json_t *summary_of(const struct figure_set *set, const struct usage *usage,
                          const char *device)
{
    double values[FIGURE_LIMIT];
    set->compute((struct figure_scope){usage, &(struct disk_filter){0}, device}, values);
    json_t *json = json_object();
    struct numbers numbers = {0};
    for (int i = 0; set->metrics[i].name; i++) {
        const struct metric *metric = &set->metrics[i];
        const struct number *number;
        if (set == &figures_cpu && usage->seconds < SHORTEST_CPU_SPAN_S)
            number = numbers_unavailable(&numbers, metric,
                                         "the kernel's 10 ms ticks need a run of 0.1 s or more");
        else if (isfinite(values[i]))
            number = numbers_set(&numbers, metric, values[i]);
        else if (strcmp(metric->unit, "ns") == 0)
            number = numbers_unavailable(&numbers, metric,
                                         "too few such requests for the kernel to time");
        else
            number = numbers_unavailable(&numbers, metric, "its counter is missing or was reset");
        json_object_set_new(json, metric->name, number_to_json(number));
    }
    numbers_free(&numbers);
    return json;
}

json_t *figures_summary(const struct usage *usage)
{
    json_t *summary = json_object(), *each_disk = json_object();
    fields_set_real(summary, "duration_s", usage->seconds);
    fields_set_count(summary, "cpus", usage->of[SUBSYSTEM_CPU].count);
    for (const struct figure_set *const *set = figure_sets; *set; set++)
        if (usage->of[(*set)->subsystem].count > 0)
            json_object_set_new(summary, (*set)->name, summary_of(*set, usage, NULL));

    const struct devices *disks = &usage->of[SUBSYSTEM_DISK];
    for (size_t i = 0; i < disks->count; i++) {
        if (!figures_device_active(SUBSYSTEM_DISK, disks->items[i]))
            continue;
        char *name = text_valid_utf8(disks->items[i]->name);
        json_object_set_new(each_disk, name,
                            summary_of(&figures_disk, usage, disks->items[i]->name));
        free(name);
    }
    json_object_set_new(summary, "disks", each_disk);
    return summary;
}
