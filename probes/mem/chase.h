/* The probe of latency: loads that each need the one before. */
#ifndef MB_PROBES_MEM_CHASE_H
#define MB_PROBES_MEM_CHASE_H

#include "harness/usable.h"
#include "probes/mem/arena.h"
#include "probes/mem/stream_kernels.h"

/* Another tenant, or unlucky physical pages, can spoil any one buffer of a private cache's size. */
#define CHASE_COPIES 8

struct chase_config {
    struct arena *arena; /* with one part, all threads share a chain; otherwise each has its own */
    struct chain_shape shape;
    unsigned chains; /* cursors of each thread */
    /* For private caches, whose true latency is one number and all else is noise: the best of many
     * short slices, on several copies of the chain. Otherwise the mean of each sample. */
    bool best_slices;
    struct peer_cpus cpus; /* that a lone thread takes in turn, with best_slices; may be none */
    bool cycles_counted;   /* by the PMU, so that no additions need run among the loads */
    bool reports_totals;   /* what a single measurement adds: loads, time_s, build_s, tsc_ghz */
    /* Other specs use the arena between samples, so each begins by warming the caches for at most
     * this long. 0 when the spec has the arena to itself: it is then warmed once, in full. */
    double rewarm_s;
    /* For a lone thread on a random chain beyond the private caches: it takes its cursors in
     * rotation from a set that belongs to the arena. Each line is then read once a lap, whichever
     * specs take turns on the chain and however many cursors each has. With cursors of its own, a
     * spec would follow in another's tracks and find its lines in cache. */
    bool lanes;
    unsigned round; /* so that each round starts on another CPU */
};

/* Another probe may call its hooks, for the threads that are not load threads. */
extern const struct probe chase_probe;

/* The size of the last cache, or a usual one where the firmware does not tell. */
uint64_t chase_last_cache_bytes(const struct topology *topology);

/* The probe of loaded latency: thread 0 chases while all others draw bandwidth at a set rate. */
struct load_config {
    struct chase_config chase; /* first, where the chase's own hooks look for it */
    struct arena *arena;       /* a part for each load thread */
    stream_loop *read, *write;
    double write_share;
    double bytes_per_s; /* of all load threads together; INFINITY for all they can */
};

/* Adds bytes_per_s, which counts the chase's own lines too, and load_bytes_per_s. */
extern const struct probe load_probe;

#endif
