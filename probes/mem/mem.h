/* Plans over the memory system. Each appends its results to the bench's document, with the plan's
 * name in params.mode. Where a plan has a summary, that is the last result that it appends; an
 * interrupt may leave it out. What a machine cannot run (core to core on one CPU, say) is refused
 * with ERR_INPUT before anything is appended.
 *
 * Where the bench has a round, the first one measures whole curves, and the others only the points
 * that summaries rest on. */
#ifndef MB_PROBES_MEM_MEM_H
#define MB_PROBES_MEM_MEM_H

#include <stdbool.h>
#include <stdint.h>

#include "harness/runner.h"

#define MEM_MAX_CHAINS 64
#define MEM_LEAST_BYTES KIB

enum stream_op {
    STREAM_READ,
    STREAM_WRITE,
    STREAM_COPY,
    STREAM_TRIAD
};
extern const char *const stream_op_names[]; /* ends with NULL */

enum stream_isa {
    ISA_WIDEST,
    ISA_SCALAR,
    ISA_SSE2,
    ISA_AVX2,
    ISA_AVX512,
    ISA_NEON
};
extern const char *const stream_isa_names[]; /* ends with NULL */

/* All zeros is the default of every plan. */
struct mem_settings {
    /* The working set, or the largest one of a curve. By default several times the last cache. */
    uint64_t size_bytes;
    /* Bounds the memory that a plan holds at once by shrinking that default. It also shrinks to
     * what is available, and a result that then comes too near a cache gets a warning. */
    uint64_t max_bytes;
    /* The measuring time of the whole plan; run_options.timeout_s overrides it. */
    double seconds;
    bool local; /* size_bytes for each thread, not for all together */

    unsigned chains;       /* independent chases in one thread */
    uint64_t stride_bytes; /* a predictable chase in place of a random one */

    bool
        plain_mean; /* loads over time even in a private cache, noise and all, as micbench has it */

    enum stream_op op;
    enum stream_isa isa;
    bool streaming_stores;
    double write_share; /* of the load in mem_loaded, 0 to 1 */

    const char *hugetlb_path;    /* a file or folder on hugetlbfs to take pages from */
    uint64_t hugetlb_page_bytes; /* refuses that file system if its pages have another size */

    bool check_only; /* refuse what the plan would refuse, but bind, allocate and append nothing */
};

typedef int mem_plan(struct bench *bench, const struct run_options *options,
                     const struct mem_settings *settings, struct error *err);

/* mem/rand or mem/stride: latency_ns, latency_cycles, core_ghz. */
mem_plan mem_latency;
/* mem/sweep/size=S along size_bytes, then mem/level/L1 ... mem/level/DRAM: size_bytes, latency_ns,
 * latency_cycles, with params.level and params.claimed_bytes. */
mem_plan mem_sweep;
/* Three curves along size_bytes, then mem/tlb: l1_entries, l1_reach_bytes, l1_miss_ns, entries,
 * reach_bytes, walk_ns, huge_walk_ns, small_latency_ns, huge_latency_ns, huge_speedup. */
mem_plan mem_tlb;
/* In rounds, those two leave out what they read from their curves: the levels, and the TLB's steps.
 * After the last round, these add it to the merged results, which are then the bench's document. */
mem_plan mem_sweep_conclude, mem_tlb_conclude;
/* mem/mlp/chains=N along chains, then mem/mlp: misses_in_flight, latency_ns, best_ns_per_load. */
mem_plan mem_mlp;

/* mem/seq: bytes_per_s. */
mem_plan mem_bandwidth;
/* mem/seq/sizes/size=S along size_bytes. */
mem_plan mem_bandwidth_by_size;
/* mem/seq/scaling/threads=N along threads, up to --threads or every core. */
mem_plan mem_bandwidth_by_threads;

/* mem/loaded/load=P along load_percent: latency_ns, bytes_per_s. Then mem/loaded: idle_latency_ns,
 * loaded_latency_ns, peak_bytes_per_s. */
mem_plan mem_loaded;
/* A latency and a bandwidth for each pair of nodes, then mem/numa: local_latency_ns,
 * local_bytes_per_s, remote_latency_ns, remote_bytes_per_s, and the series "matrix" (cpu_node,
 * memory_node, latency_ns, bytes_per_s). */
mem_plan mem_numa;
/* mem/c2c: latency_ns over all pairs; same_core_ns, same_cache_ns, same_package_ns and
 * other_package_ns where there are such pairs; and the series "matrix" (cpu_a, cpu_b, latency_ns,
 * distance), with each pair once. */
mem_plan mem_c2c;

#endif
