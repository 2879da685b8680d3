/* What the memory plans share: sizes, refusals, specs and names. */
#ifndef MB_PROBES_MEM_PLAN_H
#define MB_PROBES_MEM_PLAN_H

#include "probes/mem/chase.h"
#include "probes/mem/mem.h"
#include "probes/mem/steps.h"
#include "probes/mem/stream.h"
#include "result/quantity.h"

#define BEYOND_CACHE 4 /* a working set this many times the last cache measures main memory */

struct plan {
    struct bench *bench;
    const struct topology *topology;
    const struct mem_settings *settings;
    struct run_options options; /* without the timeout, which is for the whole plan */
    const char *mode;
    double seconds;
    unsigned threads;
    uint64_t size_bytes;
    uint64_t least_bytes, max_bytes; /* bounds on its default; 0 for none */
    bool size_was_cut;               /* the default did not fit */
    size_t first_result;             /* in the document */
    const struct run_options *asked; /* the options as the user gave them */
    char *name_suffix; /* what the runner added to the first name: threads, pages, seed */

    struct spec *specs; /* added and not yet run */
    void **configs;
    size_t spec_count;
};

struct plan_kind {
    const char *mode;
    double default_seconds;
    int (*run)(struct plan *plan, struct error *err);
};

/* Sets a plan up, runs it and frees it. */
int plan_execute(struct plan_kind kind, struct bench *bench, const struct run_options *options,
                 const struct mem_settings *settings, struct error *err);

/* Sets size_bytes, for a plan that holds `sets` working sets at once and whose `threads` read them.
 * With `local`, each thread has such sets of its own. */
void plan_choose_size(struct plan *plan, unsigned threads, unsigned sets, bool local);
/* The arena for a random chain of size_bytes: one that is kept between rounds, if there is room for
 * that, or else `own`, which the plan has set up and will free. */
struct arena *plan_kept_arena(const struct plan *plan, struct arena *own);

enum kept_use {
    KEPT_CHAIN,
    KEPT_SMALL_PAGE_CHAIN,
    KEPT_LOAD,
    KEPT_ONE_READER,
    KEPT_ALL_READERS,
    KEPT_USE_COUNT
};
/* The same for arrays that are only read. They are kept only if there is room for every use. */
struct arena *plan_kept_arrays(const struct plan *plan, enum kept_use use, struct arena *own);
/* For arena_init. */
struct region_request plan_request(const struct plan *plan, uint64_t bytes);
/* Refuses bad places for the plan's threads, and `count` regions that cannot all be had. With one
 * region, the threads share it. */
int plan_admit(const struct plan *plan, struct region_request request, unsigned count,
               struct error *err);
/* For the plans that choose their own threads: refuses --threads above 1, or --affinity. */
int plan_refuse_threads(const struct plan *plan, struct error *err);
int plan_refuse_affinity(const struct plan *plan, struct error *err);

/* A chase with the method that suits its size, and the bytes that its region should have. */
struct chase_config plan_chase(const struct plan *plan, struct arena *arena,
                               struct chain_shape shape);
uint64_t plan_chase_bytes(const struct plan *plan, struct chain_shape shape);
/* Random, or strided if the settings say so. */
struct chain_shape plan_shape(const struct plan *plan, uint64_t bytes);
/* Refuses a stride or a number of chains that this size cannot hold. */
int plan_check_chains(const struct plan *plan, uint64_t bytes, struct error *err);

/* Adds a spec, with a copy of its config. The pointer is good until the next is added. */
struct spec *plan_add(struct plan *plan, const struct probe *probe, const void *config,
                      size_t config_bytes, double seconds, const char *name);
struct spec *plan_add_chase(struct plan *plan, const struct chase_config *config, double seconds,
                            const char *name);
/* Records a working set, and where it fits when `threads` each work on `thread_bytes` of it. */
void plan_set_size(const struct plan *plan, struct spec *spec, uint64_t size_bytes,
                   uint64_t thread_bytes, unsigned threads);
/* Each appends to a name what the user chose: the size; whose memory and from where; the stride and
 * the chains, and then that. */
void plan_name_size(const struct plan *plan, struct spec *spec);
void plan_name_memory(const struct plan *plan, struct spec *spec);
void plan_name_chase(const struct plan *plan, struct spec *spec);

/* Runs the specs that were added, with their samples in turn. `last`, if given, gets the result of
 * the last of them, or NULL after an interrupt. */
int plan_run(struct plan *plan, struct result **last, struct error *err);
/* Warns if there was not enough memory for the default size to get well past the last cache. */
void plan_warn_if_cut(const struct plan *plan, struct result *result);
/* Takes the latest result out of the document, and passes its warnings on to `heir`. */
void plan_discard_last(struct plan *plan, struct result *heir);

/* Orders the results so far by curve and along it. */
void plan_sort(struct plan *plan);
/* The latency along one curve of those sorted results; points[i] is the result behind point i. */
void plan_curve(const struct plan *plan, const char *sweep, struct curve *curve,
                struct result **points);
/* The same curve without its refinements, from the earlier rounds if there were any. */
void plan_grid_curve(const struct plan *plan, const char *sweep, struct curve *curve);
/* A plateau's edge with its range, made from the points of the curve that lie in that range. */
struct quantity plan_edge(const struct curve *curve, struct result *const *points,
                          const struct plateau *plateau);
/* A derived result with the params of `like`. `sized` adds the size to its name. */
struct result *plan_add_summary(struct plan *plan, const char *name, bool sized,
                                const struct result *like);
/* Copies a metric of `from`, samples and all, under another name. `to` inherits the warnings. */
void plan_copy_metric(struct result *to, const char *name, const struct result *from,
                      const char *from_name, bool main);

/* Gives `summary` the figures of a curve of latency_ns against chains, from one chain up. */
void mlp_summarise(struct result *const *points, size_t count, struct result *summary);

/* The loop for an operation. Refuses instructions or stores that this CPU lacks. */
int bandwidth_find_loop(const struct mem_settings *settings, enum stream_op op, stream_loop **loop,
                        struct error *err);
/* Refuses a working set too small to give every array of every thread a block. */
int bandwidth_check_size(const struct plan *plan, uint64_t thread_bytes, struct error *err);
/* Puts the operation and the instructions in the params, and in the name where the user chose. */
void bandwidth_describe(const struct plan *plan, struct spec *spec);

#endif
