/* One kernel's run of a query: what it is given, and what its threads share. */
#ifndef MB_PROBES_JOIN_PROBE_H
#define MB_PROBES_JOIN_PROBE_H

#include "harness/runner.h"
#include "probes/join/feed.h"
#include "probes/join/generate.h"
#include "probes/join/kernel.h"
#include "probes/join/query.h"
#include "probes/join/statistics.h"
#include "result/result.h"

struct join_config {
    struct query *query;
    const struct join_routines *kernel;
    const struct matcher *matcher;
    struct inner_index indexes[MAX_INNERS];
    struct partitions partitions;
    uint64_t cache_bytes; /* that the partitions were designed for */

    /* The outer table is still to be generated: each thread makes the share that it will read,
     * which puts it on that thread's node. */
    const struct generator *generator;
    bool shows_answer;

    const struct column_files *files; /* NULL when the tables are in memory */
    uint64_t chunk_bytes;
    bool rebuilds;
    const struct opencl_device *device; /* NULL for the CPU's kernels */
};

/* The rows that a scan has chosen, where the index is built only afterwards. */
struct copied_rows {
    uint64_t *keys;
    uint16_t *digits;
    _Atomic uint64_t count;
};
#define COPIED_ROW_BYTES (sizeof(uint64_t) + sizeof(uint16_t))

struct streamed_pass {
    double pass_ns;
    struct storage_log log;
};

struct join_state {
    struct region memory; /* the indexes, then the copied rows */

    /* What the kernel knows of the query, and the design that follows from it. For time_s these are
     * the config's. A pass of total_time_s is afresh, and finds them out for itself. */
    struct query known; /* owns nothing */
    struct inner_index indexes[MAX_INNERS];
    uint64_t index_bytes;
    struct partitions partitions;
    bool is_afresh;
    atomic_bool saw_repeated_key;

    struct copied_rows copies[MAX_INNERS];
    struct group_sum *answer;
    struct feed_source source;
    uint64_t end_ns; /* of the last pass */
    struct streamed_pass *passes;
    size_t pass_count;
};

struct join_thread {
    struct joiner joiner;
    struct region memory; /* the read buffer, the sums, then the partitions */
    struct feed *feed;
    struct partial_statistics statistics[MAX_INNERS]; /* of its share, in a pass that is afresh */
};

static inline struct join_thread *join_thread_at(const struct job *job, unsigned index)
{
    return job->workers[index].state;
}

enum {
    TALLY_BYTES_COPIED
};

/* For tables in memory, and a core whose own cache has these bytes. */
struct join_config join_configure(struct query *query, const struct join_routines *kernel,
                                  uint64_t cache_bytes, unsigned threads);
const struct probe *join_probe_for(const struct join_config *config);
/* What a run takes besides the tables. */
uint64_t join_memory_bytes(const struct join_config *config, unsigned threads);

/* For an attach hook: makes this thread's share of the outer table, if that is still to do. */
void join_generate_share(struct worker *w);

struct rows join_share_of(const struct worker *w, const struct rows *rows);
/* Lays a design's indexes over the shared memory; then each thread lays its partitions over its
 * own.
 */
void join_adopt_design(const struct job *job, const struct join_config *design);
void join_place_partitions(struct worker *w);

/* The phase that total_time_s starts with. */
int join_start_afresh(struct worker *w, struct error *err);
/* For all threads, once the answer is whole: a pass that is afresh frees its memory. */
void join_end_afresh(struct worker *w);
/* For all threads, after a build: has it met a repeated key for which the indexes have now been
 * designed anew? */
bool join_must_build_again(struct worker *w);

/* The hooks that turn a pass into a result. */
void join_verify(const struct job *job, struct result *result);
void join_report(const struct sample *sample, struct numbers *metrics);
int join_finish(const struct job *job, struct result *result, struct error *err);
/* The part of join_finish that is about storage. */
void join_finish_stream(const struct job *job, struct result *result);

/* Fills the result's check, and fails it unless every group is the expected one. */
void answer_check(const struct query *query, const struct group_sum *sums, struct result *result);
/* Gives the result its "groups", sorted by their labels. */
void answer_show(const struct query *query, const struct group_sum *sums, struct result *result);

/* The same join on tables so small that they stay in cache. The time that each row then saves is
 * the estimate of the time spent waiting for memory. */

/* Runs each spec that has a result again. */
int cached_runs(struct bench *bench, const struct query *query, const struct spec *specs,
                size_t count, struct error *err);

#endif
