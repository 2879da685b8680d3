/* Kernels side by side on one set of keys: a whole run, or one point of a sweep. */
#ifndef MB_PROBES_GROUPBY_KERNEL_SET_H
#define MB_PROBES_GROUPBY_KERNEL_SET_H

#include "probes/groupby/groupby.h"
#include "probes/groupby/kernel.h"

struct kernel_set {
    struct workspace workspace;
    struct groupby_settings settings;
    struct run_options options;
    struct summary expected;
    uint64_t *keys;
    const struct group_query *query; /* in place of the keys */
    struct kernel_config configs[GROUPBY_KERNELS];
    struct spec specs[GROUPBY_KERNELS];
    size_t count;
    struct workspace *kept; /* takes over the memory for a survey's next round; or NULL */
};

/* Makes the specs, named by their kernel alone. `keys` may be NULL until kernel_set_run. */
void kernel_set_init(struct kernel_set *set, const struct groupby_settings *settings,
                     const struct run_options *options, struct summary expected, uint64_t *keys);
/* The same for a query. `check` is NULL if its columns have no
 * rows yet: the set can then only tell the least memory that it will need, once expected.groups is
 * set. */
void kernel_set_init_query(struct kernel_set *set, const struct groupby_settings *settings,
                           const struct run_options *options, const struct group_query *query,
                           const struct query_check *check);
void kernel_set_free(struct kernel_set *set);

/* The memory that it needs besides the keys. */
uint64_t kernel_set_bytes(const struct kernel_set *set, const struct topology *topology);
/* Afterwards the workspace holds the answer. */
int kernel_set_run(struct kernel_set *set, struct bench *bench, struct error *err);
/* Runs each kernel again with tables that fit in cache. It overwrites the keys and the answer. */
int kernel_set_run_cached(struct kernel_set *set, struct bench *bench, struct error *err);
/* Frees the workspace early. kernel_set_free is still needed. */
void kernel_set_release_memory(struct kernel_set *set);

#endif
