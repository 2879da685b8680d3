/* CPUs, caches and NUMA nodes, from hwloc. CPUs and nodes go by the kernel's numbers, which may be
 * sparse. HWLOC_SYNTHETIC and HWLOC_XMLFILE describe another machine, for listing and planning. */
#ifndef MB_MACHINE_TOPOLOGY_H
#define MB_MACHINE_TOPOLOGY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct cpu_place {
    unsigned id;
    unsigned core, last_cache, package; /* equal numbers mean that two CPUs share it */
    unsigned sibling;                   /* 0 for the first hardware thread of its core */
    int node;                           /* its nearest node, or -1 */
    bool allowed;                       /* by the cpuset and the affinity that mb started with */
};

struct numa_node {
    unsigned id;
    uint64_t memory_bytes; /* may be 0 */
    unsigned cpu_count;    /* may be 0, as on CXL memory */
    bool allowed;          /* by the cpuset */
};

/* A data or unified cache above the first allowed CPU. */
struct cache {
    unsigned level, line_bytes, ways; /* ways is 0 when unknown */
    uint64_t size_bytes;              /* of one instance */
    unsigned shared_by, instances;    /* CPUs under one instance; instances in the machine */
};

struct topology {
    struct cpu_place *cpus; /* in hwloc's order: neighbours are adjacent */
    size_t cpu_count, allowed_cpus, allowed_cores, core_count, package_count;
    struct numa_node *nodes;
    size_t node_count;
    struct cache caches[5]; /* from L1 outward; none where the firmware does not tell */
    size_t cache_count;
    unsigned line_bytes;
    bool is_this_machine;
    struct hwloc_topology *hwloc;
};

int topology_load(struct topology *topology, struct error *err);
/* Inside another program: later loads do not touch the environment, and may be slower for it. */
void topology_leave_environment(void);
void topology_free(struct topology *topology);

/* NULL when there is none. */
const struct cpu_place *topology_cpu(const struct topology *topology, unsigned id);
const struct numa_node *topology_node(const struct topology *topology, unsigned id);
/* A description that gives no node any memory only leaves the sizes out, so then all have some. */
bool topology_node_has_memory(const struct topology *topology, const struct numa_node *node);
/* The size of one cache of that level, or of the last; 0 when unknown. */
uint64_t topology_cache_bytes(const struct topology *topology, unsigned level);
uint64_t topology_last_cache_bytes(const struct topology *topology);
/* Are they different cores of one kind, under one last cache and on one node? A measurement of
 * private caches gives the same answer on such cores. */
bool topology_are_peers(const struct topology *topology, const struct cpu_place *a,
                        const struct cpu_place *b);

/* Refuses a topology that is not this machine's: nothing can be bound to it. */
int topology_check_real(const struct topology *topology, struct error *err);
/* Pins the calling thread. */
int topology_pin(const struct topology *topology, unsigned cpu, struct error *err);

#endif
