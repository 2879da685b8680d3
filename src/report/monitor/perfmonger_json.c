/* A span of usage in PerfMonger's JSON shapes. */
#include "report/monitor/perfmonger.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "report/monitor/json_stream.h"

struct printer {
    struct json_stream json;
    const struct usage *usage;
    const struct perfmonger_style *style;
};

struct disk_filter perfmonger_disk_filter(const struct perfmonger_style *style)
{
    return (struct disk_filter){.only = style->disk_only, .count_layers = style->exact};
}

static void put_figure(struct printer *p, const char *key, double value, int decimals)
{
    json_stream_number(&p->json, key, p->style->exact && isnan(value) ? 0 : value, decimals);
}

static void put_shares(struct printer *p, const char *key, const struct device *cpu, double scale)
{
    static const char *const keys[TICKS_FIELDS] = {"usr",    "nice",     "sys",     "idle",
                                                   "iowait", "hardirq",  "softirq", "steal",
                                                   "guest",  "guestnice"};
    struct cpu_shares shares = rates_cpu(cpu);
    json_stream_open(&p->json, key, '{');
    for (int i = 0; i < TICKS_FIELDS; i++)
        put_figure(p, keys[i], shares.of[i] * scale, 2);
    json_stream_close(&p->json, '}');
}

/* Only when a CPU is offline does a place in a list not give its number. */
static void put_cpu_ids(struct printer *p, const struct devices *cpus)
{
    if (p->style->exact || strtoul(cpus->items[cpus->count - 1]->name, NULL, 10) == cpus->count - 1)
        return;
    json_stream_open(&p->json, "core_ids", '[');
    for (size_t i = 0; i < cpus->count; i++)
        put_figure(p, NULL, (double)strtoul(cpus->items[i]->name, NULL, 10), 0);
    json_stream_close(&p->json, ']');
}

static void put_cpu(struct printer *p, const struct devices *cpus)
{
    json_stream_open(&p->json, "cpu", '{');
    put_figure(p, "num_core", (double)cpus->count, 0);
    put_shares(p, "all", usage_device(p->usage, SUBSYSTEM_ALL_CPUS, ONLY_ROW),
               rates_cpus_online(p->usage));
    json_stream_open(&p->json, "cores", '[');
    for (size_t i = 0; i < cpus->count; i++)
        put_shares(p, NULL, cpus->items[i], 1);
    json_stream_close(&p->json, ']');
    put_cpu_ids(p, cpus);
    json_stream_close(&p->json, '}');
}

static void put_interrupts(struct printer *p, const struct devices *cpus)
{
    json_stream_open(&p->json, "intr", '{');
    for (int field = INTERRUPTS_DEVICE; field <= INTERRUPTS_SYSTEM; field++) {
        json_stream_open(&p->json, field == INTERRUPTS_DEVICE ? "core_dev_intr" : "core_sys_intr",
                         '[');
        for (size_t i = 0; i < cpus->count; i++)
            put_figure(p, NULL, device_rate(cpus->items[i], field), 2);
        json_stream_close(&p->json, ']');
    }
    put_cpu_ids(p, cpus);
    json_stream_close(&p->json, '}');
}

/* A mean over no requests is 0 in this format. */
static double mean_or_zero(const struct disk_direction *direction, double mean)
{
    return direction->iops == 0 ? 0 : mean;
}

/* `disk` is NULL for the total, here and in put_interface. */
static void put_disk(struct printer *p, const struct device *disk)
{
    struct disk_filter filter = perfmonger_disk_filter(p->style);
    struct disk_rates rates = disk ? rates_disk(disk) : rates_disk_total(p->usage, &filter);
    const struct disk_direction *r = &rates.of[DIRECTION_READ], *w = &rates.of[DIRECTION_WRITE];
    put_figure(p, "riops", r->iops, 2);
    put_figure(p, "wiops", w->iops, 2);
    put_figure(p, "rkbyteps", r->bytes_per_s / 1024, 2);
    put_figure(p, "wkbyteps", w->bytes_per_s / 1024, 2);
    put_figure(p, "rlatency", mean_or_zero(r, r->latency_ms), 3);
    put_figure(p, "wlatency", mean_or_zero(w, w->latency_ms), 3);
    put_figure(p, "rsize", mean_or_zero(r, r->request_bytes / DISK_SECTOR_BYTES), 2);
    put_figure(p, "wsize", mean_or_zero(w, w->request_bytes / DISK_SECTOR_BYTES), 2);
    put_figure(p, "qlen", rates.queue_depth, 2);
}

