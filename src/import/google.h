/* What Google Benchmark's two formats share. */
#ifndef MB_IMPORT_GOOGLE_H
#define MB_IMPORT_GOOGLE_H

#include "import/importer.h"

#define GOOGLE_PROBE "google-benchmark"
#define GOOGLE_TOOL "Google Benchmark"

struct result *google_result(struct importer *importer, const char *name, struct error *err);
void google_times(struct importer *importer, struct result *result, double real_ns, double cpu_ns);
void google_counter(struct importer *importer, struct result *result, const char *name,
                    double value);
/* With only aggregates there are no samples. The median is the value, and this gives it a range. */
void google_deviation(struct result *result, double deviation_ns);

#endif
