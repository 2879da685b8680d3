/* Which CPU and which memory nodes each thread gets. Pure planning: nothing is bound here. */
#ifndef MB_HARNESS_PLACEMENT_H
#define MB_HARNESS_PLACEMENT_H

#include <stdbool.h>

#include "base/units.h"
#include "harness/spec.h"
#include "machine/topology.h"

struct cpu_binding {
    unsigned cpu;
    unsigned threads_on_cpu; /* this one included */
    struct id_list nodes;    /* empty unless --affinity names them */
};

struct placement {
    struct cpu_binding *bindings;
    unsigned count;
    bool shares_cores, shares_cpus;
    bool has_company; /* other teams run beside it, and the sharing may be with them */
};

/* Threads get a core each before any gets a second hardware thread. Refuses CPUs and nodes that
 * do not exist or are not allowed. */
int placement_plan(const struct topology *topology, const struct run_options *options,
                   unsigned threads, struct placement *placement, struct error *err);
/* The same for teams that run at the same time, so that they keep off each other's CPUs. */
struct placement_request {
    const struct run_options *options;
    unsigned threads;
    struct placement *placement;
};
int placement_plan_together(const struct topology *topology,
                            const struct placement_request *requests, size_t count,
                            struct error *err);
void placement_free(struct placement *placement);

/* The threads that the options ask for: --threads, else as many as --affinity names, else the
 * fallback. */
unsigned placement_thread_count(const struct run_options *options, unsigned fallback);

/* Reads --affinity: THREADS:CPUS[:MEMNODES], entries joined by +. THREADS and MEMNODES are lists
 * such as 0-3,6; CPUS is a list of cN, cN-M and nN, the CPUs of a node. */
struct affinity_entry {
    struct id_list threads, cpus, cpu_nodes, memory_nodes;
};

struct affinity {
    struct affinity_entry *entries;
    size_t count;
    unsigned thread_count; /* one more than the highest thread named */
};

/* Free it after a failure too. */
int affinity_parse(const char *text, struct affinity *affinity, struct error *err);
void affinity_free(struct affinity *affinity);

#endif
