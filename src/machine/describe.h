/* The "machine" of a result or a recording. */
#ifndef MB_MACHINE_DESCRIBE_H
#define MB_MACHINE_DESCRIBE_H

#include "machine/topology.h"
#include "result/result.h"

/* hostname, kernel, hypervisor, memory_bytes, page_bytes,
 * cpu {model, vendor, architecture, family, model_number, stepping, microarchitecture (if known),
 *      cpus, cores, packages, allowed_cpus, features[]},
 * caches [{level, size_bytes, line_bytes, ways, shared_by, instances}],
 * numa_nodes [{id, memory_bytes, cpus}],
 * settings {transparent_hugepage, governor, smt, numa_balancing, cpu_quota, ...}: those that exist,
 * build {commit, compiler, flags} */
json_t *machine_describe(const struct topology *topology);
/* Gives a document its machine, for a caller that has no topology at hand. */
int machine_describe_into(struct document *document, struct error *err);

#endif
