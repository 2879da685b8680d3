/* A suite's answers, a row for each figure that mb compare would gate on. */
#include "report/views.h"

#include <stdlib.h>

#include "compare/gated.h"
#include "result/expectation.h"
#include "result/imported.h"

static const char *standing(const struct result *result)
{
    if (result_ok(result) && result_warning(result, SKIPPED_WARNING))
        return "skipped";
    return !result_ok(result) ? "failed" : result->partial ? "partial" : "";
}

static void add_rows(struct table *table, const struct result *result, bool in_suite)
{
    size_t count, rows = 0;
    struct figure *figures = gated_figures(result, &(struct criteria){0}, &count);
    for (size_t i = 0; i < count && result_ok(result); i++) {
        const struct number *number = figures[i].number;
        if (!figures[i].gated && in_suite)
            continue;
        bool first = rows++ == 0;
        const char *note = number->source == SOURCE_MEASURED ? "" : source_names[number->source];
        if (in_suite && result_imported_from(result))
            note = result_imported_from(result);
        table_cells(table, first ? result->name : "", number->name, terminal_value(number).s,
                    terminal_spread(number).s, first && result->partial ? standing(result) : note,
                    NULL);
    }
    if (rows == 0)
        table_cells(table, result->name, "", "", "", standing(result), NULL);
    free(figures);
}

static void print_expectations(const struct terminal *terminal, const struct document *document)
{
    struct expectation_outcomes outcomes = {0};
    expectations_check_stored(document, &outcomes);
    if (outcomes.count > 0) {
        fputc('\n', terminal->out);
        terminal_paragraph(terminal, 0, "Expectations met: %zu of %zu.",
                           outcomes.count - expectation_failure_count(&outcomes), outcomes.count);
    }
    expectation_outcomes_free(&outcomes);
}

void text_view_suite(const struct terminal *terminal, const struct document *document)
{
    const json_t *suite = json_object_get(document->extra, "suite");
    uint64_t rounds = fields_count(suite, "rounds", 0);
    if (!suite)
        terminal_heading(terminal, "Results of %s · -v shows each in full",
                         document_imported_from(document));
    else
        terminal_heading(terminal, "Suite '%s' · median of %s round%s · -v shows each in full",
                         fields_text(suite, "name", ""), format_grouped(rounds).s,
                         rounds == 1 ? "" : "s");
    struct table table = {.alignment = "llrrl"};
    table_cells(&table, "BENCHMARK", "METRIC", "VALUE", "95%", "", NULL);
    for (size_t i = 0; i < document->result_count; i++)
        add_rows(&table, document->results[i], suite != NULL);
    table_print(terminal, &table);
    print_expectations(terminal, document);
}
