/* GROUP BY kernels side by side, on generated rows or on those of a file. */
#ifndef MB_PROBES_GROUPBY_H
#define MB_PROBES_GROUPBY_H

#include "data/key_column.h"
#include "data/key_generator.h"
#include "harness/runner.h"
#include "probes/groupby/query_request.h"
#include "probes/groupby/ranking.h"

/* The shape of the UserID column of ClickBench. */
#define GROUPBY_DEFAULT_ROWS UINT64_C(99997497)
#define GROUPBY_DEFAULT_GROUPS UINT64_C(17630976)
/* The smallest table of db-benchmark. */
#define GROUPBY_QUERY_ROWS UINT64_C(10000000)

#define GROUPBY_MOST_ROWS UINT64_C(100000000000)
#define GROUPBY_MOST_PARTITIONS 65536

/* In the order in which they are shown. */
enum groupby_kernel {
    GROUPBY_NAIVE,
    GROUPBY_PREFETCH,
    GROUPBY_RADIX,
    GROUPBY_TUNED,
    GROUPBY_KERNELS
};

enum groupby_sweep {
    GROUPBY_SWEEP_GROUPS,
    GROUPBY_SWEEP_PARTITIONS,
    GROUPBY_SWEEP_THREADS
};
extern const char *const groupby_sweep_names[]; /* ends with NULL */

/* All zeros runs every kernel on the default shape. */
struct groupby_settings {
    bool kernels[GROUPBY_KERNELS];
    uint64_t partitions; /* a power of two from 2 up; 0 leaves it to each kernel */
    bool portable;       /* keeps the tuned kernel to plain C */

    /* NULL counts the rows of each 64-bit key. */
    const struct query_request *query;
    /* Groups that are 0 follow the rows in the default proportion, or with a query are as many as
     * db-benchmark's columns make. The seed is the run's. */
    struct key_shape shape;
    bool rows_given;
    const char *emit_path;
    struct key_request input; /* takes the place of the shape when it has a path */

    bool sweeps;
    enum groupby_sweep sweep;

    /* Not for a sweep. */
    bool without_total_time; /* saves running every pass twice */
    bool explain;
    uint64_t top; /* how many of the largest groups each result lists */
    /* Optional: is given the checked answer, largest group first. */
    int (*take_groups)(void *context, const struct ranking *, struct error *);
    void *context;
};

/* Refuses what groupby_plan would refuse before it has read or made any keys. */
int groupby_check(const struct bench *bench, const struct run_options *options,
                  const struct groupby_settings *settings, struct error *err);
/* Appends a result groupby/KERNEL[/PARAMETER...] for each kernel, at each point of a sweep. */
int groupby_plan(struct bench *bench, const struct run_options *options,
                 const struct groupby_settings *settings, struct error *err);

/* The memory that --naive --radix needs for this many generated rows, its input included. */
uint64_t groupby_naive_against_radix_bytes(const struct topology *topology,
                                           const struct run_options *options, uint64_t rows);

#endif
