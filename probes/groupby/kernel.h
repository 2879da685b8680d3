/* What the GROUP BY kernels have in common. Each supplies its timed phases, the size of its working
 * memory, and a description of what its phases ask of memory. */
#ifndef MB_PROBES_GROUPBY_KERNEL_H
#define MB_PROBES_GROUPBY_KERNEL_H

#include "base/arithmetic.h"
#include "harness/probe.h"
#include "probes/explain/explain.h"
#include "probes/groupby/count_table.h"
#include "probes/groupby/groups.h"
#include "probes/groupby/reference.h"
#include "probes/groupby/scratch.h"
#include "probes/groupby/slabs.h"

/* Rows between two looks at worker_stopped. */
#define STRETCH_ROWS 65536
/* The radix kernel's. */
#define USUAL_PARTITIONS 4096
/* A hardware prefetcher follows this many streams; beyond them each new line is a miss. */
#define STREAMS_FOLLOWED 32

/* The size of a run. Only scratch_bytes and describe see `groups`; the timed phases never do. */
struct input_size {
    uint64_t rows, groups;
    unsigned threads;
    uint64_t partitions;  /* 0: the kernel's own choice */
    uint64_t cache_bytes; /* of a core's second-level cache */
    const struct kernel_config *config;
};

struct kernel {
    const char *name;
    struct probe probe;
    /* The working memory to fault in for each thread. */
    uint64_t (*scratch_bytes)(const struct input_size *);
    /* Of one group of the answer. NULL stands for a struct group. */
    uint64_t (*group_bytes)(const struct input_size *);
    /* Records, after the last pass, what it chose and what each phase asked of memory. */
    void (*describe)(const struct job *, const struct input_size *, struct result *);
    bool partitions_rows;
    uint64_t default_partitions; /* 0 if it has none, or chooses them by the keys */
};

extern const struct kernel naive_kernel, prefetch_kernel, radix_kernel, tuned_kernel;

/* Kernels that run side by side take turns, so they share their memory. */
struct workspace {
    struct group_list answer;
    struct group_answer *query_answer; /* in place of `answer`, for a query */
    struct region scratch, output;
    bool answer_checked; /* the answer is whole and right */
};

/* A spec's config. */
struct kernel_config {
    const struct kernel *kernel;
    /* The input is either one column of keys to count, or a query. */
    const uint64_t *keys;
    const struct group_query *query;
    const struct query_check *check; /* NULL while the query's columns have no rows yet */
    struct summary expected;
    struct workspace *workspace;
    uint64_t partitions;    /* 0: the kernel's own choice */
    bool portable;          /* leaves the CPU's vector instructions unused */
    bool keeps_pages;       /* its set-up time is of no interest, so pages stay faulted in */
    bool without_hot_keys;  /* for a small run that stands for one that had none */
    bool prefetches_always; /* for a small run that stands for one that prefetched */
};

/* A worker's state. Other threads read it in the phase after the one that wrote it. */
struct kernel_thread {
    struct scratch scratch;
    struct count_table table;
    uint64_t table_bytes; /* of the largest table of the last pass */
    struct scan *scan;    /* a query's */
    /* The tuned kernel's. */
    uint64_t *extra_rows; /* for each partition, its rows beyond one an entry */
    uint64_t estimated_groups, hot_keys, entries;
    unsigned partition_bits;
};

/* A job's state. */
struct kernel_run {
    struct slabs *slabs; /* one for each thread */
    uint64_t cache_bytes;
    _Alignas(FALSE_SHARING_BYTES) atomic_uint_fast64_t next_task;
};

/* Hands out 0, 1, 2 and so on to the threads of a pass's last phase. */
static inline uint64_t kernel_next_task(const struct worker *w)
{
    struct kernel_run *run = w->job->state;
    return atomic_fetch_add_explicit(&run->next_task, 1, memory_order_relaxed);
}

static inline struct kernel_thread *kernel_thread_at(const struct job *job, unsigned index)
{
    return job->workers[index].state;
}

/* This thread's part of the input, which it also tallies. */
const uint64_t *kernel_take_rows(struct worker *w, uint64_t *count);
struct group_list *kernel_answer(const struct worker *w);

/* What all threads of a kernel fault in, and the room for its answer. */
uint64_t kernel_scratch_bytes(const struct kernel_config *config, const struct topology *topology,
                              unsigned threads);
uint64_t kernel_output_bytes(const struct kernel_config *config, const struct topology *topology,
                             unsigned threads);
struct input_size kernel_extent(const struct job *job);

/* Rows in a run, and rows of a frequent key, find their slot in cache however large the table is.
 * This gives the share of the others: those of a stretch from the middle that miss a model cache.
 */
#define MODEL_CACHE_LINES 131072
#define MODEL_CACHE_ROWS (8 * MODEL_CACHE_LINES)
double kernel_scattered_share(const uint64_t *keys, uint64_t rows, uint64_t groups);

int kernel_setup(struct worker *w, struct error *err);
/* For total_time_s. An answer is checked after its pass, so it is the next pass that frees it. */
int kernel_free_answer(struct worker *w, struct error *err);
int kernel_free_scratch(struct worker *w, struct error *err);
int kernel_prepare(struct job *job, struct error *err);
int kernel_attach(struct worker *w, struct error *err);
void kernel_reset(struct worker *w);
void kernel_verify(const struct job *job, struct result *result);
int kernel_finish(const struct job *job, struct result *result, struct error *err);
void kernel_detach(struct worker *w);
void kernel_release(struct job *job);

#define KERNEL_PROBE(kernel_phases)                                                                \
    {                                                                                              \
        .name = "groupby", .version = 1, .op_name = "row", .phases = (kernel_phases),              \
        .prepare = kernel_prepare, .attach = kernel_attach, .reset = kernel_reset,                 \
        .verify = kernel_verify, .report = explain_sample, .finish = kernel_finish,                \
        .detach = kernel_detach, .release = kernel_release                                         \
    }

#endif
