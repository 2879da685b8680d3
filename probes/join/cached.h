/* The same join on tables so small that they stay in cache. The time that each row then saves is
 * the estimate of the time spent waiting for memory. */
#ifndef MB_PROBES_JOIN_CACHED_H
#define MB_PROBES_JOIN_CACHED_H

#include "harness/runner.h"
#include "probes/join/probe.h"

/* Runs each spec that has a result again. */
int cached_runs(struct bench *bench, const struct query *query, const struct spec *specs,
                size_t count, struct error *err);

#endif
