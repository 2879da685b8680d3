/* Which pairs of CPUs, and of nodes, to measure. Pure planning. */
#ifndef MB_PROBES_MEM_PAIRS_H
#define MB_PROBES_MEM_PAIRS_H

#include "harness/probe.h"
#include "harness/usable.h"

/* The nearest thing that two CPUs share. */
enum distance {
    SAME_CORE,
    SAME_CACHE,
    SAME_PACKAGE,
    OTHER_PACKAGE,
    DISTANCE_COUNT
};

struct cpu_pair {
    const struct cpu_place *a, *b; /* in the struct usable */
    enum distance distance;
};

struct cpu_pairs {
    struct cpu_pair *items; /* in a random order; the caller frees it */
    size_t count;
    uint64_t existing[DISTANCE_COUNT];
};

/* Every pair once. Past `limit`, a random sample with as many of each distance as can be, so that
 * the rare near pairs are not lost among the far ones. */
struct cpu_pairs cpu_pairs_choose(const struct usable *usable, size_t limit, uint64_t seed);

struct node_pair {
    unsigned cpu_node, memory_node;
};

struct node_pairs {
    struct node_pair *items; /* by memory node; the caller frees it */
    size_t count;
};

/* Each node that has a usable CPU, with each allowed node that has memory. */
struct node_pairs node_pairs_choose(const struct topology *topology, const struct usable *usable);

/* The --affinity, to be freed, that puts a thread on each core of the CPU node, up to `*threads`,
 * with its memory on the other node. Sets *threads to how many that was. */
char *node_pair_affinity(const struct usable *usable, struct node_pair pair, unsigned *threads);

/* The probe of core-to-core latency: two threads hand a cache line back and forth. */

/* For two threads, of which the second is a load thread. It takes no config. latency_ns is one way.
 */
extern const struct probe bounce_probe;

#endif
