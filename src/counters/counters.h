/* Counters around a region of one thread: what the meter needs of perf_event. */
#ifndef MB_COUNTERS_COUNTERS_H
#define MB_COUNTERS_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "result/fields.h"
#include "result/number.h"

enum counter_policy {
    COUNTERS_AUTO,
    COUNTERS_OFF,
    COUNTERS_REQUIRE,
    COUNTERS_SIMULATED
};
extern const char *const counter_policy_names[]; /* ends with NULL */

#define NOT_UNDER_SIMULATOR "it ran in callgrind, a simulator, which does not measure the machine"

/* What this machine can count, sorted into passes that each fit its PMU. Made once a process. */
struct counter_plan;
/* `events` is the user's comma-separated list, or NULL. */
int counter_plan_new(enum counter_policy policy, const char *events, struct counter_plan **plan,
                     struct error *err);
void counter_plan_free(struct counter_plan *plan);
enum counter_policy counter_plan_policy(const struct counter_plan *plan);
/* At least 1. The runner gives sample i the pass i % passes, and takes at least this many. */
unsigned counter_plan_passes(const struct counter_plan *plan);
/* Why there are no hardware counters at all, or NULL. */
const char *counter_plan_pmu_problem(const struct counter_plan *plan);
/* Will the core's real cycles be counted? */
bool counter_plan_has_cycles(const struct counter_plan *plan);
/* Is an answer to "is it waiting for memory?" at hand, from the hardware or the simulator? */
bool counter_plan_sees_memory_stalls(const struct counter_plan *plan);

/* Sums of readings, over the threads and samples of one phase. */
struct counter_totals;
struct counter_totals *counter_totals_new(const struct counter_plan *plan);
void counter_totals_free(struct counter_totals *totals);
void counter_totals_clear(struct counter_totals *totals);
/* Adds the readings of other threads or phases of the same sample. */
void counter_totals_merge(struct counter_totals *into, const struct counter_totals *from);
/* Adds a whole sample, which ran in this pass and did this many operations. */
void counter_totals_add_sample(struct counter_totals *into, const struct counter_totals *sample,
                               unsigned pass, uint64_t ops);

struct counter_basis {
    bool per_sample;     /* the mean of one sample, not the sum of all */
    const char *op_name; /* "load", "io" or "row", as in dram_fills_per_row; NULL for none */
    bool process_each;   /* each sample came from a process of its own */
};
/* Names every counter of the contract, each with a value or a reason. */
void counter_totals_report(const struct counter_totals *totals, struct counter_basis basis,
                           struct numbers *counters);

/* The open counters of the calling thread. One that cannot be opened is no error unless the
 * policy requires it: it is reported as unavailable. */
struct counter_set;
int counter_set_open(const struct counter_plan *plan, struct counter_set **set, struct error *err);
/* For a thread that sleeps in every operation. Software events add to each context switch, a tenth
 * of a fast I/O, so the same counts are taken from the scheduler's own books instead. */
int counter_set_open_sleeper(const struct counter_plan *plan, struct counter_set **set,
                             struct error *err);
void counter_set_close(struct counter_set *set);
void counter_set_start(struct counter_set *set, unsigned pass);
/* Adds what was counted since the start. */
void counter_set_stop(struct counter_set *set, struct counter_totals *into);

/* What can be counted, as the JSON that mb events prints or shows. mb-events(1) gives its shape. */

/* A family's tables, whatever this machine is. */
int listing_of_family(const char *name, json_t **listing, struct error *err);
/* What has been tried here and works. With `all`, also libpfm4's names for this CPU. */
int listing_of_machine(bool all, json_t **listing, struct error *err);

#endif
