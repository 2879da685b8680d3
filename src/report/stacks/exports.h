/* A profile's stacks in the formats that other viewers read. */
#ifndef MB_REPORT_STACKS_EXPORTS_H
#define MB_REPORT_STACKS_EXPORTS_H

#include <stdio.h>

#include "result/stacks.h"

/* A line for each call path: "thread;outer;inner NANOSECONDS". */
void export_collapsed(FILE *out, const struct result *result);
/* A gzipped profile.proto, with the cause and the thread as each sample's labels. */
int export_pprof(FILE *out, const struct result *result, struct error *err);

#endif