static void put_interface(struct printer *p, const struct device *interface)
{
    static const char *const keys[NET_COUNTERS] = {"rxkbyteps", "rxpktps", "rxerrps", "rxdropps",
                                                   "txkbyteps", "txpktps", "txerrps", "txdropps"};
    enum net_traffic traffic = p->style->exact ? TRAFFIC_EVERY_INTERFACE : TRAFFIC_EXTERNAL;
    for (int i = 0; i < NET_COUNTERS; i++) {
        double rate = interface ? device_rate(interface, i) : rates_net_total(p->usage, i, traffic);
        put_figure(p, keys[i], i == NET_RX_BYTES || i == NET_TX_BYTES ? rate / 1024 : rate, 2);
    }
}

/* An interface may be called anything. A colon, which no name has, keeps it from hiding a key. */
static const char *key_of(const struct device *device)
{
    if (strcmp(device->name, "total") == 0)
        return "total:";
    return strcmp(device->name, "devices") == 0 ? "devices:" : device->name;
}

static void put_devices(struct printer *p, enum subsystem subsystem,
                        void (*put_one)(struct printer *, const struct device *))
{
    const struct devices *devices = &p->usage->of[subsystem];
    struct disk_filter filter = perfmonger_disk_filter(p->style);
    const struct device **shown = alloc_zeroed(devices->count + 1, sizeof(struct device *));
    size_t count = 0;
    for (size_t i = 0; i < devices->count; i++)
        if (devices->items[i]->seconds > 0 &&
            (subsystem != SUBSYSTEM_DISK || disk_filter_shows(&filter, devices->items[i])))
            shown[count++] = devices->items[i];

    json_stream_open(&p->json, subsystems[subsystem].name, '{');
    json_stream_open(&p->json, "devices", '[');
    for (size_t i = 0; i < count; i++)
        json_stream_text(&p->json, NULL, key_of(shown[i]));
    json_stream_close(&p->json, ']');
    for (size_t i = 0; i <= count; i++) {
        json_stream_open(&p->json, shown[i] ? key_of(shown[i]) : "total", '{');
        put_one(p, shown[i]);
        json_stream_close(&p->json, '}');
    }
    json_stream_close(&p->json, '}');
    free(shown);
}

static void put_disks(struct printer *p, const struct devices *disks)
{
    put_devices(p, SUBSYSTEM_DISK, put_disk);
}

static void put_net(struct printer *p, const struct devices *interfaces)
{
    put_devices(p, SUBSYSTEM_NET, put_interface);
}

