/* The CPUs among which a plan may choose: those that are allowed and, with --cpus, listed. */
#ifndef MB_HARNESS_USABLE_H
#define MB_HARNESS_USABLE_H

#include "harness/spec.h"
#include "machine/topology.h"

struct usable {
    struct cpu_place *cpus; /* in the topology's order; the caller frees it */
    unsigned count, cores;
};

/* Refuses what placement_plan refuses, so it finds at least one. */
int usable_find(const struct topology *topology, const struct run_options *options,
                struct usable *usable, struct error *err);
/* Is it the first usable hardware thread of its core? */
bool usable_leads_core(const struct usable *usable, unsigned index);

/* Another tenant can spoil any one core for seconds, by running on its other hardware thread. So a
 * lone thread that looks for a core's best speed takes its samples on a few cores in turn. */
#define MOST_PEER_CPUS 4

struct peer_cpus {
    unsigned ids[MOST_PEER_CPUS], count;
};

/* The CPU that a lone thread is placed on, and then others of the same kind, each on its own core.
 * None if the options are refused. */
struct peer_cpus usable_peers(const struct topology *topology, const struct run_options *options);
/* Records in a spec that its probe moves its thread among these CPUs, if there are several. */
void spec_move_among(struct spec *spec, struct peer_cpus cpus);

/* The most threads of a sweep: --threads, or one for every core. Refuses --affinity, which places
 * one fixed number of threads. */
int usable_sweep_limit(const struct topology *topology, const struct run_options *options,
                       unsigned *most, struct error *err);
/* The count after `threads` in 1, 2, 4 ... most; 0 after the last. */
unsigned usable_sweep_next(unsigned threads, unsigned most);

#endif
