/* The one screen of mb why: the verdict, where the rest of the time went, and the top functions. */
#include "probes/why/view.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "profile/cause.h"
#include "report/views.h"

#define SHOWN_FUNCTIONS 5
#define SHOWN_CAUSES 5
#define LONG_NAME 40

double why_figure(const json_t *item, const char *key)
{
    return fields_real(json_object_get(item, key), "value", NAN);
}

/* Leaves out a long name's template arguments: "std::vector<...>::push_back". */
static char *short_name(const char *name)
{
    char *text = alloc_zeroed(strlen(name) + 1, sizeof("<...>")), *end = text;
    bool shortens = strlen(name) > LONG_NAME && !strstr(name, "operator<") && *name != '<';
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth -= depth > 0 && *at == '>';
        if (depth == 0)
            *end++ = *at;
        if (shortens && *at == '<' && depth++ == 0)
            end = stpcpy(end, "...");
    }
    return text;
}

char *why_place(const json_t *item)
{
    const char *function = fields_text(item, "function", NULL);
    const char *file = fields_text(item, "file", NULL);
    unsigned long long line = fields_count(item, "line", 0);
    char *name = function ? short_name(function) : NULL;
    if (!name || !file || !line)
        return name;
    char *place = alloc_printf("%s (%s:%llu)", name, basename(file), line);
    free(name);
    return place;
}

static const struct cause_words *words_of(const json_t *cause)
{
    return &cause_words[cause_of_code(fields_text(cause, "code", ""))];
}

static struct label percent(double share, int decimals)
{
    return isfinite(share) ? label_printf("%.*f%%", decimals, share) : label_printf("?");
}

static double share_of_top_place(const json_t *cause)
{
    return why_figure(json_array_get(json_object_get(cause, "places"), 0), "share");
}

static char *verdict_of(const json_t *cause)
{
    const char *verdict = words_of(cause)->verdict;
    bool hedged =
        !fields_bool(cause, "firm", false) && words_of(cause) != &cause_words[CAUSE_UNKNOWN];
    double share = why_figure(cause, "share");
    double there = share_of_top_place(cause);
    char *place = why_place(cause);
    struct label lead = !place                ? label_printf("%s", "")
                        : there < 0.8 * share ? label_printf(", including %.0f%% in ", there)
                                              : label_printf(", in ");
    char *text = alloc_printf("%s%c%s: %s of the time%s%s.", hedged ? "Probably " : "",
                              hedged ? tolower(*verdict) : *verdict, verdict + 1,
                              percent(share, 0).s, lead.s, place ? place : "");
    free(place);
    return text;
}

char *why_verdict(const struct result *result)
{
    const json_t *first = json_array_get(json_object_get(result->extra, "causes"), 0);
    const json_t *idle = json_object_get(result->extra, "idle");
    if (result_warning(result, "too_short"))
        return alloc_string("It ran too briefly to judge.");
    if (first && !result_warning(result, "idle"))
        return verdict_of(first);
    char *place = why_place(idle);
    const char *call = fields_text(idle, "call", "");
    char *text = alloc_printf("It was idle%s%s%s%s.", *call ? ", waiting in " : "", call,
                              place ? ", called from " : "", place ? place : "");
    free(place);
    return text;
}

static void print_reasons(const struct terminal *terminal, const json_t *cause)
{
    const char *evidence = fields_text(cause, "evidence", ""),
               *advice = fields_text(cause, "advice", "");
    if (*evidence)
        terminal_paragraph(terminal, 0, "%s", evidence);
    if (*advice)
        terminal_paragraph(terminal, 0, "Try: %c%s",
                           islower((unsigned char)advice[1]) ? tolower((unsigned char)*advice)
                                                             : *advice,
                           advice + 1);
}

static bool is_lack_of_cpu(const json_t *cause)
{
    return words_of(cause) >= &cause_words[CAUSE_CPU_QUEUE];
}

