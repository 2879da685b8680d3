/* The options that all measuring commands share. */
#include <stdlib.h>

#include "cmd/cli/cli.h"
#include "cmd/cli/expect.h"
#include "cmd/cli/measure.h"

#define DEFAULT_MONITOR_S 0.1
#define MAX_REPEAT 100000
#define MAX_TIMEOUT_S 1e8

enum {
    KEY_REPEAT = 0x120,
    KEY_EVENTS,
    KEY_COUNTERS,
    KEY_MONITOR,
    KEY_DRY_RUN,
    KEY_CPUS,
    KEY_SEED,
    KEY_PAGES
};

/* `chosen` is the earlier choice, in which 0 is "auto" and leaves it open. */
static int choose_once(const char *option, const char *text, const char *const choices[],
                       int chosen)
{
    int choice = cli_choice(option, text, choices);
    if (chosen && choice != chosen)
        cli_refuse("%s %s and %s %s contradict each other; choose one", option, choices[chosen],
                   option, choices[choice]);
    return choice;
}

static const struct argp_option meter_table[] = {
    {"repeat", KEY_REPEAT, "N", 0, "Take N samples; a 95% interval needs at least 6"},
    {"events", KEY_EVENTS, "LIST", 0, "Also count these events (see mb events)"},
    {"counters", KEY_COUNTERS, "POLICY", 0,
     "Hardware counters: auto (use them if possible), off, require (fail without them) or "
     "simulated (by valgrind)"},
    {"monitor", KEY_MONITOR, "SECONDS", OPTION_ARG_OPTIONAL,
     "Also sample the whole system this often, and store that in the result (default: 0.1)"},
    {"dry-run", KEY_DRY_RUN, 0, 0,
     "Check the options and show where any threads of mb's would be pinned, but run nothing"},
    {0},
};

static error_t parse_meter(int key, char *arg, struct argp_state *state)
{
    struct measure_options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = state->child_inputs[1] = &options->output;
        options->run.seed = DEFAULT_SEED;
        break;
    case KEY_REPEAT:
        options->run.repeat = (unsigned)cli_count("--repeat", arg, 1, MAX_REPEAT);
        break;
    case KEY_EVENTS:
        alloc_append(&options->events, ",", "%s", arg);
        break;
    case KEY_COUNTERS:
        options->counters = choose_once("--counters", arg, counter_policy_names, options->counters);
        break;
    case KEY_MONITOR:
        options->monitor_s = arg ? cli_seconds("--monitor", arg, 0.01, 3600) : DEFAULT_MONITOR_S;
        break;
    case KEY_DRY_RUN:
        options->dry_run = true;
        break;
    case ARGP_KEY_END:
        if (options->events &&
            (options->counters == COUNTERS_OFF || options->counters == COUNTERS_SIMULATED))
            cli_refuse("--events and --counters %s contradict each other; choose one",
                       counter_policy_names[options->counters]);
        expect_refuse_unknown(&options->output, options->events);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child meter_children[] = {
    {&output_argp, 0, "Output:", 30}, {&expect_argp}, {0}};
const struct argp meter_argp = {meter_table, parse_meter, .children = meter_children};

static const struct argp_option measure_table[] = {
    {"threads", 'm', "N", 0, "Run N threads, each pinned to its own core"},
    {"multi", 0, 0, OPTION_ALIAS},
    {"affinity", 'a', "SPEC", 0,
     "Pin threads to CPUs and memory nodes, as THREADS:CPUS[:MEMNODES]. 0-3:n1:1 puts threads 0 to "
     "3 on the CPUs and memory of node 1"},
    {"cpus", KEY_CPUS, "LIST", 0, "Run only on these CPUs, such as 0-3,6"},
    {"timeout", 't', "SECONDS", 0, "Measure for this long in all, not counting set-up"},
    {"seed", KEY_SEED, "N", 0, "Seed for generated data and random orders (default: 1)"},
    {"pages", KEY_PAGES, "SIZE", 0,
     "Page size: auto, 4k, thp (transparent huge pages), or reserved 2m or 1g"},
    {0},
};

static error_t parse_measure(int key, char *arg, struct argp_state *state)
{
    struct measure_options *options = state->input;
    struct run_options *run = &options->run;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = options;
        break;
    case 'm':
        run->threads = (unsigned)cli_count("--threads", arg, 1, MAX_THREADS);
        break;
    case 'a':
        alloc_append(&options->affinity, "+", "%s", arg);
        run->affinity = options->affinity;
        break;
    case KEY_CPUS:
        run->cpus = arg;
        break;
    case 't':
        run->timeout_s = cli_seconds("--timeout", arg, 0.001, MAX_TIMEOUT_S);
        break;
    case KEY_SEED:
        run->seed = cli_count("--seed", arg, 0, UINT64_MAX);
        break;
    case KEY_PAGES:
        run->pages = choose_once("--pages", arg, pages_names, run->pages);
        break;
    case ARGP_KEY_END:
        if (run->cpus && run->affinity)
            cli_refuse("--cpus and --affinity contradict each other; choose one");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child meter_child[] = {{&meter_argp}, {0}};
const struct argp measure_argp = {measure_table, parse_measure, .children = meter_child};
const struct argp_child measure_children[] = {MEASURE_CHILD, {0}};

void measure_options_free(struct measure_options *options)
{
    output_options_free(&options->output);
    free(options->events);
    free(options->affinity);
    *options = (struct measure_options){0};
}
