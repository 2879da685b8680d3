/* The text of mb events --check. */
#include <math.h>
#include <string.h>

#include "report/views.h"

static bool has_verdict(const json_t *check, const char *verdict)
{
    return strcmp(fields_text(check, "verdict", ""), verdict) == 0;
}

static struct label format_figure(double value, const char *unit)
{
    if (isnan(value))
        return label_printf("n/a");
    if (strcmp(unit, "ns") == 0)
        return format_ns(value);
    if (strcmp(unit, "percent") == 0)
        return label_printf("%.3g%%", round(10 * value) / 10);
    return label_printf("%.4g", round(1000 * value) / 1000);
}

static void add_row(struct table *table, const json_t *check, const json_t *previous)
{
    const char *work = fields_text(check, "work", ""), *pmu = fields_text(check, "pmu", NULL);
    const char *unit = fields_text(check, "unit", ""), *per = fields_text(check, "per", NULL);
    const json_t *expected = json_object_get(check, "expected");
    if (strcmp(work, fields_text(previous, "work", "")) == 0)
        table_cells(table, "", NULL);
    else
        table_cell(table, "%s%s%s", work, pmu ? " " : "", pmu ? pmu : "");
    table_cell(table, "%s%s%s", fields_text(check, "counter", ""), per ? "/" : "", per ? per : "");
    if (expected)
        table_cell(table, "%s to %s",
                   format_figure(json_number_value(json_array_get(expected, 0)), unit).s,
                   format_figure(json_number_value(json_array_get(expected, 1)), unit).s);
    else
        table_cells(table, "0% to 100%", NULL);
    table_cells(table, format_figure(fields_real(check, "counted", NAN), unit).s,
                has_verdict(check, "wrong") ? "WRONG" : fields_text(check, "verdict", ""), NULL);
}

static void print_verdict(const struct terminal *terminal, const json_t *report, size_t right,
                          size_t wrong)
{
    fputc('\n', terminal->out);
    if (wrong)
        terminal_paragraph(
            terminal, 0,
            "%zu of %zu checks failed. Do not trust the counters marked WRONG on this "
            "machine. To report it, send mb's maintainers the file from 'mb events "
            "--check -o check.json'.",
            wrong, right + wrong);
    else
        terminal_paragraph(terminal, 0, "All %zu checks passed.%s", right,
                           fields_bool(report, "pmu", false)
                               ? ""
                               : " They cover only the software events, since no hardware "
                                 "counter can be read here.");
}

void text_events_check(const struct terminal *terminal, const json_t *report)
{
    const json_t *checks = json_object_get(report, "checks"), *check, *previous = NULL;
    struct table table = {"llrrl"};
    struct numbers absent = {0};
    size_t i, right = 0, wrong = 0;
    terminal_heading(terminal, "Counters against known work · %s",
                     fields_text(report, "title", ""));
    table_cells(&table, "TEST", "COUNTER", "EXPECTED", "COUNTED", "VERDICT", NULL);
    json_array_foreach (checks, i, check) {
        right += has_verdict(check, "right");
        wrong += has_verdict(check, "wrong");
        if (has_verdict(check, "absent")) {
            numbers_unavailable(&absent, &(struct metric){fields_text(check, "counter", ""), ""},
                                "%s", fields_text(check, "reason", ""));
            continue;
        }
        add_row(&table, check, previous);
        previous = check;
    }
    table_print(terminal, &table);
    if (absent.count)
        fputc('\n', terminal->out);
    terminal_missing_counters(terminal, &absent);
    numbers_free(&absent);
    json_array_foreach (checks, i, check) {
        const char *reason = fields_text(check, "reason", NULL);
        if (reason && !has_verdict(check, "absent"))
            terminal_paragraph(terminal, 2, "%s: %s", fields_text(check, "counter", ""), reason);
    }
    print_verdict(terminal, report, right, wrong);
}
