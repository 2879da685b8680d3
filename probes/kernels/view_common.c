/* The heading and the cells that every table of kernels has. */
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "probes/kernels/view.h"

const char *kernel_name(const struct result *result)
{
    return fields_text(result->params, "kernel", result->name);
}

const struct number *kernel_number(const struct numbers *numbers, const char *name)
{
    const struct number *number = numbers_find(numbers, name);
    return number_available(number) ? number : NULL;
}

void kernel_cell(struct table *table, const struct numbers *numbers, const char *name)
{
    const struct number *number = kernel_number(numbers, name);
    table_cell(table, "%s", number ? terminal_value(number).s : "");
}

void kernel_phase_cell(struct table *table, const struct result *result, size_t phase)
{
    table_cell(table, "%s%s", phase + 1 < result->phases.count ? "├─" : "└─",
               result->phases.items[phase]->name);
}

struct heading {
    const struct terminal *terminal;
    char *line; /* the last one, which is still to be printed */
};

/* In bold, like the last line, whose terminal_heading ends that. */
static void print_full_line(const struct heading *heading)
{
    fputs(heading->terminal->colour ? "\033[1m" : "", heading->terminal->out);
    terminal_paragraph(heading->terminal, 0, "%s", heading->line);
}

/* Lines break between facts, so that no number is parted from its noun. */
PRINTF_LIKE(2) static void add_fact(struct heading *heading, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *fact = alloc_vprintf(format, args);
    va_end(args);
    char *line = alloc_printf("%s · %s", heading->line, fact);
    if (text_width(line) > TERMINAL_COLUMNS) {
        print_full_line(heading);
        free(line);
        line = alloc_string(fact);
    }
    free(fact);
    free(heading->line);
    heading->line = line;
}

static void add_count(struct heading *heading, const struct result *result, const char *name,
                      const char *noun)
{
    double count = fields_real(result->check, name, fields_real(result->params, name, NAN));
    if (isfinite(count))
        add_fact(heading, "%s %s%s", format_count(count).s, noun, count == 1 ? "" : "s");
}

static void add_source(struct heading *heading, const json_t *params)
{
    const char *input = fields_text(params, "input", NULL);
    const char *column = fields_text(params, "column", NULL);
    const char *distribution = fields_text(params, "dist", "uniform");
    if (fields_text(params, "query", NULL))
        add_fact(heading, "%s", fields_text(params, "query", ""));
    if (fields_text(params, "by", NULL))
        add_fact(heading, "%s by %s", fields_text(params, "agg", ""),
                 fields_text(params, "by", ""));
    if (input) {
        const char *slash = strrchr(input, '/');
        input = strcmp(input, "-") == 0 ? "stdin" : slash ? slash + 1 : input;
        add_fact(heading, "%s%s%s", column ? column : "", column ? " of " : "", input);
    }
    if (json_object_get(params, "zipf_exponent"))
        add_fact(heading, "%s:%g", distribution, fields_real(params, "zipf_exponent", 0));
    else if (strcmp(distribution, "uniform") != 0)
        add_fact(heading, "%s", distribution);
    if (fields_bool(params, "star", false))
        add_fact(heading, "star");
    if (fields_real(params, "scale", 0) > 0)
        add_fact(heading, "scale %g", fields_real(params, "scale", 0));
    if (fields_bool(params, "stream", false) || fields_text(params, "stream", NULL))
        add_fact(heading, "streamed");
    if (fields_text(params, "inner", NULL))
        add_fact(heading, "--inner %s", fields_text(params, "inner", ""));
}

const char *kernels_check_verdict(struct result_run run)
{
    bool checked = true;
    for (size_t i = 0; i < run.count; i++) {
        if (!result_ok(run.results[i]))
            return "CHECK FAILED";
        checked &= json_object_get(run.results[i]->check, "checksum") != NULL;
    }
    return !checked ? "not checked" : run.count > 1 ? "checksums agree" : "checked";
}

void kernels_heading(const struct terminal *terminal, struct result_run run, const char *varying)
{
    const struct result *first = run.results[0];
    struct heading heading = {terminal, alloc_string(module_named(first->probe)->title)};
    add_source(&heading, first->params);
    add_count(&heading, first, "rows", "row");
    if (!varying || strcmp(varying, "groups") != 0)
        add_count(&heading, first, "groups", "group");
    if (!varying || strcmp(varying, "threads") != 0) {
        uint64_t threads = fields_count(first->params, "threads", 1);
        add_fact(&heading, "%s thread%s", format_grouped(threads).s, threads == 1 ? "" : "s");
    }
    add_fact(&heading, "%s", kernels_check_verdict(run));
    terminal_heading(terminal, "%s", heading.line);
    free(heading.line);
}
