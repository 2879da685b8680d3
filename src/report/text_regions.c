/* The regions that a program marked, for mb stat and mb why. */
#include <math.h>

#include "report/views.h"

#define DEEPEST_INDENT 8
#define WATCHED_CALL_NS 100 /* roughly, for two readings of the clock and the bookkeeping */
#define NOTABLE_SHARE 0.05

static void add_value(struct table *table, const struct numbers *numbers, const char *name)
{
    const struct number *number = numbers_find(numbers, name);
    table_cell(table, "%s", number ? terminal_value(number).s : "");
}

void text_regions(const struct terminal *terminal, const struct result *result)
{
    if (!result->phases.count || !json_object_get(result->phases.items[0]->facts, "region"))
        return;
    struct table table = {"lrrrrrrr"};
    bool uncounted = false;
    double calls = 0, outermost_ns = 0;
    table_cells(&table, "REGION", "TIME", "", "SELF", "ON CPU", "FAULTS", "CALLS", "THREADS", NULL);
    for (size_t i = 0; i < result->phases.count; i++) {
        const struct part *phase = result->phases.items[i];
        const struct number *time = numbers_find(&phase->metrics, "time_s");
        uint64_t depth = fields_count(phase->facts, "depth", 0);
        table_cell(&table, "%*s%s", 2 * (int)(depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT), "",
                   fields_text(phase->facts, "region", phase->name));
        add_value(&table, &phase->metrics, "time_s");
        table_cell(&table, "%s", time ? terminal_spread(time).s : "");
        add_value(&table, &phase->metrics, "self_s");
        add_value(&table, &phase->counters, "task_clock_ns");
        add_value(&table, &phase->counters, "page_faults");
        add_value(&table, &phase->metrics, "calls");
        table_cell(&table, "%s", format_grouped(fields_count(phase->facts, "threads", 1)).s);
        uncounted |= isnan(numbers_value(&phase->counters, "task_clock_ns"));
        calls += numbers_value(&phase->metrics, "calls");
        outermost_ns += depth ? 0 : 1e9 * numbers_value(&phase->metrics, "time_s");
    }
    fputc('\n', terminal->out);
    table_print(terminal, &table);
    terminal_paragraph(
        terminal, 2, "Times are added up over threads. SELF leaves out inner regions.%s%s",
        uncounted ? " n/a: the region is too short to count without slowing it." : "",
        calls * WATCHED_CALL_NS > NOTABLE_SHARE * outermost_ns
            ? " With so many short calls, timing them is a part of these times."
            : "");
}
