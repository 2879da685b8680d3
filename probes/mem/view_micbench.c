/* The tab-separated lines of micbench mem. Their "clk" is a tick of the
 * time-stamp counter. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "probes/mem/view.h"

#define SEQ_OP_BYTES 16 /* micbench reads an SSE register at a time */

static void print_text(FILE *out, const char *key, const char *text)
{
    char *printable = text_printable(text);
    fprintf(out, "%s\t%s\n", key, printable);
    free(printable);
}

static void print_count(FILE *out, const char *key, const struct result *result, const char *param)
{
    fprintf(out, "%s\t%" PRIu64 "\n", key, fields_count(result->params, param, 0));
}

static void print_mem_settings(FILE *out, const struct result *result, bool sequential)
{
    const char *file = fields_text(result->params, "hugetlb_file", NULL);
    const char *pages = fields_text(result->params, "pages", "");
    uint64_t huge_bytes = strcmp(pages, "1g") == 0 ? GIB : strcmp(pages, "2m") == 0 ? 2 * MIB : 0;
    print_text(out, "access_pattern", sequential ? "sequential" : "random");
    print_count(out, "multiplicity", result, "threads");
    print_text(out, "local", fields_bool(result->params, "local", false) ? "true" : "false");
    print_count(out, "page_size", result, "page_bytes");
    print_count(out, "size", result, "size_bytes");
    print_text(out, "use_hugepages", huge_bytes ? "true" : "false");
    if (file) {
        print_text(out, "hugetlbfile", file);
        fprintf(out, "hugepage_size\t%" PRIu64 "\n", huge_bytes);
    }
    if (sequential)
        fprintf(out, "stride_size\t%d\n", SEQ_OP_BYTES);
}

int micbench_view_mem(FILE *out, const struct result *result, struct error *err)
{
    const struct numbers *metrics = &result->metrics;
    bool sequential = fields_have(result->params, "mode", "seq");
    double threads = fields_real(result->params, "threads", 1);
    double ops = sequential ? numbers_value(metrics, "bytes") / SEQ_OP_BYTES
                            : numbers_value(metrics, "loads");
    double whole_seconds = numbers_value(metrics, "time_s"), seconds = whole_seconds;
    /* Every line follows from one count and one time. A run that kept its best slices also spent
     * time on additions, so its time is what its loads took at that latency. */
    const struct number *latency = numbers_find(metrics, "latency_ns");
    if (latency && latency->aggregate == AGGREGATE_P10)
        seconds = ops / threads * latency->value / 1e9;
    double ops_per_s = ops / seconds;
    double ticks_an_op = numbers_value(metrics, "tsc_ghz") * 1e9 * threads / ops_per_s;
    if (!isfinite(ops * ticks_an_op * seconds))
        return error_set(err, ERR_INPUT, "micbench has no format for %s", result->name);
    print_mem_settings(out, result, sequential);
    fprintf(out, "total_ops\t%.0f\ntotal_clk\t%.0f\nexec_time\t%f\n", ops, ops * ticks_an_op,
            seconds);
    fprintf(out, "ops_per_sec\t%e\nclk_per_op\t%e\n", ops_per_s, ticks_an_op);
    fprintf(out, "total_exec_time\t%f\n",
            whole_seconds + fmax(numbers_value(metrics, "build_s"), 0));
    if (sequential)
        fprintf(out, "GB_per_sec\t%f\n", ops_per_s * SEQ_OP_BYTES / GIB);
    return 0;
}
