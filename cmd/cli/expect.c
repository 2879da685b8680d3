#include "cmd/cli/expect.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "counters/plan.h"
#include "import/benchmarks.h"
#include "module/module.h"
#include "result/expectation.h"

#define KEY_EXPECT 0x110

struct search {
    struct suggestion nearest;
    bool found;
};

/* A count is also reported for each operation, as in dram_fills_per_row. */
static void offer_counter(struct search *search, const char *name)
{
    const char *typed = search->nearest.typed;
    if (text_starts_with(typed, name))
        search->found |= !typed[strlen(name)] || text_starts_with(typed + strlen(name), "_per_");
    suggestion_offer(&search->nearest, name);
}

static void offer_metrics(struct search *search, const struct metric_description *metrics)
{
    for (; metrics && metrics->name; metrics++)
        suggestion_offer(&search->nearest, metrics->name);
}

/* A module with no metrics of its own, such as the survey, reports those of the others.
 * `imported` lists the metrics of other tools, or is NULL where no tool's output is read. */
static struct search search_for(const char *name, const struct module *module,
                                const struct metric *const *imported)
{
    struct search search = {.nearest.typed = name};
    for (const struct module *const *each = modules; *each; each++) {
        if (module && module->metrics && *each != module)
            continue;
        search.found |= module_metric(*each, name) != NULL;
        offer_metrics(&search, (*each)->metrics);
        offer_metrics(&search, (*each)->shared_metrics);
    }
    for (; imported && *imported; imported++)
        offer_counter(&search, (*imported)->name);
    for (int i = 0; i < CATALOG_SIZE; i++)
        offer_counter(&search, catalog[i].metric.name);
    for (int i = 0; i < SOFTWARE_COUNT; i++)
        offer_counter(&search, software_metrics[i].name);
    for (int i = 0; i < SIMULATED_COUNT; i++)
        offer_counter(&search, simulated_metrics[i].name);
    return search;
}

static int refuse(const char *text, const struct search *search, struct error *err)
{
    const char *best = search->nearest.best;
    return error_set(err, ERR_INPUT, "--expect '%s': no result has a metric or counter %s; %s%s",
                     text, search->nearest.typed,
                     best ? "the nearest is " : "--json shows their names", best ? best : "");
}

/* The names of the events that a line asks for are known only once it has run. */
static bool asks_for_events(const struct words *words)
{
    for (size_t i = 0; i < words->count && strcmp(words->items[i], "--") != 0; i++)
        if (text_starts_with(words->items[i], "--events"))
            return true;
    return false;
}

int expect_check_suite(const struct suite *suite, struct error *err)
{
    for (const struct benchmark *line = suite->benchmarks; line < suite->benchmarks + suite->count;
         line++)
        for (size_t i = 0; i < line->expectations.count; i++) {
            const char *text = line->expectations.items[i];
            struct expectation expectation;
            if (expectation_parse(text, &expectation, err) < 0)
                return suite_blame(suite, line->line, err);
            const char *command = line->words.items[0];
            struct search search =
                search_for(expectation.figure, module_named(command),
                           strcmp(command, "stat") == 0 ? imported_metrics : NULL);
            if (!search.found && !asks_for_events(&line->words) && refuse(text, &search, err) < 0)
                return suite_blame(suite, line->line, err);
        }
    return 0;
}

int expect_check_spelling(const char *text, const char *events, struct error *err)
{
    struct expectation expectation;
    if (expectation_parse(text, &expectation, err) < 0)
        return -1;
    const char *name = expectation.figure, *unit = strrchr(name, '_');
    struct search search = search_for(name, NULL, imported_metrics);
    if (search.found || !search.nearest.best || search.nearest.distance > 1 ||
        (events && strstr(events, name)))
        return 0;
    /* Another unit or another percentile, as in latency_us, is likely to be meant. */
    if (strpbrk(name, "0123456789") ||
        (unit && strncmp(name, search.nearest.best, (size_t)(unit - name) + 1) == 0))
        return 0;
    return refuse(text, &search, err);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct output_options *options = state->input;
    struct error err;
    if (key != KEY_EXPECT)
        return ARGP_ERR_UNKNOWN;
    if (expectation_parse(arg, &(struct expectation){0}, &err) < 0)
        cli_refuse("%s", err.message);
    APPEND(options->expectations, options->expectation_count, arg);
    return 0;
}

static const struct argp_option option_table[] = {
    {"expect", KEY_EXPECT, "LIMIT", 0,
     "Exit 1 unless the results meet this limit, such as 'latency_ns<120' or 'iops>100k'"},
    {0},
};

const struct argp expect_argp = {option_table, parse_option};

void expect_refuse_unknown(const struct output_options *options, const char *events)
{
    const struct module *module = module_named(invocation.command->name);
    for (size_t i = 0; i < options->expectation_count && !events; i++) {
        struct expectation expectation;
        struct error err;
        expectation_parse(options->expectations[i], &expectation, &err);
        struct search search = search_for(expectation.figure, module, NULL);
        if (!search.found && refuse(options->expectations[i], &search, &err) < 0)
            cli_refuse("%s", err.message);
    }
}

int expect_store(const struct output_options *options, struct document *document)
{
    int code = 0;
    struct error err;
    for (size_t i = 0; i < options->expectation_count && document->result_count; i++)
        if (expectation_store(options->expectations[i], document, &err) < 0 &&
            !document->interrupted)
            code = cli_fail(&err);
    return code;
}

int expect_report(const struct document *document)
{
    struct expectation_outcomes outcomes = {0};
    expectations_check_stored(document, &outcomes);
    for (size_t i = 0; i < outcomes.count; i++) {
        char *text = expectation_describe(&outcomes.items[i]);
        if (!outcomes.items[i].met)
            cli_note("%s: %s", outcomes.items[i].name, text);
        free(text);
    }
    size_t failures = expectation_failure_count(&outcomes);
    expectation_outcomes_free(&outcomes);
    return failures ? ERR_CHECK : 0;
}
