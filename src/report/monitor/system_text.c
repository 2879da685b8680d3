/* The system summary of mb stat and of --monitor. */
#include "report/monitor/system_text.h"

#include <math.h>

#include "base/alloc.h"

#define DISKS_SHOWN 8 /* without -v */

static double figure(const json_t *set, const char *name)
{
    return fields_real(json_object_get(set, name), "value", NAN);
}

static void print_cpu(const struct terminal *terminal, const json_t *cpu)
{
    if (isnan(figure(cpu, "busy"))) {
        terminal_paragraph(terminal, 2, "CPU      unavailable: %s",
                           fields_text(json_object_get(cpu, "busy"), "reason", "not recorded"));
        return;
    }
    terminal_paragraph(terminal, 2,
                       "CPU      %.0f%% busy (user %.0f%%, system %.0f%%, irq %.0f%%) · iowait "
                       "%.0f%% · steal %.0f%%",
                       figure(cpu, "busy"), figure(cpu, "user"), figure(cpu, "system"),
                       figure(cpu, "irq"), figure(cpu, "iowait"), figure(cpu, "steal"));
}

static void print_disk(const struct terminal *terminal, const char *name, const json_t *disk)
{
    static const struct {
        const char *verb, *iops, *bytes, *latency;
    } directions[] = {
        {"read", "read_iops", "read_bytes_per_s", "read_latency_ns"},
        {"wrote", "write_iops", "write_bytes_per_s", "write_latency_ns"},
    };
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        double iops = figure(disk, directions[i].iops),
               latency = figure(disk, directions[i].latency);
        if (iops > 0)
            terminal_paragraph(
                terminal, 2, "disk     %s %s %s · %s IOPS%s%s", name, directions[i].verb,
                format_bandwidth(figure(disk, directions[i].bytes)).s, format_count(iops).s,
                latency > 0 ? " · mean latency " : "", latency > 0 ? format_ns(latency).s : "");
    }
}

static void print_disks(const struct terminal *terminal, const json_t *summary)
{
    json_t *disks = json_object_get(summary, "disks"), *disk;
    const char *name;
    if (json_object_size(disks) == 0) {
        terminal_paragraph(terminal, 2, "disk     %s",
                           isnan(figure(json_object_get(summary, "disk"), "read_iops"))
                               ? "unavailable: its counters are missing or were reset"
                               : "no I/O");
        return;
    }
    bool all = terminal->verbose || json_object_size(disks) <= DISKS_SHOWN;
    json_object_foreach (disks, name, disk) {
        if (all)
            print_disk(terminal, name, disk);
    }
    if (json_object_size(disks) > 1)
        print_disk(terminal, "all disks", json_object_get(summary, "disk"));
}

void text_system_summary(const struct terminal *terminal, const json_t *summary)
{
    double seconds = fields_real(summary, "duration_s", 0);
    if (seconds <= 0)
        return;
    const json_t *cpu = json_object_get(summary, "cpu"), *net = json_object_get(summary, "net");
    const json_t *memory = json_object_get(summary, "memory");
    const json_t *pressure = json_object_get(summary, "pressure");
    uint64_t cpus = fields_count(summary, "cpus", 0);

    if (cpus > 0)
        terminal_heading(terminal, "The whole system meanwhile · %s · %s CPU%s",
                         format_ns(seconds * 1e9).s, format_grouped(cpus).s, cpus == 1 ? "" : "s");
    else
        terminal_heading(terminal, "The whole system meanwhile · %s", format_ns(seconds * 1e9).s);
    if (cpu)
        print_cpu(terminal, cpu);
    if (!isnan(figure(pressure, "cpu") + figure(pressure, "io") + figure(pressure, "memory")))
        terminal_paragraph(terminal, 2,
                           "pressure CPU %.0f%% · I/O %.0f%% · memory reclaim %.0f%% (the share of "
                           "the time that a task waited for each)",
                           figure(pressure, "cpu"), figure(pressure, "io"),
                           figure(pressure, "memory"));
    if (!isnan(figure(memory, "used_bytes")))
        terminal_paragraph(terminal, 2, "memory   %s used and %s cached, of %s",
                           format_size(figure(memory, "used_bytes")).s,
                           format_size(figure(memory, "cached_bytes")).s,
                           format_size(figure(memory, "total_bytes")).s);
    double loopback = figure(net, "loopback_bytes_per_s"); /* older results have it in the total */
    if (!isnan(figure(net, "receive_bytes_per_s")))
        terminal_paragraph(terminal, 2, "network  received %s · sent %s %s",
                           format_bandwidth(figure(net, "receive_bytes_per_s")).s,
                           format_bandwidth(figure(net, "send_bytes_per_s")).s,
                           !json_object_get(net, "loopback_bytes_per_s") ? "(sum of all interfaces)"
                           : isnan(loopback)
                               ? ""
                               : label_printf("· loopback %s", format_bandwidth(loopback).s).s);
    if (json_object_get(summary, "disk"))
        print_disks(terminal, summary);
}
