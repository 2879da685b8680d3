/* The text view of GROUP BY and JOIN: kernels side by side, with their phases. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "probes/kernels/view.h"
#include "result/quantity.h"

#define BAR_COLUMNS 12

static void time_cells(struct table *table, const struct numbers *metrics, double longest)
{
    const struct number *time = kernel_number(metrics, "time_s");
    kernel_cell(table, metrics, "time_s");
    table_cell(table, "%s", time ? terminal_spread(time).s : "");
    table_cell(table, "%s", time ? terminal_bar(time->value / longest, BAR_COLUMNS).s : "");
}

static void kernel_rows(struct table *table, const struct result *result, double longest)
{
    const struct number *speedup = kernel_number(&result->metrics, "speedup");
    const struct number *rate = kernel_number(&result->metrics, "rows_per_s");
    const struct number *stalled = kernel_number(&result->metrics, "memory_stall_share");
    table_cell(table, "%s", kernel_name(result));
    time_cells(table, &result->metrics, longest);
    table_cell(table, "%s", rate ? format_count(rate->value).s : "");
    table_cell(table, "%s%s", speedup ? format_real(speedup->value).s : "", speedup ? "×" : "");
    kernel_cell(table, &result->metrics, "peak_bytes");
    if (stalled)
        table_cell(table, "~%.0f%%", stalled->value);
    else
        table_cells(table, "", NULL);
    for (size_t i = 0; i < result->phases.count; i++) {
        const struct part *phase = result->phases.items[i];
        kernel_phase_cell(table, result, i);
        if (fields_bool(phase->facts, "setup", false)) {
            kernel_cell(table, &phase->metrics, "time_s");
            table_cells(table, "", "not in TIME", NULL);
        } else {
            time_cells(table, &phase->metrics, longest);
        }
        table_cells(table, "", "", "", "", NULL);
    }
}

static void print_times(const struct terminal *terminal, struct result_run run)
{
    struct table table = {.alignment = "lrrlrrrr"};
    double longest = 0;
    for (size_t i = 0; i < run.count; i++)
        longest = fmax(longest, numbers_value(&run.results[i]->metrics, "time_s"));
    table_cells(&table, "KERNEL", "TIME", "", "", "ROWS/S", "SPEED", "PEAK RAM", "STALLED", NULL);
    for (size_t i = 0; i < run.count; i++)
        kernel_rows(&table, run.results[i], longest);
    table_print(terminal, &table);
}

char *kernels_fastest(struct result_run run)
{
    const struct result *fastest = NULL;
    const struct number *best = NULL;
    for (size_t i = 0; i < run.count; i++) {
        const struct number *speedup = kernel_number(&run.results[i]->metrics, "speedup");
        if (speedup && (!best || speedup->value > best->value)) {
            best = speedup;
            fastest = run.results[i];
        }
    }
    if (!fastest)
        return NULL;
    struct quantity speedup = quantity_of_number(fastest, best);
    const char *baseline = fields_text(fastest->extra, "baseline", "the first");
    bool is_clear = quantity_above(speedup, 1) || quantity_below(speedup, 1);
    char range[128] = "";
    if (best->sample_count > 1)
        snprintf(range, sizeof range, " (%s to %s)", format_real(speedup.low).s,
                 format_real(speedup.high).s);
    return alloc_printf("%s is %s× as fast as %s%s%s.", kernel_name(fastest),
                        format_real(best->value).s, baseline, range,
                        is_clear ? "" : ", so the two cannot be told apart");
}

static bool any_has(struct result_run run, const char *metric)
{
    for (size_t i = 0; i < run.count; i++)
        if (kernel_number(&run.results[i]->metrics, metric))
            return true;
    return false;
}

static void print_notes(const struct terminal *terminal, struct result_run run)
{
    const struct result *first = run.results[0];
    size_t passes = kernel_number(&first->metrics, "time_s")->sample_count;
    fputc('\n', terminal->out);
    char *fastest = kernels_fastest(run);
    if (fastest)
        terminal_paragraph(terminal, 0, "%s", fastest);
    free(fastest);
    for (size_t i = 0; i < run.count; i++) {
        char *choice = kernel_choice(run.results[i]);
        if (choice)
            terminal_paragraph(terminal, 0, "%s", choice);
        free(choice);
    }
    if (passes > 1)
        terminal_paragraph(terminal, 0, "Times are medians of %zu passes%s.", passes,
                           run.count > 1 ? ". SPEED is the speed-up over the first kernel, as the "
                                           "median of the passes' ratios"
                                         : "");
    else
        terminal_paragraph(terminal, 0, "Times come from a single pass.");
    if (any_has(run, "total_time_s"))
        terminal_paragraph(terminal, 0,
                           "TIME leaves out the set-up. total_time_s, below, comes from extra "
                           "passes that include it: use that figure to compare with a database.");
    if (any_has(run, "memory_stall_share"))
        terminal_paragraph(terminal, 0,
                           "STALLED is the estimated share of the time spent waiting for memory, "
                           "from how much faster the same work runs when its data fits in cache.%s",
                           result_disturbance(first)
                               ? " It is too high here, since time lost to other work counts too."
                               : "");
    if (strcmp(fields_text(first->params, "key_type", ""), "text") == 0)
        terminal_paragraph(terminal, 0,
                           "The keys are text, and were replaced by integers before the clock "
                           "started. No figure here includes hashing or comparing text.");
}

bool kernel_has_floors(const struct result *result)
{
    for (size_t p = 0; p < result->phases.count; p++)
        if (json_object_get(result->phases.items[p]->facts, "bound"))
            return true;
    return false;
}

/* A floor that is present but unavailable is one that the phase beat. */
static void floor_cell(struct table *table, const struct numbers *metrics, const char *name)
{
    if (numbers_find(metrics, name) && !kernel_number(metrics, name))
        table_cells(table, "over TIME", NULL);
    else
        kernel_cell(table, metrics, name);
}

