/* A spec is one thing to measure: a probe, its settings, and how to sample it. A plan is a function
 * that makes specs, gives them to the runner, and may derive more results from theirs. */
#ifndef MB_HARNESS_SPEC_H
#define MB_HARNESS_SPEC_H

#include <stdbool.h>
#include <stdint.h>

#include "machine/region.h"
#include "result/fields.h"

#define DEFAULT_SEED 1
#define MAX_THREADS 16384

/* The options that all measuring commands share. Zero or NULL means that it was not given. */
struct run_options {
    unsigned threads;
    const char *affinity; /* THREADS:CPUS[:MEMNODES], joined by + */
    const char *cpus;     /* a list such as 0-3,6 */
    double timeout_s;
    unsigned repeat;
    uint64_t seed; /* always set: DEFAULT_SEED unless given */
    enum pages pages;
};

enum sample_kind {
    /* A sample ends at a deadline. The measuring time is divided among the samples. */
    SAMPLE_TIMED,
    /* A sample is one pass over the work, or `count` operations a thread. With a timeout, passes
     * are added until it is used up. Counters are those of one pass. */
    SAMPLE_PASS,
    /* One unbroken run, to a deadline or to `count` operations in all, cut into samples without
     * stopping. The probe has one phase. */
    SAMPLE_SLICED,
};

struct spec {
    const struct probe *probe;
    const void *config; /* the probe's own settings and shared input; the plan owns them */
    struct run_options options;

    char *name;
    json_t *params, *axis;

    enum sample_kind sampling;
    /* The plan's defaults, which options.threads, .repeat and .timeout_s override. */
    unsigned threads, samples;
    double seconds; /* 0 with a count or a pass: no time limit */
    uint64_t count;
    /* Work that is run first and dropped: for this long, or one pass if samples are passes. */
    double warmup_s;
    /* The last `load_threads` threads only make load: they run until the others finish, and are
     * left out of the tally and the counters. */
    unsigned load_threads;
    /* The plan chose the threads and CPUs itself, so they are not the user's, and not in the name.
     */
    bool placed_by_plan;
    /* The probe re-pins its threads on purpose, so a migration is no noise. */
    bool moves_threads;
    /* The work itself runs on other threads that share its CPUs, so being preempted is no noise. */
    bool shares_cpu_on_purpose;
    /* Only for runner_run_together: how long it waits before its warm-up, and whether the other
     * specs stop when it is done. */
    double delay_s;
    bool ends_others;

    struct result *result; /* set by the runner; NULL if an interrupt came before any sample */
};

/* One thread, SAMPLE_TIMED, 11 samples in 1 s, unless the plan then says otherwise. */
void spec_init(struct spec *spec, const struct probe *probe, const void *config,
               const struct run_options *options, const char *name);
void spec_free(struct spec *spec);
/* Appends "/" and a parameter that the user set away from its default, such as size=256M. The
 * runner then appends threads, cpus, affinity, pages and seed, and puts those in the params too. */
void spec_name_add(struct spec *spec, const char *format, ...) PRINTF_LIKE(2);
void spec_set_axis(struct spec *spec, const char *sweep, const char *parameter, double value);
/* The number of threads that it will run on. */
unsigned spec_thread_count(const struct spec *spec);
/* The name of its result, with the shared options appended; the caller frees it. */
char *spec_full_name(const struct spec *spec);

#endif
