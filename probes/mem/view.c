/* The text view of mb mem: which results belong together, and the single measurements. */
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
    struct label label = label_printf("%s, %s%s", fields_text(result->params, "op", "read"),
                                      fields_text(result->params, "isa", "auto"),
                                      fields_bool(result->params, "nt", false) ? ", nt" : "");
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
        terminal_paragraph(terminal, 0,
                           "The %s can serve part of this size, so main memory "
                           "is slower than this.",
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
    print_metric(terminal, chains > 1 ? "time a load" : "latency", result, "latency_ns");
    print_metric(terminal, "", result, "latency_cycles");
    print_metric(terminal, "each waits", result, "step_ns");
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

static const char *mode_of(const struct result *result)
{
    return fields_text(result->params, "mode", "");
}

/* Each tells whether `next` is of the same plan as the result before it. */
static bool stands_alone(const struct result *before, const struct result *next)
{
    return false;
}

static bool continues_curve(const struct result *before, const struct result *next)
{
    return result_is_point(before) && result_is_point(next) &&
           strcmp(fields_text(before->axis, "sweep", ""), fields_text(next->axis, "sweep", "")) ==
               0 &&
           fields_real(next->axis, "value", 0) > fields_real(before->axis, "value", 0);
}

static bool continues_to_levels(const struct result *before, const struct result *next)
{
    return continues_curve(before, next) || (strcmp(mode_of(next), "level") == 0 &&
                                             !fields_bool(before->params, "open_ended", false));
}

static bool continues_to_summary(const struct result *before, const struct result *next)
{
    bool is_part = result_is_point(before) || json_object_get(before->params, "memory_node");
    return is_part && strcmp(mode_of(before), mode_of(next)) == 0;
}

static const struct {
    const char *mode;
    bool (*continues)(const struct result *before, const struct result *next);
    void (*view)(const struct terminal *terminal, struct result_run run);
} views[] = {
    {"rand", stands_alone, view_latency},
    {"stride", stands_alone, view_latency},
    {"seq", continues_curve, view_bandwidth},
    {"sweep", continues_to_levels, text_mem_sweep},
    {"level", continues_to_levels, text_mem_sweep},
    {"tlb", continues_to_summary, text_mem_tlb},
    {"mlp", continues_to_summary, text_mem_mlp},
    {"loaded", continues_to_summary, text_mem_loaded},
    {"numa", continues_to_summary, text_mem_numa},
    {"c2c", stands_alone, text_mem_c2c},
};

size_t text_view_mem(const struct terminal *terminal, struct result_run run)
{
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        if (strcmp(views[i].mode, mode_of(run.results[0])) != 0)
            continue;
        size_t count = 1;
        while (count < run.count && views[i].continues(run.results[count - 1], run.results[count]))
            count++;
        run.count = count;
        views[i].view(terminal, run);
        return count;
    }
    return 0;
}
