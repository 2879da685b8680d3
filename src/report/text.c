/* A document as text: hands each set of results to its probe's view. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "report/report.h"
#include "report/views.h"
#include "result/digest.h"
#include "result/imported.h"
#include "result/string_table.h"

static void print_numbers(const struct terminal *terminal, const struct numbers *numbers)
{
    struct table table = {"lrrl"};
    table_cells(&table, "METRIC", "VALUE", "", "SOURCE", NULL);
    for (size_t i = 0; i < numbers->count; i++) {
        const struct number *number = numbers->items[i];
        table_cells(&table, number->name, terminal_value(number).s, terminal_spread(number).s,
                    source_names[number->source], NULL);
    }
    table_print(terminal, &table);
    terminal_missing_counters(terminal, numbers);
}

void text_view_general(const struct terminal *terminal, const struct result *result)
{
    terminal_heading(terminal, "%s", result->name);
    print_numbers(terminal, &result->metrics);
    for (size_t i = 0; i < result->phases.count; i++) {
        const struct part *phase = result->phases.items[i];
        terminal_number(terminal, phase->name, numbers_find(&phase->metrics, "time_s"));
    }
    if (result->counters.count)
        fputc('\n', terminal->out);
    terminal_counters(terminal, &result->counters);
}

/* The keys, most significant first: is it a summary; its axis; its value there; its curve; and its
 * place in the file. Axes and curves are numbered as they first appear. */
struct ranked_result {
    double keys[5];
    struct result *result;
};

static int by_keys(const void *left, const void *right)
{
    const struct ranked_result *a = left, *b = right;
    for (size_t i = 0; i < COUNT_OF(a->keys); i++)
        if (a->keys[i] != b->keys[i])
            return a->keys[i] < b->keys[i] ? -1 : 1;
    return 0;
}

/* A set in the order that its view expects, whatever the order in the file, for the caller to free.
 */
static struct result **in_order(struct result *const *set, size_t count)
{
    struct ranked_result *ranked = alloc_zeroed(count, sizeof(*ranked));
    struct result **results = alloc_zeroed(count, sizeof(struct result *));
    struct string_table names = {0};
    for (size_t i = 0; i < count; i++) {
        size_t axis = string_table_add(&names, fields_text(set[i]->axis, "name", ""));
        size_t curve = string_table_add(&names, fields_text(set[i]->axis, "sweep", ""));
        ranked[i] = (struct ranked_result){{result_has_role(set[i], "summary"), (double)axis,
                                            fields_real(set[i]->axis, "value", 0), (double)curve,
                                            (double)i},
                                           set[i]};
    }
    qsort(ranked, count, sizeof(*ranked), by_keys);
    for (size_t i = 0; i < count; i++)
        results[i] = ranked[i].result;
    string_table_free(&names);
    free(ranked);
    return results;
}

static void print_results(const struct terminal *terminal, const struct document *document)
{
    for (size_t first = 0, end = 0; first < document->result_count; first = end) {
        while (end < document->result_count &&
               results_share_set(document->results[first], document->results[end]))
            end++;
        const struct module *module = module_named(document->results[first]->probe);
        struct result **set = in_order(document->results + first, end - first);
        for (size_t at = 0; at < end - first;) {
            if (first + at)
                fputc('\n', terminal->out);
            struct result_run run = {document, set + at, end - first - at};
            /* Another tool's result lacks the parameters that a module's view describes. */
            bool has_view = module && module->text && !result_imported_from(set[at]);
            size_t shown = has_view ? module->text(terminal, run) : 0;
            if (!shown)
                text_view_general(terminal, set[at]);
            at += shown ? shown : 1;
        }
        free(set);
    }
}

/* One line for each metric that the results hold, under the name that --expect and JSON use. */
static void print_meanings(const struct terminal *terminal, const struct document *document)
{
    json_t *said = json_object();
    for (size_t i = 0; i < document->result_count; i++) {
        const struct result *result = document->results[i];
        for (size_t j = 0; j < result->metrics.count; j++) {
            const struct metric_description *metric =
                module_metric(module_named(result->probe), result->metrics.items[j]->name);
            struct label key = label_printf("%s %s", result->probe, metric ? metric->name : "");
            if (!metric || json_object_get(said, key.s))
                continue;
            fputs(json_object_size(said) ? "" : "\nWhat the metrics mean:\n", terminal->out);
            terminal_hanging(terminal, "%s: %s.", key.s, metric->meaning);
            fields_set_bool(said, key.s, true);
        }
    }
    json_decref(said);
}

/* Its few results are timelines, which belong on the survey's screen. */
static bool is_long_run(const struct document *document)
{
    return document->result_count && !strcmp(result_set_kind(document->results[0]), "long_run");
}

void report_text(const struct terminal *terminal, const struct document *document)
{
    bool survey = digest_present(document);
    bool is_list = json_object_get(document->extra, "suite") || document_imported_from(document);
    if (is_list && !terminal->verbose)
        text_view_suite(terminal, document);
    else if (!survey || terminal->verbose)
        print_results(terminal, document);
    if (terminal->verbose)
        print_meanings(terminal, document);
    if (survey && terminal->verbose)
        fputc('\n', terminal->out);
    if (survey)
        text_view_survey(terminal, document);
    if (survey && !terminal->verbose && is_long_run(document)) {
        fputc('\n', terminal->out);
        print_results(terminal, document);
    }
    if (json_object_get(document->extra, "timeline")) {
        fputc('\n', terminal->out);
        text_view_timeline(terminal, document);
    }
}
