/* The options of a program that calls mb_main, and how it runs its benchmarks. */
#include <regex.h>
#include <stdlib.h>

#include "cmd/cli/cli.h"
#include "cmd/cli/measure.h"
#include "cmd/commands.h"
#include "probes/bench/bench.h"

/* mb compare and mb run set it to json, so that they get the results and need not time the run. */
#define FORMAT_VARIABLE "MB_FORMAT"

/* The library holds this module alone. */
const struct module *const modules[] = {&module_bench, NULL};

enum {
    KEY_FILTER = CLI_FIRST_KEY,
    KEY_LIST
};

static const struct argp_option options[] = {
    {"filter", KEY_FILTER, "REGEX", 0, "Run only the benchmarks whose names match"},
    {"list", KEY_LIST, 0, 0, "Print the benchmarks' names, and run nothing"},
    {0},
};

struct request {
    struct measure_options measure;
    char *filter; /* every --filter, joined by | */
    bool list;
    struct bench_cases cases;
};

static void refuse_unusable(const struct measure_options *measure)
{
    if (measure->counters == COUNTERS_SIMULATED)
        cli_refuse("--counters simulated needs a fixed amount of work, and MB_LOOP runs for a "
                   "fixed time; use --counters auto");
    if (measure->run.pages != PAGES_AUTO)
        cli_refuse("--pages has no effect, since a benchmark allocates its own memory; drop it");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->measure;
        return 0;
    case KEY_FILTER:
        alloc_append(&request->filter, "|", "%s", arg);
        return 0;
    case KEY_LIST:
        request->list = true;
        return 0;
    case ARGP_KEY_END:
        refuse_unusable(&request->measure);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int apply_filter(struct bench_cases *cases, const char *filter, struct error *err)
{
    regex_t pattern;
    int problem = regcomp(&pattern, filter, REG_EXTENDED | REG_NOSUB);
    if (problem) {
        char reason[128];
        regerror(problem, &pattern, reason, sizeof reason);
        return error_set(err, ERR_INPUT, "--filter: '%s' is no regular expression: %s", filter,
                         reason);
    }
    struct bench_cases kept = {0};
    for (size_t i = 0; i < cases->count; i++)
        if (regexec(&pattern, cases->items[i].name, 0, NULL, 0) == 0) {
            APPEND(kept.items, kept.count, cases->items[i]);
            cases->items[i].name = NULL;
        }
    cases_free(cases);
    *cases = kept;
    regfree(&pattern);
    if (!kept.count)
        return error_set(err, ERR_INPUT, "no benchmark matches '%s'; --list prints their names",
                         filter);
    return 0;
}

static int check_plan(const struct bench *bench, void *input, struct error *err)
{
    const struct request *request = input;
    const struct run_options *run = &request->measure.run;
    for (size_t i = 0; i < request->cases.count; i++) {
        const struct bench_case *item = &request->cases.items[i];
        if ((run->threads || run->affinity) && case_argument(item, "threads"))
            return error_set(err, ERR_INPUT,
                             "%s chooses its own threads; drop %s, or leave it out with --filter",
                             item->benchmark->name, run->threads ? "--threads" : "--affinity");
        if (run->seed != DEFAULT_SEED && case_argument(item, "seed"))
            return error_set(err, ERR_INPUT,
                             "%s chooses its own seed; drop --seed, or leave it out with --filter",
                             item->benchmark->name);
    }
    return 0;
}

static int run_plan(struct bench *bench, void *input, struct error *err)
{
    const struct request *request = input;
    for (size_t i = 0; i < request->cases.count; i++)
        if (bench_measure_case(bench, &request->measure.run, &request->cases.items[i], err) < 0)
            return -1;
    return 0;
}

static int run(int argc, char **argv)
{
    struct request request = {0};
    struct error err = {0};
    cli_parse(&command_bench, 0, argc, argv, &request);
    const char *format = getenv(FORMAT_VARIABLE);
    if (format && *format && !request.measure.output.format_option)
        request.measure.output.format = cli_choice(FORMAT_VARIABLE, format, format_names);
    int code = 0;
    if (cases_add_registered(&request.cases, &err) < 0 ||
        (request.filter && apply_filter(&request.cases, request.filter, &err) < 0))
        code = cli_fail(&err);
    else if (request.list)
        for (size_t i = 0; i < request.cases.count; i++)
            puts(request.cases.items[i].name);
    else
        code = measure(&request.measure, (struct measure_plan){check_plan, run_plan, &request});
    measure_options_free(&request.measure);
    cases_free(&request.cases);
    free(request.filter);
    return code;
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .doc = "Run this program's benchmarks, each for half a second unless --timeout is given. "
           "'man libmb' is the manual.",
    .children = measure_children,
};

const struct command command_bench = {BENCH_PROBE_NAME, "a program's own benchmarks", &argp, run};