/* A second cause gets its evidence and its advice too if it is large, if it is the program's own
 * and the first is not, or if it has one place to mend where the first is spread over many. */
static bool deserves_verdict(const json_t *cause, const json_t *first)
{
    double share = why_figure(cause, "share");
    return share >= 30 || (share >= 5 && is_lack_of_cpu(first) && !is_lack_of_cpu(cause)) ||
           (share >= 15 && share_of_top_place(cause) > share_of_top_place(first));
}

static void print_verdicts(const struct terminal *terminal, const struct result *result)
{
    char *verdict = why_verdict(result);
    terminal_paragraph(terminal, 0, "%s", verdict);
    free(verdict);
    if (result_warning(result, "too_short") || result_warning(result, "idle"))
        return;
    const json_t *causes = json_object_get(result->extra, "causes"),
                 *first = json_array_get(causes, 0);
    print_reasons(terminal, first);
    for (size_t i = 1; i < (terminal->verbose ? json_array_size(causes) : 3); i++) {
        const json_t *cause = json_array_get(causes, i);
        if (terminal->verbose ? why_figure(cause, "share") >= 5 : deserves_verdict(cause, first)) {
            fputc('\n', terminal->out);
            terminal_paragraph(terminal, 0, "%s", verdict = verdict_of(cause));
            free(verdict);
            print_reasons(terminal, cause);
            if (!terminal->verbose)
                break;
        }
    }
}

static void print_table(const struct terminal *terminal, struct table *table)
{
    fputc('\n', terminal->out);
    table_print(terminal, table);
}

static void print_causes(const struct terminal *terminal, const json_t *causes)
{
    struct table table = {"lrll"};
    size_t index;
    const json_t *cause;
    if (!json_array_size(causes))
        return;
    table_cells(&table, "CAUSE", "TIME", "", "MOSTLY IN", NULL);
    json_array_foreach (causes, index, cause) {
        double share = why_figure(cause, "share");
        if (!terminal->verbose && index > 0 && (index >= SHOWN_CAUSES || !(share >= 1)))
            break;
        char *place = why_place(cause);
        table_cell(&table, "%s", words_of(cause)->label);
        table_cell(&table, "%s", percent(share, 0).s);
        table_cells(&table, terminal_bar(share / 100, 10).s, place ? place : "", NULL);
        free(place);
    }
    print_table(terminal, &table);
}

static void print_functions(const struct terminal *terminal, const json_t *functions)
{
    struct table table = {"lrrl"};
    size_t index;
    const json_t *function;
    if (!json_array_size(functions))
        return;
    table_cells(&table, "FUNCTION", "SELF", "WITH CALLEES", "MODULE", NULL);
    json_array_foreach (functions, index, function) {
        double self = why_figure(function, "self");
        if (index > 0 && (index >= (terminal->verbose ? 30 : SHOWN_FUNCTIONS) || !(self >= 0.5)))
            break;
        char *name = short_name(fields_text(function, "name", ""));
        table_cell(&table, "%s", name);
        free(name);
        table_cell(&table, "%s", percent(self, 1).s);
        table_cell(&table, "%s", percent(why_figure(function, "total"), 1).s);
        table_cell(&table, "%s", basename(fields_text(function, "module", "")));
    }
    print_table(terminal, &table);
}

static double sum_of(const struct part *thread, const char *const names[])
{
    double seconds = 0;
    for (; *names; names++)
        seconds += numbers_value(&thread->metrics, *names);
    return seconds;
}

