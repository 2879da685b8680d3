/* The plan of mb cpu. Each result is named cpu/TEST and has params.test. A test that cannot run
 * here gives a result whose figure is unavailable, with the reason. */
#ifndef MB_PROBES_CPU_CPU_H
#define MB_PROBES_CPU_CPU_H

#include "harness/runner.h"
#include "result/set.h"

enum cpu_test {
    TEST_ADD,
    TEST_MULTIPLY,
    TEST_DIVIDE,
    TEST_FMA,
    TEST_MISPREDICT,
    TEST_STORE_FORWARD,
    TEST_WINDOW,
    TEST_FLOPS,
    TEST_CLOCK,
    TEST_SHARING,
    TEST_COUNT
};
extern const char *const cpu_test_names[]; /* ends with NULL */

/* Where the tests flops and clock run. */
enum cpu_cores {
    CORES_BOTH,
    CORES_ONE,
    CORES_ALL
};
extern const char *const cpu_cores_names[]; /* ends with NULL */

#define ISA_WIDEST_NAME "widest"
/* Two CPUs share a core if one makes the other this many times as slow. It is 2 in theory. */
#define SHARED_SLOWDOWN 1.4
/* Of the time in which the core's other hardware thread is busy. */
#define NOTABLE_SIBLING_PERCENT 10

/* All zeros is the default: every test, with every kind of vector, on one core and on all. */
struct cpu_settings {
    unsigned tests;  /* a bit for each: 1U << TEST_FMA */
    const char *isa; /* the name of a vector_loop, or ISA_WIDEST_NAME */
    enum cpu_cores cores;
};

/* Refuses what cpu_run would refuse, and runs nothing. */
int cpu_check(const struct topology *topology, const struct run_options *options,
              const struct cpu_settings *settings, struct error *err);
/* The options' timeout is the measuring time of all tests together, and their threads are those of
 * the runs on all cores. */
int cpu_run(struct bench *bench, const struct run_options *options,
            const struct cpu_settings *settings, struct error *err);

/* The result of a test with the given params.cores and params.load, where those are not NULL. Of
 * several that match, it gives the last, which has the widest vectors. */
const struct result *cpu_find(struct result_run results, enum cpu_test test, const char *cores,
                              const char *load);

#endif
