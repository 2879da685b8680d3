/* The text view of mb io: one run, a sweep's curve with its knee, or a plan. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "probes/io/view.h"

#define BAR_COLUMNS 14
#define MOST_TARGETS_NAMED 8

static const struct number *metric(const struct result *result, const char *prefix,
                                   const char *name)
{
    return numbers_find(&result->metrics, label_printf("%s%s", prefix, name).s);
}

static const char *pattern_words(const json_t *params)
{
    static const char *const words[][2] = {
        {"seq", "Sequential"},  {"rand", "Random"},         {"shuffle", "Shuffled"},
        {"zipf", "Zipf"},       {"seekdist", "End-to-end"}, {"seekincr", "Ever further"},
        {"replay", "Replayed"}, {"pareto", "Pareto"},       {"zoned", "Zoned"},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (fields_have(params, "pattern", words[i][0]))
            return words[i][1];
    return "Storage";
}

char *io_view_targets(const json_t *params)
{
    const json_t *targets = json_object_get(params, "targets");
    const json_t *kinds = json_object_get(params, "target_kinds");
    char *list = NULL;
    for (size_t i = 0; i < json_array_size(targets) && i < MOST_TARGETS_NAMED; i++) {
        const char *path = json_string_value(json_array_get(targets, i));
        const char *kind = json_string_value(json_array_get(kinds, i));
        path = path && !strcmp(path, ".") ? "the current folder" : path;
        alloc_append(&list, ", ", "%s%s",
                     kind && !strcmp(kind, "scratch") ? "a scratch file in " : "",
                     path ? path : "?");
    }
    if (!list)
        return alloc_string("On no target: this is the cost of mb itself");
    char *text =
        alloc_printf("On %s%s of %s%s", fields_bool(params, "append", false) ? "up to " : "",
                     format_size(fields_real(params, "size_bytes", NAN)).s, list,
                     json_array_size(targets) > MOST_TARGETS_NAMED ? " and others" : "");
    free(list);
    return text;
}

static void add_sizes(char **text, const json_t *params, const char *varied)
{
    const char *reads = fields_text(params, "read_block_sizes", NULL);
    const char *writes = fields_text(params, "write_block_sizes", NULL);
    if (fields_count(params, "block_bytes", 0) && strcmp(varied, "block_bytes") != 0)
        alloc_append(text, " · ", "%s", format_size(fields_real(params, "block_bytes", NAN)).s);
    else if (reads && writes && strcmp(reads, writes) != 0)
        alloc_append(text, " · ", "reads of %s, writes of %s", reads, writes);
    else if (reads || writes)
        alloc_append(text, " · ", "%s", reads ? reads : writes);
}

static void add_limits(char **text, const json_t *params, const char *kind)
{
    double iops = fields_real(params, label_printf("%s_limit_iops", kind).s, 0);
    double bytes = fields_real(params, label_printf("%s_limit_bytes_per_s", kind).s, 0);
    if (iops > 0)
        alloc_append(text, " · ", "at most %s %ss a second", format_count(iops).s, kind);
    if (bytes > 0)
        alloc_append(text, " · ", "%ss at most %s", kind, format_bandwidth(bytes).s);
}

char *io_view_load(const struct result *result, const char *varied)
{
    const json_t *params = result->params;
    double writes = 100 * fields_real(params, "rwmix", 0),
           threads = fields_real(params, "threads", 1);
    char *text =
        alloc_string(fields_bool(params, "append", false) ? "Appending" : pattern_words(params));
    if (!fields_have(params, "mode", "mix"))
        alloc_append(&text, " ", "%s", fields_have(params, "mode", "write") ? "writes" : "reads");
    else if (writes > 0)
        alloc_append(&text, ", ", "%.3g%% reads, %.3g%% writes", 100 - writes, writes);
    else
        alloc_append(&text, " ", "reads and writes");
    add_sizes(&text, params, varied);
    alloc_append(&text, " · ", "%s", fields_bool(params, "direct", false) ? "direct" : "buffered");
    if (strcmp(fields_text(params, "sync", "none"), "none") != 0)
        alloc_append(&text, " · ", "%s", fields_text(params, "sync", ""));
    if (fields_real(params, "sync_every", 0) > 1)
        alloc_append(&text, " ", "every %.0f writes", fields_real(params, "sync_every", 0));
    alloc_append(&text, " · ", "%s", fields_text(params, "engine", "?"));
    if (fields_have(params, "engine", "sync"))
        alloc_append(&text, " ", "engine");
    else if (strcmp(varied, "depth") != 0)
        alloc_append(&text, ", ", "depth %.0f", fields_real(params, "depth", 1));
    alloc_append(&text, " · ", "%.0f thread%s", threads, threads == 1 ? "" : "s");
    add_limits(&text, params, "read");
    add_limits(&text, params, "write");
    return text;
}

static void print_heading(const struct terminal *terminal, const struct result *result,
                          const char *varied)
{
    const char *job = fields_text(result->params, "job", NULL);
    char *load = io_view_load(result, varied), *targets = io_view_targets(result->params);
    terminal_heading(terminal, "%s%s%s%s", job ? job : "",
                     fields_bool(result->params, "alone", false) ? ", alone" : "", job ? ": " : "",
                     load);
    terminal_paragraph(terminal, 2, "%s", targets);
    fputc('\n', terminal->out);
    free(load);
    free(targets);
}

static void add_rate_row(struct table *table, const struct result *result, const char *label,
                         const char *prefix)
{
    const struct number *iops = metric(result, prefix, "iops");
    if (!iops)
        return;
    double count = numbers_value(&result->metrics, label_printf("%sios", prefix).s);
    table_cells(table, label, format_count(iops->value).s, terminal_spread(iops).s,
                terminal_value(metric(result, prefix, "bytes_per_s")).s,
                count >= 0 && count < 0x1p63 ? format_grouped((uint64_t)count).s : "n/a",
                terminal_value(metric(result, prefix, "bytes")).s, NULL);
}

static void add_latency_row(struct table *table, const struct result *result, const char *label,
                            const char *prefix)
{
    static const char *const columns[] = {"mean", "p50", "p90", "p99", "p999", "max"};
    if (!metric(result, prefix, "latency_mean_ns"))
        return;
    table_cell(table, "%s", label);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        struct label name = label_printf("latency_%s_ns", columns[i]);
        table_cell(table, "%s", terminal_value(metric(result, prefix, name.s)).s);
    }
}

static void print_figures(const struct terminal *terminal, const struct result *result)
{
    bool mixed = metric(result, "read_", "iops"),
         commits = metric(result, "commit_", "latency_max_ns");
    const char *all = mixed ? "all" : fields_text(result->params, "mode", "all");
    struct table rates = {"lrlrrr"};
    table_cells(&rates, "", "IOPS", "", "THROUGHPUT", "I/OS", "BYTES", NULL);
    add_rate_row(&rates, result, all, "");
    add_rate_row(&rates, result, "read", "read_");
    add_rate_row(&rates, result, "write", "write_");
    table_print(terminal, &rates);
    fputc('\n', terminal->out);

    struct table latency = {"lrrrrrr"};
    table_cells(&latency, "LATENCY", "MEAN", "P50", "P90", "P99", "P99.9", "MAX", NULL);
    if (mixed || !commits)
        add_latency_row(&latency, result, all, "");
    add_latency_row(&latency, result, "read", "read_");
    add_latency_row(&latency, result, "commit", "commit_");
    if (commits && metric(result, "flush_", "latency_max_ns")) {
        add_latency_row(&latency, result, "├─write", "write_");
        add_latency_row(&latency, result, "└─flush", "flush_");
    } else if (!commits) {
        if (mixed)
            add_latency_row(&latency, result, "write", "write_");
        add_latency_row(&latency, result, "flush", "flush_");
    }
    table_print(terminal, &latency);
    fputc('\n', terminal->out);
}

static void print_seconds(const struct terminal *terminal, const struct series *series)
{
    const struct column *time = series_column(series, "time_s"),
                        *iops = series_column(series, "iops");
    const struct column *worst = series_column(series, "latency_max_ns");
    if (!time || !iops || !worst)
        return;
    double most = 0;
    for (size_t i = 0; i < series->row_count; i++)
        most = fmax(most, iops->values[i]);
    struct table table = {"rrlr"};
    table_cells(&table, "UNTIL", "IOPS", "", "MAX LATENCY", NULL);
    for (size_t i = 0; i < series->row_count; i++)
        table_cells(&table, label_printf("%.1f s", time->values[i]).s,
                    format_count(iops->values[i]).s,
                    terminal_bar(iops->values[i] / most, BAR_COLUMNS).s,
                    format_ns(worst->values[i]).s, NULL);
    table_print(terminal, &table);
    fputc('\n', terminal->out);
}

static void print_notes(const struct terminal *terminal, const struct result *result)
{
    const json_t *params = result->params;
    double verified = fields_real(result->check, "verified_blocks", NAN);
    double restarts = numbers_value(&result->metrics, "restarts");
    double skipped = fields_real(params, "replay_skipped", 0);
    if (fields_real(params, "rate", 0) > 0 || fields_bool(params, "replay_timing", false))
        terminal_paragraph(terminal, 2, "Latency counts from when each I/O was due.");
    if (restarts > 0)
        terminal_paragraph(terminal, 2, "The file was full, and was emptied, %.0f time%s.",
                           restarts, restarts == 1 ? "" : "s");
    if (verified >= 0)
        terminal_paragraph(terminal, 2, "Verified %.0f blocks: %.0f bad.", verified,
                           fields_real(result->check, "bad_blocks", 0));
    if (skipped > 0)
        terminal_paragraph(terminal, 2, "Left out %.0f discards, flushes and commands of the dump.",
                           skipped);
}

static void print_run(const struct terminal *terminal, const struct result *result)
{
    const struct series *seconds = series_find(&result->series, "per_second");
    print_heading(terminal, result, "");
    print_figures(terminal, result);
    if (seconds && terminal->verbose)
        print_seconds(terminal, seconds);
    print_notes(terminal, result);
    terminal_number(terminal, "time", metric(result, "", "time_s"));
    terminal_number(terminal, "last fsync", metric(result, "", "end_sync_s"));
    terminal_number(terminal, "CPU per I/O", metric(result, "", "cpu_ns_per_io"));
    if (terminal->verbose) {
        terminal_number(terminal, "in flight", metric(result, "", "depth_mean"));
        terminal_number(terminal, "at the device", metric(result, "", "device_depth_mean"));
        terminal_number(terminal, "device read", metric(result, "", "device_read_bytes"));
        terminal_number(terminal, "device wrote", metric(result, "", "device_written_bytes"));
    }
    terminal_counters(terminal, &result->counters);
}

static struct label axis_label(const char *parameter, double value)
{
    return strcmp(parameter, "depth") ? format_size(value) : label_printf("%.0f", value);
}

static void print_knee_range(const struct terminal *terminal, const struct result *knee,
                             const char *parameter)
{
    const struct number *place = numbers_find(&knee->metrics, parameter);
    if (number_available(place) && place->has_interval && place->ci95[0] < place->ci95[1])
        terminal_paragraph(
            terminal, 0,
            "Given the noise in these points, the knee could be anywhere from %s to %s.",
            axis_label(parameter, place->ci95[0]).s, axis_label(parameter, place->ci95[1]).s);
}

static void print_knee(const struct terminal *terminal, const struct result *knee,
                       const char *parameter)
{
    bool depth = !strcmp(parameter, "depth");
    struct label place = axis_label(parameter, numbers_value(&knee->metrics, parameter));
    fputc('\n', terminal->out);
    if (fields_bool(knee->params, "still_rising", false)) {
        terminal_paragraph(terminal, 0, "No knee: throughput is still rising at %s %s.",
                           depth ? "depth" : "blocks of", place.s);
        return;
    }
    terminal_paragraph(terminal, 0,
                       "The knee is at %s %s: %s IOPS, %s, p99 %s. It is the first point with 90%% "
                       "of the best throughput.",
                       depth ? "depth" : "blocks of", place.s,
                       format_count(numbers_value(&knee->metrics, "iops")).s,
                       terminal_value(metric(knee, "", "bytes_per_s")).s,
                       terminal_value(metric(knee, "", "latency_p99_ns")).s);
}

/* The curve at the start of the run. Returns the number of its points. */
static size_t print_curve(const struct terminal *terminal, struct result_run run)
{
    const char *sweep = fields_text(run.results[0]->axis, "sweep", "");
    const char *parameter = fields_text(run.results[0]->axis, "name", "");
    size_t count = 0;
    double most = 0;
    for (; count < run.count && fields_have(run.results[count]->axis, "sweep", sweep); count++)
        most = fmax(most, numbers_value(&run.results[count]->metrics, "bytes_per_s"));
    const struct result *summary = NULL;
    for (size_t i = count; i < run.count && !summary; i++)
        summary = fields_have(run.results[i]->params, "knee_of", sweep) ? run.results[i] : NULL;
    double knee = summary && !fields_bool(summary->params, "still_rising", false)
                      ? numbers_value(&summary->metrics, parameter)
                      : NAN;

    print_heading(terminal, run.results[0], parameter);
    struct table table = {"rrrlrrl"};
    table_cells(&table, strcmp(parameter, "depth") ? "BLOCK" : "DEPTH", "IOPS", "THROUGHPUT", "",
                "P50", "P99", "", NULL);
    for (size_t i = 0; i < count; i++) {
        const struct result *point = run.results[i];
        double value = fields_real(point->axis, "value", NAN);
        table_cells(
            &table, axis_label(parameter, value).s,
            format_count(numbers_value(&point->metrics, "iops")).s,
            terminal_value(metric(point, "", "bytes_per_s")).s,
            terminal_bar(numbers_value(&point->metrics, "bytes_per_s") / most, BAR_COLUMNS).s,
            terminal_value(metric(point, "", "latency_p50_ns")).s,
            terminal_value(metric(point, "", "latency_p99_ns")).s, value == knee ? "← knee" : "",
            NULL);
    }
    table_print(terminal, &table);
    if (summary) {
        print_knee(terminal, summary, parameter);
        print_knee_range(terminal, summary, parameter);
    }
    return count;
}

