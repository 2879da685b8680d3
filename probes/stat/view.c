/* The text of mb stat, and of counts read from perf stat. */
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "probes/stat/view.h"
#include "report/monitor/system_text.h"

static void print_heading(const struct terminal *terminal, const struct result *result)
{
    const char *command = fields_text(result->params, "command", result->name);
    const char *family = fields_text(result->params, "cpu_family", NULL);
    const struct number *time = numbers_find(&result->metrics, "time_s");
    unsigned long long pid = fields_count(result->params, "pid", 0);
    unsigned long long processes = fields_count(result->params, "process_count", 1);
    const char *cgroup = fields_text(result->params, "cgroup", NULL);
    const char *cpus = fields_text(result->params, "cpus", NULL);
    if (family)
        terminal_heading(terminal, "%s · counted by perf stat · formulas of %s", command, family);
    else if (cgroup)
        terminal_heading(terminal, "cgroup %s", cgroup);
    else if (cpus)
        terminal_heading(terminal, "Everything on %s %s", strpbrk(cpus, ",-") ? "CPUs" : "CPU",
                         cpus);
    else if (pid && processes > 1)
        terminal_heading(terminal, "%s · process %llu and %llu more", command, pid, processes - 1);
    else if (pid)
        terminal_heading(terminal, "%s · process %llu", command, pid);
    else if (time && time->sample_count > 1)
        terminal_heading(terminal, "%s · %zu runs · counters are means per run", command,
                         time->sample_count);
    else
        terminal_heading(terminal, "%s", command);
}

static bool print_times(const struct terminal *terminal, const struct numbers *metrics)
{
    static const char *const rows[][2] = {{"time_s", "time"},
                                          {"user_s", "user"},
                                          {"sys_s", "system"},
                                          {"max_rss_bytes", "peak memory"}};
    if (!number_available(numbers_find(metrics, "time_s")))
        return false;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const struct number *number = numbers_find(metrics, rows[i][0]);
        if (number_available(number) || terminal->verbose)
            terminal_number(terminal, rows[i][1], number);
    }
    return true;
}

/* The answer to "is it waiting for memory?", from the closest counter that the CPU has. */
static void print_answer(const struct terminal *terminal, const struct numbers *counters)
{
    static const char *const closest[][2] = {
        {"backend_bound_memory", "of the pipeline's slots waited for memory"},
        {"memory_stall_cycles", "of the cycles were stalled on a cache miss"},
        {"backend_bound", "of the pipeline's slots waited for memory or execution units"},
        {"backend_stall_cycles", "of the cycles were stalled on memory or execution units"},
    };
    const struct number *retiring = numbers_find(counters, "retiring");
    for (size_t i = 0; i < COUNT_OF(closest); i++) {
        const struct number *share = numbers_find(counters, closest[i][0]);
        if (!number_available(share))
            continue;
        fputc('\n', terminal->out);
        terminal_paragraph(
            terminal, 0, "%s %s (%s)%s.", terminal_value(share).s, closest[i][1], share->name,
            number_available(retiring)
                ? label_printf(", and %s of the slots did useful work", terminal_value(retiring).s)
                      .s
                : "");
        return;
    }
    double fills =
        1000 * numbers_value(counters, "dram_fills") / numbers_value(counters, "instructions");
    if (isfinite(fills)) {
        fputc('\n', terminal->out);
        terminal_paragraph(terminal, 0,
                           "The time spent waiting for memory could not be counted. The closest "
                           "figure is %s DRAM fills for every 1000 instructions.",
                           format_real(fills).s);
    }
}

static void copy_all(struct numbers *into, const struct numbers *from)
{
    for (size_t i = 0; i < from->count; i++)
        numbers_copy(into, from->items[i]);
}

size_t text_view_stat(const struct terminal *terminal, struct result_run run)
{
    const struct result *result = run.results[0];
    print_heading(terminal, result);
    struct numbers shown = {0};
    if (print_times(terminal, &result->metrics))
        fputc('\n', terminal->out);
    else /* missing times share the line of the counters that are missing for the same reason */
        copy_all(&shown, &result->metrics);
    copy_all(&shown, &result->counters);
    terminal_counters(terminal, &shown);
    numbers_free(&shown);
    print_answer(terminal, &result->counters);
    text_breakdown(terminal, result);
    text_regions(terminal, result);

    const json_t *system = json_object_get(result->extra, "system");
    if (system && !json_object_get(run.document->extra, "timeline")) {
        fputc('\n', terminal->out);
        text_system_summary(terminal, system);
    }
    return 1;
}
