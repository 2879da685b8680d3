/* Counters as a table, and one line for each reason that others are missing. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/terminal.h"

#define PER "_per_"
#define LONGEST_PAIRED_NAME 20

static bool missing_for(const struct number *number, const char *reason)
{
    return !number_available(number) && !strcmp(number->reason, reason);
}

/* The first few names stand for the rest, unless all are asked for. */
static void print_reason(const struct terminal *terminal, const struct numbers *counters,
                         size_t first)
{
    const char *reason = counters->items[first]->reason;
    char *names = alloc_string(counters->items[first]->name);
    size_t listed = 1, unlisted = 0;
    for (size_t i = first + 1; i < counters->count; i++) {
        if (!missing_for(counters->items[i], reason))
            continue;
        if (listed >= 3 && !terminal->verbose) {
            unlisted++;
            continue;
        }
        char *longer = alloc_printf("%s, %s", names, counters->items[i]->name);
        free(names);
        names = longer;
        listed++;
    }
    terminal_paragraph(terminal, 2, "%s%s unavailable: %s", names,
                       unlisted ? label_printf(" and %zu more", unlisted).s : "", reason);
    free(names);
}

void terminal_missing_counters(const struct terminal *terminal, const struct numbers *counters)
{
    for (size_t i = 0; i < counters->count; i++) {
        bool said = number_available(counters->items[i]);
        for (size_t before = 0; !said && before < i; before++)
            said = missing_for(counters->items[before], counters->items[i]->reason);
        if (!said)
            print_reason(terminal, counters, i);
    }
}

/* A scaled count shows its share of the time in its own row, and a count for one operation has the
 * method of its count. */
static bool needs_method(const struct number *number)
{
    return number->source == SOURCE_ESTIMATED && number->method &&
           !text_starts_with(number->method, METHOD_SCALED) && !strstr(number->name, PER);
}

void terminal_counter_notes(const struct terminal *terminal, const struct numbers *counters)
{
    for (size_t i = 0; i < counters->count; i++) {
        const struct number *number = counters->items[i];
        bool said = !needs_method(number);
        for (size_t before = 0; !said && before < i; before++)
            said = needs_method(counters->items[before]) &&
                   !strcmp(counters->items[before]->method, number->method);
        if (!said)
            terminal_paragraph(terminal, 2, "%s is estimated: %s", number->name, number->method);
    }
    terminal_missing_counters(terminal, counters);
}

static struct label caveat(const struct number *number)
{
    bool user = number->scope && !strcmp(number->scope, "user");
    if (number->running < 0.995)
        return label_printf("%s%.0f%% of %stime", user ? "user, " : "", 100 * number->running,
                            user ? "" : "the ");
    return label_printf("%s", user ? "user mode" : "");
}

/* Is `number` the count `of` for one operation, as dram_fills_per_row is? */
static bool is_per_op(const struct number *number, const struct number *of)
{
    return number_available(number) && number_available(of) &&
           text_starts_with(number->name, of->name) &&
           text_starts_with(number->name + strlen(of->name), PER);
}

/* A count is shown to the last digit, unless it is an estimate. */
static struct label value_of(const struct number *number)
{
    double value = number->value;
    if (strcmp(number->unit, "count") != 0 || number->source == SOURCE_ESTIMATED ||
        !(value >= 1000 && value < 1e15))
        return terminal_value(number);
    return label_printf("%s%s", number->source == SOURCE_SIMULATED ? "~" : "",
                        format_grouped((uint64_t)llround(value)).s);
}

static void print_in_pairs(const struct terminal *terminal, const struct numbers *counters)
{
    struct table table = {"lrlr"};
    size_t shown = 0;
    table_cells(&table, "", "", "", "", NULL);
    for (size_t i = 0; i < counters->count; i++) {
        const struct number *number = counters->items[i];
        if (!number_available(number))
            continue;
        table_cell(&table, "%s%s", shown++ % 2 ? "  " : "", number->name);
        table_cell(&table, "%s", value_of(number).s);
    }
    table_print(terminal, &table);
}

/* A count for one operation follows its count, and shares its row. */
static void print_in_rows(const struct terminal *terminal, const struct numbers *counters)
{
    struct table table = {"lrrll"};
    table_cells(&table, "", "", "", "", "", NULL);
    for (size_t i = 0; i < counters->count; i++) {
        const struct number *number = counters->items[i];
        if (!number_available(number))
            continue;
        table_cells(&table, number->name, value_of(number).s, NULL);
        if (i + 1 < counters->count && is_per_op(counters->items[i + 1], number)) {
            const struct number *per_op = counters->items[++i];
            table_cell(&table, "%s/%s", terminal_value(per_op).s,
                       per_op->name + strlen(number->name) + strlen(PER));
        } else {
            table_cells(&table, "", NULL);
        }
        table_cells(&table, source_names[number->source], caveat(number).s, NULL);
    }
    table_print(terminal, &table);
}

void terminal_counters(const struct terminal *terminal, const struct numbers *counters)
{
    bool plain = true;
    for (size_t i = 0; i < counters->count; i++) {
        const struct number *number = counters->items[i];
        plain &=
            !number_available(number) || (number->source == SOURCE_MEASURED && !*caveat(number).s &&
                                          strlen(number->name) <= LONGEST_PAIRED_NAME);
    }
    if (plain)
        print_in_pairs(terminal, counters);
    else
        print_in_rows(terminal, counters);
    terminal_counter_notes(terminal, counters);
}