static size_t print_curves(const struct terminal *terminal, struct result_run set)
{
    for (size_t at = 0; at < set.count && fields_text(set.results[at]->axis, "sweep", NULL);) {
        fputs(at ? "\n" : "", terminal->out);
        at += print_curve(terminal,
                          (struct result_run){set.document, set.results + at, set.count - at});
    }
    return set.count;
}

static bool has_only_scratch_files(const json_t *params)
{
    size_t index;
    const json_t *kind;
    json_array_foreach (json_object_get(params, "target_kinds"), index, kind)
        if (!json_is_string(kind) || strcmp(json_string_value(kind), "scratch") != 0)
            return false;
    return true;
}

static void print_plan(const struct terminal *terminal, const struct result *result)
{
    const json_t *params = result->params;
    double seconds = fields_real(params, "timeout_s", 0), count = fields_real(params, "count", 0);
    struct label time = seconds > 0 ? format_value(seconds, "s") : (struct label){""};
    struct label amount = count > 0 ? label_printf("%.0f I/Os", count) : (struct label){""};
    bool writes = !fields_have(params, "engine", "null") && !has_only_scratch_files(params) &&
                  (!fields_have(params, "mode", "read") || fields_bool(params, "prefill", false));
    if (!(seconds > 0) && !(count > 0))
        amount = label_printf("as long as its bytes take");
    print_heading(terminal, result, "");
    terminal_paragraph(terminal, 2, "It would run for %s%s%s, and would %s.", amount.s,
                       seconds > 0 && count > 0 ? " or " : "", time.s,
                       writes ? "write over the data in that range" : "change nothing that exists");
}

/* With -v, each job in full comes before the table of all. */
static size_t print_jobs(const struct terminal *terminal, struct result_run run)
{
    for (size_t i = 0; terminal->verbose && i < run.count; i++)
        if (fields_text(run.results[i]->params, "job", NULL) && metric(run.results[i], "", "ios")) {
            print_run(terminal, run.results[i]);
            fputc('\n', terminal->out);
        }
    return text_view_jobs(terminal, run);
}

size_t text_view_io(const struct terminal *terminal, struct result_run run)
{
    const struct result *first = run.results[0];
    if (fields_bool(first->params, "noop", false))
        print_plan(terminal, first);
    else if (!strcmp(result_set_kind(first), "jobs"))
        return print_jobs(terminal, run);
    else if (result_has_role(first, "point") && fields_text(first->axis, "sweep", NULL))
        return print_curves(terminal, run);
    else if (metric(first, "", "ios"))
        print_run(terminal, first);
    else
        return 0;
    return 1;
}
