/* The bytes that the whole system moves to and from DRAM, counted by the memory controllers. */
#ifndef MB_COUNTERS_MEMORY_TRAFFIC_H
#define MB_COUNTERS_MEMORY_TRAFFIC_H

#include <stdbool.h>

#include "counters/counters.h"
#include "counters/family.h"

struct memory_traffic;

/* Never fails: without controllers, or without the right to count them, its figures are
 * unavailable and say why. Each controller takes up to four descriptors for each package. */
struct memory_traffic *memory_traffic_open(const struct counter_plan *plan);
void memory_traffic_start(struct memory_traffic *traffic);
/* Ends an interval. */
void memory_traffic_collect(struct memory_traffic *traffic);
/* Sets memory_read_bytes, memory_write_bytes and memory_bytes_per_s, for all intervals so far or
 * for the last. */
void memory_traffic_report(const struct memory_traffic *traffic, bool all_intervals,
                           struct numbers *counters);
void memory_traffic_close(struct memory_traffic *traffic);

/* The controller events that a family's table names, in perf's names; NULL past the last. */
const struct family_event *memory_traffic_event_at(const struct family *family, size_t index);

#endif
