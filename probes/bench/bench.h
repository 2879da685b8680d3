/* Users' own benchmarks as a probe. It has no command in mb: libmb's mb_main runs it. */
#ifndef MB_PROBES_BENCH_BENCH_H
#define MB_PROBES_BENCH_BENCH_H

#include "harness/runner.h"
#include "probes/bench/cases.h"

#define BENCH_PROBE_NAME "bench"

/* Appends the case's result. A benchmark that fails or skips itself is no error: its result says
 * so, and has no figures. */
int bench_measure_case(struct bench *bench, const struct run_options *options,
                       const struct bench_case *item, struct error *err);

#endif
