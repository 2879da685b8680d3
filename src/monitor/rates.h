/* The figures that people read, from a usage. Each is NaN where the span cannot tell it. */
#ifndef MB_MONITOR_RATES_H
#define MB_MONITOR_RATES_H

#include <regex.h>

#include "monitor/usage.h"

/* Percent of one CPU's time, or of all CPUs' together; they add up to 100. User and nice are
 * without the guests. */
struct cpu_shares {
    double of[TICKS_FIELDS];
};
/* Of a row of SUBSYSTEM_CPU or SUBSYSTEM_ALL_CPUS, which may be NULL. */
struct cpu_shares rates_cpu(const struct device *cpu);
/* How many CPUs were online, on average. */
double rates_cpus_online(const struct usage *usage);

enum direction {
    DIRECTION_READ,
    DIRECTION_WRITE,
    DIRECTIONS
};

struct disk_rates {
    struct disk_direction {
        double iops, bytes_per_s, bytes;
        double latency_ms, request_bytes; /* means; NaN without a request */
        double waited_ms;                 /* by all of the requests together */
    } of[DIRECTIONS];
    double queue_depth;
};

/* All zeros shows each disk that was ever used, and counts each I/O once in the total. */
struct disk_filter {
    const regex_t *only;
    bool count_layers; /* add a partition and its disk alike, as PerfMonger does */
};

bool disk_filter_shows(const struct disk_filter *filter, const struct device *disk);
/* Of a row of SUBSYSTEM_DISK, which may be NULL. */
struct disk_rates rates_disk(const struct device *disk);
struct disk_rates rates_disk_total(const struct usage *usage, const struct disk_filter *filter);

enum net_traffic {
    TRAFFIC_EXTERNAL, /* what entered or left the machine or container, counted once */
    TRAFFIC_LOOPBACK,
    TRAFFIC_EVERY_INTERFACE, /* PerfMonger's total, which counts a bond and its members alike */
};
/* The total rate of one counter. */
double rates_net_total(const struct usage *usage, int field, enum net_traffic traffic);

/* In bytes. */
struct memory_levels {
    double total, used, cached, dirty; /* used is what is neither free nor cache */
    double available; /* the kernel's estimate of what programs can get without swapping */
};
struct memory_levels rates_memory(const struct usage *usage);

/* Percent of the time that some or all tasks (PRESSURE_*_US) waited for "cpu", "io" or "memory". */
double rates_pressure(const struct usage *usage, const char *resource, int field);

#endif
