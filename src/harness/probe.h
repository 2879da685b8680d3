/* A probe only does work and tallies it. The runner pins threads, warms up, repeats, times, counts
 * and summarises. */
#ifndef MB_HARNESS_PROBE_H
#define MB_HARNESS_PROBE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "harness/placement.h"
#include "harness/spec.h"
#include "result/result.h"

#define MAX_PHASES 8
#define TALLY_EXTRAS 8
/* A CPU with more threads than this is crowded, and they share one deadline. */
#define CROWDED_THREADS 2

/* The runner zeroes it before each sample, not between phases. */
struct tally {
    uint64_t ops, bytes;
    uint64_t extra[TALLY_EXTRAS]; /* the probe's own sums, added up like the others */
};

enum role {
    ROLE_MEASURED,
    ROLE_LOAD
};

struct worker {
    _Alignas(FALSE_SHARING_BYTES) struct tally tally;
    void *state; /* the probe's own, for this thread */
    struct job *job;
    const struct cpu_binding *binding;
    unsigned index;
    enum role role;
    /* When this phase began here; when it must end (UINT64_MAX: never); and this thread's share of
     * the spec's count (UINT64_MAX: no limit). A thread that has waited for a crowded CPU may begin
     * after its deadline. */
    uint64_t start_ns, deadline_ns, quota;
    /* After a sample, for report: how long this thread ran, setup phases aside. */
    uint64_t elapsed_ns;
    /* The runner's own. */
    uint64_t next_check_ns, next_check_ops;
    struct meter *meter;
    struct team *team;
};

/* What the measured threads did together in one sample. */
struct sample {
    const struct job *job;
    struct tally tally, load; /* of the measured threads; of the load threads */
    double wall_ns;           /* first start to last end, summed over phases, setup aside */
    double thread_ns;         /* the measured threads' own times, added up */
    double phase_ns[MAX_PHASES];
};

/* One spec, being run. */
struct job {
    const struct spec *spec;
    const void *config; /* spec->config */
    void *state;        /* the probe's own, shared by its threads */
    const struct topology *topology;
    struct worker *workers;
    unsigned worker_count;
    struct result *result; /* hooks may add params and warnings at any time, workers not */
    bool warming_up;
    unsigned sample_index;                          /* also the number of samples kept so far */
    struct sample total;                            /* the sum of those samples */
    _Alignas(FALSE_SHARING_BYTES) atomic_bool stop; /* this phase is over, or a thread failed */
    _Atomic uint64_t first_start_ns; /* the runner's own: when the first thread began this phase */
};

struct phase {
    const char *name;
    int (*run)(struct worker *, struct error *); /* timed, on every thread, between barriers */
    /* Runs once, before all samples. It is timed and shown as a phase, but is no part of the
     * result's time or counters. Setup phases come first. */
    bool setup;
};

/* Only name, version, phases and report are required. Hooks that take a job run on the main thread,
 * those that take a worker on its pinned thread. */
struct probe {
    const char *name;           /* the result's "probe" */
    unsigned version;           /* its "workload_version": raise it when the work changes */
    const char *op_name;        /* what tally.ops counts: "load", "io", "row" */
    const struct phase *phases; /* in order; ends with {0}. With several, each is reported */
    bool sleeps;                /* in every operation, so a context switch must stay cheap */

    int (*prepare)(struct job *, struct error *);   /* once: refusals, shared memory */
    int (*attach)(struct worker *, struct error *); /* once: first touch, per-thread resources */
    void (*reset)(struct worker *);                 /* before each sample, untimed */
    /* After each whole sample, untimed: was the work right? If not, result_fail. */
    void (*verify)(const struct job *, struct result *);
    /* After each sample or slice: tallies and time to named numbers, through numbers_sample. */
    void (*report)(const struct sample *, struct numbers *metrics);
    /* Once, after the samples are summarised, also of a partial run: pooled figures, histograms,
     * series and warnings. */
    int (*finish)(const struct job *, struct result *, struct error *);
    void (*detach)(struct worker *); /* also after a failed attach */
    void (*release)(struct job *);   /* also after a failed prepare or attach */
};

/* Has a signal or another thread's failure ended the run? A long pass asks now and then, and
 * returns 0 at once if so; the runner drops that sample. */
static inline bool worker_stopped(const struct worker *w)
{
    return atomic_load_explicit(&w->job->stop, memory_order_relaxed) || interrupted();
}

bool worker_reached_check(struct worker *w, uint64_t now_ns);

/* The condition of a timed or counted loop, for a caller that has just read the clock. It also cuts
 * the slices of a SAMPLE_SLICED run. */
static inline bool worker_continues_at(struct worker *w, uint64_t now_ns)
{
    if (now_ns >= w->next_check_ns || w->tally.ops >= w->next_check_ops)
        return worker_reached_check(w, now_ns);
    return !worker_stopped(w);
}

/* Reads the clock, so call it once a batch of some microseconds. */
static inline bool worker_continues(struct worker *w)
{
    return worker_continues_at(w, clock_ns());
}

/* Waits for all of the job's threads, inside attach or a phase. False if one of them has failed or
 * has returned without coming here: then return 0 at once. */
bool worker_barrier(struct worker *w);

/* This thread's part of `total` items: [*begin, *end). */
void worker_share(const struct worker *w, uint64_t total, uint64_t *begin, uint64_t *end);

#endif
