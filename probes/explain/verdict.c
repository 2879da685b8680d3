/* From what a phase asks and what the machine can do, to its floors and what bounds it. */
#include <math.h>

#include "probes/explain/metrics.h"

/* A phase that moves its bytes at this share of the machine's rate gains little from anything else.
 */
#define NEAR_BANDWIDTH 0.6
#define MOST_OF_THE_TIME 0.5

static const struct metric metric_floor = {
    "floor_s", "s", .source = SOURCE_ESTIMATED,
    .method = "the largest of the latency, bandwidth and instruction floors"};
static const struct metric metric_latency_floor = {
    "latency_floor_s", "s", .source = SOURCE_ESTIMATED,
    .method = "random accesses at the best rate that a core reaches at this size"};
static const struct metric metric_bandwidth_floor = {
    "bandwidth_floor_s", "s", .source = SOURCE_ESTIMATED,
    .method = "the bytes read or the bytes written, whichever take longer at this machine's rate"};
static const struct metric metric_latency = {"machine_latency_ns", "ns"};
static const struct metric metric_in_flight = {"machine_misses_in_flight", "count",
                                               .source = SOURCE_DERIVED};
static const struct metric metric_read_rate = {"machine_read_bytes_per_s", "bytes/s"};
static const struct metric metric_write_rate = {"machine_write_bytes_per_s", "bytes/s"};

static void set_if_known(struct part *phase, const struct metric *metric, double value)
{
    if (isfinite(value))
        numbers_set(&phase->metrics, metric, value);
}

/* A floor above the time would be a wrong number: it shows that the model does not hold. */
static double set_floor(struct part *phase, const struct metric *metric, double floor, double time)
{
    if (floor > time) {
        numbers_unavailable(&phase->metrics, metric,
                            "the phase beat it, so some of its data must have been in a cache");
        return NAN;
    }
    set_if_known(phase, metric, floor);
    return floor;
}

static char *bandwidth_reason(struct memory_demand demand, struct capability can, double time)
{
    bool writes = !(demand.read_bytes / can.read_bytes_per_s >=
                    demand.written_bytes / can.write_bytes_per_s) &&
                  demand.written_bytes > 0;
    double bytes = (double)(writes ? demand.written_bytes : demand.read_bytes);
    return alloc_printf("%s %s at %s, where this machine reaches %s", writes ? "writes" : "reads",
                        format_size(bytes).s, format_bandwidth(bytes / time).s,
                        format_bandwidth(writes ? can.write_bytes_per_s : can.read_bytes_per_s).s);
}

static char *latency_reason(struct memory_demand demand, struct capability can, double time)
{
    double waited = (double)demand.random_accesses * can.latency_ns / NS_PER_S / can.threads;
    double possible = can.latency_ns / can.best_ns_per_access;
    return alloc_printf("makes %s random accesses to %s of data. Each has a latency of %s, and on "
                        "average %s are in flight, though a core can overlap %s",
                        format_count((double)demand.random_accesses).s,
                        format_size((double)demand.table_bytes).s, format_ns(can.latency_ns).s,
                        format_real(fmin(waited / time, possible)).s, format_real(possible).s);
}

static char *instruction_reason(double instruction_floor, double time)
{
    if (instruction_floor >= time)
        return alloc_string("is no faster when its data fits in cache");
    return alloc_printf("still takes %.0f%% as long when its data fits in cache",
                        100 * instruction_floor / time);
}

char *judge_phase(struct part *phase, struct memory_demand demand, struct capability can)
{
    double time = numbers_value(&phase->metrics, metric_kernel_time.name);
    double instructions = numbers_value(&phase->metrics, metric_instruction_floor.name);
    double accesses = (double)demand.random_accesses / can.threads / NS_PER_S;
    double streaming = fmax((double)demand.read_bytes / can.read_bytes_per_s,
                            (double)demand.written_bytes / can.write_bytes_per_s);
    set_if_known(phase, &metric_latency, can.latency_ns);
    set_if_known(phase, &metric_in_flight, can.latency_ns / can.best_ns_per_access);
    set_if_known(phase, &metric_read_rate, can.read_bytes_per_s);
    set_if_known(phase, &metric_write_rate, can.write_bytes_per_s);
    double memory =
        fmax(set_floor(phase, &metric_latency_floor, accesses * can.best_ns_per_access, time),
             set_floor(phase, &metric_bandwidth_floor, streaming, time));
    set_if_known(phase, &metric_floor, fmax(memory, instructions));

    /* The text view states this rule under the figures that it rests on. */
    bool near_bandwidth = streaming >= fmax(NEAR_BANDWIDTH * time, instructions);
    if (!near_bandwidth && instructions >= MOST_OF_THE_TIME * time) {
        fields_set_text(phase->facts, "bound", "instructions");
        return instruction_reason(instructions, time);
    }
    bool streams = near_bandwidth || demand.random_accesses == 0;
    fields_set_text(phase->facts, "bound", streams ? "bandwidth" : "latency");
    return streams ? bandwidth_reason(demand, can, time) : latency_reason(demand, can, time);
}
