/* The text view of mb mem: the single measurements, and which view a set gets. */
#include "probes/mem/view.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "result/quantity.h"

#define MOSTLY_BEYOND_CACHE 4
#define LEAST_HIDDEN_PERCENT 5

struct label text_mem_size(const struct result *result)
{
    const json_t *params = result->params;
    const char *cache = fields_text(params, "cache", NULL);
    double times = fields_real(params, "times_cache", 0);
    bool each = fields_bool(params, "local", false) && fields_count(params, "threads", 1) > 1;
    struct label size = label_printf("%s%s", format_size(fields_real(params, "size_bytes", 0)).s,
                                     each ? " each" : "");
    if (result_warning(result, "turns_in_cache"))
        return label_printf("%s (%s at a time)", size.s,
                            format_size(fields_real(params, "running_bytes", 0)).s);
    if (!cache)
        return size;
    if (times <= 1)
        return label_printf("%s (fits the %s)", size.s, cache);
    return label_printf("%s (%.*f× the %s)", size.s, times < 10 && times != round(times), times,
                        cache);
}

struct label text_mem_pages(const struct result *result)
{
    double share = numbers_value(&result->metrics, "huge_page_share");
    if (isnan(share))
        return label_printf("%s pages", fields_text(result->params, "pages", "unknown"));
    return label_printf("%.0f%% huge pages", share);
}

struct label text_mem_operation(const struct result *result)
{
    struct label label =
        label_printf("%s, %s%s", fields_text(result->params, "op", "read"),
                     fields_text(result->params, "isa", "auto"),
                     fields_bool(result->params, "nt", false) ? ", streaming stores" : "");
    label.s[0] = (char)toupper((unsigned char)label.s[0]);
    return label;
}

struct label text_mem_value(const struct result *result, const char *metric)
{
    return terminal_value(numbers_find(&result->metrics, metric));
}

struct label text_mem_spread(const struct result *result, const char *metric)
{
    const struct number *number = numbers_find(&result->metrics, metric);
    return number ? terminal_spread(number) : (struct label){0};
}

static void print_metric(const struct terminal *terminal, const char *label,
                         const struct result *result, const char *metric)
{
    terminal_number(terminal, label, numbers_find(&result->metrics, metric));
}

static void say_if_cached(const struct terminal *terminal, const struct result *result)
{
    const char *cache = fields_text(result->params, "cache", NULL);
    double times = fields_real(result->params, "times_cache", INFINITY);
    if (!cache || times >= MOSTLY_BEYOND_CACHE || fields_bool(result->params, "nt", false))
        return;
    fputc('\n', terminal->out);
    bool is_shared = strcmp(cache, "L2") > 0;
    if (times <= 1)
        terminal_paragraph(terminal, 0,
                           "This size fits the %s: it measures cache, not main memory%s.", cache,
                           is_shared ? ", unless others are using that cache" : "");
    else
        terminal_paragraph(
            terminal, 0, "Part of this size fits the %s, so main memory alone is slower than this.",
            cache);
}

static void view_latency(const struct terminal *terminal, struct result_run run)
{
    const struct result *result = run.results[0];
    uint64_t chains = fields_count(result->params, "chains", 1);
    double stride = fields_real(result->params, "stride_bytes", 0);
    char *what = stride > 0 ? alloc_printf("Reads %s apart", format_size(stride).s)
                            : alloc_string("Random reads");
    char *with = chains > 1 ? alloc_printf(", %s chains", format_grouped(chains).s) : NULL;
    terminal_heading(terminal, "%s%s · %s · %s · %s", what, with ? with : "",
                     text_mem_size(result).s, terminal_threads(result).s, text_mem_pages(result).s);
    free(what);
    free(with);
    print_metric(terminal, chains > 1 ? "time per load" : "latency", result, "latency_ns");
    print_metric(terminal, "", result, "latency_cycles");
    print_metric(terminal, "each load takes", result, "step_ns");
    print_metric(terminal, "random order", result, "random_latency_ns");
    terminal_counters(terminal, &result->counters);
    struct quantity hidden = quantity_of(result, "hidden");
    if (isnan(hidden.value)) {
        say_if_cached(terminal, result);
        return;
    }
    fputc('\n', terminal->out);
    if (quantity_above(hidden, LEAST_HIDDEN_PERCENT))
        terminal_paragraph(terminal, 0, "A predictable order hides %s of the latency.",
                           quantity_format_range(hidden, "percent").s);
    else if (quantity_below(hidden, 2 * LEAST_HIDDEN_PERCENT))
        terminal_paragraph(terminal, 0,
                           "At this size and stride the prefetcher hides little or nothing.");
    else
        terminal_paragraph(terminal, 0,
                           "The run was too noisy to tell how much the prefetcher hides.");
}

static void view_bandwidth(const struct terminal *terminal, struct result_run run)
{
    const struct result *result = run.results[0];
    if (result_is_point(result)) {
        text_mem_bandwidths(terminal, run);
        return;
    }
    terminal_heading(terminal, "%s · %s · %s · %s", text_mem_operation(result).s,
                     text_mem_size(result).s, terminal_threads(result).s, text_mem_pages(result).s);
    print_metric(terminal, "bandwidth", result, "bytes_per_s");
    terminal_counters(terminal, &result->counters);
    say_if_cached(terminal, result);
}

size_t text_view_mem(const struct terminal *terminal, struct result_run run)
{
    static const struct {
        const char *kind;
        void (*view)(const struct terminal *terminal, struct result_run run);
    } views[] = {{"rand", view_latency},  {"seq", view_bandwidth}, {"sweep", text_mem_sweep},
                 {"tlb", text_mem_tlb},   {"mlp", text_mem_mlp},   {"loaded", text_mem_loaded},
                 {"numa", text_mem_numa}, {"c2c", text_mem_c2c}};
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (strcmp(views[i].kind, result_set_kind(run.results[0])) == 0) {
            views[i].view(terminal, run);
            return run.count;
        }
    return 0;
}
