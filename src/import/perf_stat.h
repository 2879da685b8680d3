/* Saved output of perf stat (plain, -x or -j, in any locale) as results. */
#ifndef MB_IMPORT_PERF_STAT_H
#define MB_IMPORT_PERF_STAT_H

#include "base/error.h"
#include "base/units.h"
#include "result/result.h"

#define PERF_STAT_FILE_LIMIT (256 * MIB)

/* Appends a result for each run in the file, with the counters that the formulas of the family
 * `cpu` derive from it. Without a family it refuses, and lists them. The path "-" is stdin. */
int perf_stat_load(const char *path, const char *cpu, struct document *document, struct error *err);
/* The same for text in memory, which it changes. `name` stands for a command that is not named. */
int perf_stat_parse(char *text, const char *name, const char *cpu, struct document *document,
                    struct error *err);

#endif