static void print_floors(const struct terminal *terminal, struct result_run run)
{
    struct table table = {.alignment = "lrrrrrl"};
    table_cells(&table, "KERNEL", "TIME", "IN CACHE", "WAITING", "LATENCY", "BANDWIDTH", "BOUND BY",
                NULL);
    for (size_t i = 0; i < run.count; i++) {
        const struct result *result = run.results[i];
        if (kernel_has_floors(result))
            table_cells(&table, kernel_name(result), "", "", "", "", "", "", NULL);
        for (size_t p = 0; p < result->phases.count; p++) {
            const struct numbers *metrics = &result->phases.items[p]->metrics;
            const char *bound = fields_text(result->phases.items[p]->facts, "bound", NULL);
            if (!bound)
                continue;
            double waiting_s =
                numbers_value(metrics, "time_s") - numbers_value(metrics, "instruction_floor_s");
            kernel_phase_cell(&table, result, p);
            kernel_cell(&table, metrics, "time_s");
            kernel_cell(&table, metrics, "instruction_floor_s");
            table_cell(&table, waiting_s > 0 ? "~%s" : "none", format_value(waiting_s, "s").s);
            floor_cell(&table, metrics, "latency_floor_s");
            floor_cell(&table, metrics, "bandwidth_floor_s");
            table_cell(&table, "%s", bound);
        }
    }
    fputc('\n', terminal->out);
    table_print(terminal, &table);
    fputc('\n', terminal->out);
    terminal_paragraph(
        terminal, 0,
        "IN CACHE estimates (~) what a phase's instructions alone take, and WAITING is the rest of "
        "its time, spent waiting for memory. LATENCY and BANDWIDTH are the least time that its "
        "random accesses and its sequential ones could take on this machine.%s",
        result_disturbance(run.results[0])
            ? " Here WAITING also holds time lost to other work, so the verdicts may be wrong."
            : "");
    terminal_paragraph(
        terminal, 0,
        "A phase is bound by bandwidth if BANDWIDTH is at least 60%% of TIME and above IN CACHE. "
        "Otherwise it is bound by instructions if IN CACHE is above WAITING, and else by latency, "
        "or by bandwidth if it has no random accesses.");
}

static void print_explanations(const struct terminal *terminal, struct result_run run)
{
    for (size_t i = 0; i < run.count; i++) {
        const char *explanation = fields_text(run.results[i]->extra, "explanation", NULL);
        if (explanation) {
            fputc('\n', terminal->out);
            terminal_paragraph(terminal, 0, "%s", explanation);
        }
    }
}

static void print_top(const struct terminal *terminal, const struct result *result)
{
    const json_t *top = json_object_get(result->extra, "top");
    if (json_array_size(top) == 0)
        return;
    double rows = fields_real(result->check, "rows", NAN);
    struct table table = {.alignment = "rrl"};
    table_cells(&table, "ROWS", "SHARE", "KEY", NULL);
    for (size_t i = 0; i < json_array_size(top); i++) {
        const json_t *group = json_array_get(top, i);
        const char *key = fields_text(group, "key", "");
        uint64_t count = fields_count(group, "count", 0);
        double share = 100 * (double)count / rows;
        /* Quotes show an empty key, and tell "a " from "a". */
        bool quoted = key[0] == '\0' || key[0] == ' ' || key[strlen(key) - 1] == ' ' ||
                      strcmp(key, "NULL") == 0;
        table_cell(&table, "%s", format_grouped(count).s);
        if (share >= 0.01)
            table_cell(&table, "%.2f%%", share);
        else
            table_cell(&table, "%s", rows > 0 ? "<0.01%" : "");
        if (fields_bool(group, "null", false))
            table_cell(&table, "NULL");
        else
            table_cell(&table, quoted ? "\"%s\"" : "%s", key);
    }
    fputc('\n', terminal->out);
    table_print(terminal, &table);
}

size_t text_view_kernels(const struct terminal *terminal, struct result_run run)
{
    if (result_has_role(run.results[0], "point"))
        return kernels_sweep(terminal, run);
    if (!kernel_number(&run.results[0]->metrics, "time_s"))
        return 0;
    kernels_heading(terminal, run, NULL);
    print_times(terminal, run);
    print_notes(terminal, run);
    if (kernel_has_floors(run.results[0]))
        print_floors(terminal, run);
    print_explanations(terminal, run);
    for (size_t i = 0; i < run.count; i++)
        kernel_device_text(terminal, run.results[i]);
    print_top(terminal, run.results[0]);
    answer_as_text(terminal, run.results[0]);
    kernels_details(terminal, run);
    return run.count;
}
