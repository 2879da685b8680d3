/* The views of mb mem. Each text view gets one set. */
#ifndef MB_PROBES_MEM_VIEW_H
#define MB_PROBES_MEM_VIEW_H

#include "report/views.h"

size_t text_view_mem(const struct terminal *terminal, struct result_run run);
int micbench_view_mem(FILE *out, const struct result *result, struct error *err);

void text_mem_sweep(const struct terminal *terminal, struct result_run run);
void text_mem_tlb(const struct terminal *terminal, struct result_run run);
void text_mem_mlp(const struct terminal *terminal, struct result_run run);
void text_mem_loaded(const struct terminal *terminal, struct result_run run);
void text_mem_bandwidths(const struct terminal *terminal, struct result_run run);
void text_mem_numa(const struct terminal *terminal, struct result_run run);
void text_mem_c2c(const struct terminal *terminal, struct result_run run);

/* "256 MiB (8× the L3)", "16 KiB each (fits the L1)". */
struct label text_mem_size(const struct result *result);
/* "100% huge pages". */
struct label text_mem_pages(const struct result *result);
/* "Triad, avx2, streaming stores". */
struct label text_mem_operation(const struct result *result);
/* The value of a metric with its unit, and its spread. */
struct label text_mem_value(const struct result *result, const char *metric);
struct label text_mem_spread(const struct result *result, const char *metric);

/* Cache levels go by rising latency. */
static inline int mem_level_order(const struct result *a, const struct result *b)
{
    double gap =
        numbers_value(&a->metrics, "latency_ns") - numbers_value(&b->metrics, "latency_ns");
    return (gap > 0) - (gap < 0);
}

static inline bool result_is_point(const struct result *result)
{
    return result_has_role(result, "point");
}

#endif