static void print_threads(const struct terminal *terminal, const struct parts *threads)
{
    static const char *const columns[][4] = {{"user_s"},
                                             {"sys_s"},
                                             {"cpu_queue_s", "throttled_s", "steal_s"},
                                             {"lock_wait_s"},
                                             {"storage_wait_s"},
                                             {"peer_wait_s"},
                                             {"sleep_s"},
                                             {"idle_s", "other_wait_s"}};
    struct table table = {"lrrrrrrrrr"};
    table_cells(&table, "THREAD", "TIME", "USER", "SYS", "NO CPU", "LOCK", "DISK", "PEER", "SLEEP",
                "IDLE", NULL);
    for (size_t i = 0; i < threads->count && i < 30; i++) {
        double time_s = numbers_value(&threads->items[i]->metrics, "time_s");
        table_cells(&table, threads->items[i]->name, format_value(time_s, "s").s, NULL);
        for (size_t j = 0; j < COUNT_OF(columns); j++)
            table_cell(&table, "%.0f%%",
                       100 * sum_of(threads->items[i], columns[j]) / fmax(time_s, 1e-9));
    }
    print_table(terminal, &table);
}

char *why_experiment(const json_t *experiment)
{
    const char *label = fields_text(experiment, "label", "");
    const json_t *speedup = json_object_get(experiment, "speedup");
    const json_t *interval = json_object_get(speedup, "ci95");
    double low = json_number_value(json_array_get(interval, 0));
    double high = json_number_value(json_array_get(interval, 1));
    if (!interval)
        return alloc_printf("Not tried with %s: %s.", label, fields_text(speedup, "reason", ""));
    return alloc_printf("With %s it %s: %.2f× as fast (%.2f to %.2f, %zu pairs; %s).", label,
                        low > 1    ? "is faster"
                        : high < 1 ? "is slower"
                                   : "shows no clear change",
                        why_figure(experiment, "speedup"), low, high,
                        json_array_size(json_object_get(speedup, "samples")),
                        fields_text(experiment, "change", ""));
}

static void print_experiments(const struct terminal *terminal, const json_t *experiments)
{
    if (json_array_size(experiments))
        fputc('\n', terminal->out);
    for (size_t i = 0; i < json_array_size(experiments); i++) {
        char *outcome = why_experiment(json_array_get(experiments, i));
        terminal_hanging(terminal, "%s", outcome);
        free(outcome);
    }
}

static void print_basis(const struct terminal *terminal, const struct result *result)
{
    const json_t *sampling = json_object_get(result->extra, "sampling");
    uint64_t samples =
        fields_count(sampling, "samples", 0) + fields_count(sampling, "waits_seen", 0);
    double time_s = numbers_value(&result->metrics, "time_s");
    double idle_s = numbers_value(&result->metrics, "idle_s");
    double accounted_s = numbers_value(&result->metrics, "accounted_s");
    bool has_pmu = number_available(numbers_find(&result->counters, "backend_bound_memory"));
    struct label idle =
        label_printf(" Another %s of waiting held nothing up.", format_value(idle_s, "s").s);
    fputc('\n', terminal->out);
    terminal_paragraph(terminal, 0,
                       "Shares are of %s, the time of all threads in a run of %s, and are "
                       "estimated from %s sample%s%s.%s",
                       format_value(accounted_s, "s").s, format_value(time_s, "s").s,
                       format_grouped(samples).s, samples == 1 ? "" : "s",
                       has_pmu ? ", with hardware counters" : ", without hardware counters",
                       idle_s > accounted_s / 20 ? idle.s : "");
}

size_t text_view_why(const struct terminal *terminal, struct result_run run)
{
    const struct result *result = run.results[0];
    terminal_heading(terminal, "%s", fields_text(result->params, "command", result->name));
    print_verdicts(terminal, result);
    print_experiments(terminal, json_object_get(result->extra, "experiments"));
    print_causes(terminal, json_object_get(result->extra, "causes"));
    print_functions(terminal, json_object_get(result->extra, "functions"));
    text_regions(terminal, result);
    if (terminal->verbose && result->threads.count)
        print_threads(terminal, &result->threads);
    if (terminal->verbose) {
        fputc('\n', terminal->out);
        terminal_counters(terminal, &result->counters);
    }
    print_basis(terminal, result);
    return 1;
}