static void put_memory(struct printer *p, const struct devices *rows)
{
    static const char *const keys[][2] = {
        {"mem_free", "MemFree"},
        {"buffers", "Buffers"},
        {"cached", "Cached"},
        {"swap_cached", "SwapCached"},
        {"active", "Active"},
        {"inactive", "Inactive"},
        {"swap_total", "SwapTotal"},
        {"swap_free", "SwapFree"},
        {"dirty", "Dirty"},
        {"writeback", "Writeback"},
        {"anon_pages", "AnonPages"},
        {"mapped", "Mapped"},
        {"shmem", "Shmem"},
        {"slab", "Slab"},
        {"s_reclaimable", "SReclaimable"},
        {"s_unreclaim", "SUnreclaim"},
        {"kernel_stack", "KernelStack"},
        {"page_tables", "PageTables"},
        {"nfs_unstable", "NFS_Unstable"},
        {"bounce", "Bounce"},
        {"commit_limit", "CommitLimit"},
        {"committed_as", "Committed_AS"},
        {"anon_huge_pages", "AnonHugePages"},
        {"huge_pages_total", "HugePages_Total"},
        {"huge_pages_free", "HugePages_Free"},
        {"huge_pages_rsvd", "HugePages_Rsvd"},
        {"huge_pages_surp", "HugePages_Surp"},
    };
    struct memory_levels levels = rates_memory(p->usage);
    json_stream_open(&p->json, "mem", '{');
    put_figure(p, "mem_total", levels.total / 1024, 0);
    put_figure(p, "mem_used", levels.used / 1024, 0);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        put_figure(p, keys[i][0],
                   device_rate(rows->items[0], subsystem_field_named(SUBSYSTEM_MEMORY, keys[i][1])),
                   0);
    if (!p->style->exact)
        put_figure(p, "mem_available", device_rate(rows->items[0], MEMORY_AVAILABLE), 0);
    json_stream_close(&p->json, '}');
}

static void put_scheduler(struct printer *p, const struct devices *rows)
{
    static const char *const keys[] = {"intrps", "softirqps", "ctxtps",
                                       "forkps", "running",   "blocked"};
    json_stream_open(&p->json, "scheduler", '{');
    for (int i = 0; i < (int)COUNT_OF(keys); i++)
        put_figure(p, keys[i], device_rate(rows->items[0], i), 2);
    json_stream_close(&p->json, '}');
}

static void put_pressure(struct printer *p, const struct devices *resources)
{
    json_stream_open(&p->json, "pressure", '{');
    for (size_t i = 0; i < resources->count; i++) {
        const char *name = resources->items[i]->name;
        json_stream_open(&p->json, name, '{');
        put_figure(p, "some", rates_pressure(p->usage, name, PRESSURE_SOME_US), 2);
        put_figure(p, "full", rates_pressure(p->usage, name, PRESSURE_FULL_US), 2);
        json_stream_close(&p->json, '}');
    }
    json_stream_close(&p->json, '}');
}

static void print_span(FILE *out, const struct usage *usage, const struct perfmonger_style *style,
                       bool is_summary)
{
    static const struct {
        enum subsystem subsystem;
        void (*put)(struct printer *, const struct devices *);
        bool in_exact_interval, in_exact_summary;
    } sections[] = {
        {SUBSYSTEM_CPU, put_cpu, true, true},
        {SUBSYSTEM_INTERRUPTS, put_interrupts, true, true},
        {SUBSYSTEM_DISK, put_disks, true, true},
        {SUBSYSTEM_NET, put_net, true, true},
        {SUBSYSTEM_MEMORY, put_memory, true, false},
        {SUBSYSTEM_SCHEDULER, put_scheduler, false, false},
        {SUBSYSTEM_PRESSURE, put_pressure, false, false},
    };
    struct printer p = {{out, style->colour, style->pretty}, usage, style};
    json_stream_open(&p.json, NULL, '{');
    if (is_summary) {
        put_figure(&p, "exectime", usage->seconds, 3);
    } else {
        put_figure(&p, "time", (double)usage->unix_ns / NS_PER_S, 3);
        put_figure(&p, "elapsed_time", (double)usage->elapsed_ns / NS_PER_S, 3);
    }
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        bool in_exact = is_summary ? sections[i].in_exact_summary : sections[i].in_exact_interval;
        if (usage->of[sections[i].subsystem].count > 0 && (in_exact || !style->exact))
            sections[i].put(&p, &usage->of[sections[i].subsystem]);
    }
    json_stream_close(&p.json, '}');
}

void perfmonger_interval_json(FILE *out, const struct usage *interval,
                              const struct perfmonger_style *style)
{
    print_span(out, interval, style, false);
}

void perfmonger_summary_json(FILE *out, const struct usage *total,
                             const struct perfmonger_style *style)
{
    print_span(out, total, style, true);
}
