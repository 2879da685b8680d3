/* mb events: what this machine, or any CPU family, can count, with the formulas; and whether the
 * counters are right. */
#include "base/file.h"
#include "cmd/cli/cli.h"
#include "counters/counters.h"
#include "counters/self_check.h"
#include "report/views.h"
#include "result/json.h"

enum {
    KEY_CPU = CLI_FIRST_KEY,
    KEY_ALL,
    KEY_CHECK,
    KEY_JSON
};

struct events_options {
    const char *cpu, *path;
    bool all, check, json;
};

static const struct argp_option option_table[] = {
    {"cpu", KEY_CPU, "FAMILY", 0,
     "Show the counters of another CPU, such as zen4, sapphirerapids or neoverse-v2"},
    {"all", KEY_ALL, NULL, 0, "Also list libpfm4's names for this CPU"},
    {"check", KEY_CHECK, NULL, 0,
     "Count work whose answer is known, and exit 1 if a counter is wrong"},
    {"json", KEY_JSON, NULL, 0, "Print JSON"},
    {"output", 'o', "FILE", 0, "Also save the JSON"},
    {0},
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct events_options *options = state->input;
    switch (key) {
    case KEY_CPU:
        if (options->cpu)
            cli_refuse("--cpu is given twice; choose one");
        options->cpu = arg;
        return 0;
    case KEY_ALL:
        options->all = true;
        return 0;
    case KEY_CHECK:
        options->check = true;
        return 0;
    case 'o':
        options->path = arg;
        return 0;
    case KEY_JSON:
        options->json = true;
        return 0;
    case ARGP_KEY_END:
        if (options->cpu && options->all)
            cli_refuse("--cpu and --all contradict each other: libpfm4 lists only this CPU");
        if (options->check && (options->cpu || options->all))
            cli_refuse("--check and %s contradict each other: the check counts this machine's "
                       "built-in counters",
                       options->cpu ? "--cpu" : "--all");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp events_argp = {
    option_table, parse_option, NULL,
    "Lists the counters that this machine can give, with their formulas, and the events that "
    "--events takes. With --check, it tests that they count correctly."};

static int examine(const struct events_options *options, json_t **report, struct error *err)
{
    if (options->check)
        return counters_self_check(report, err);
    return options->cpu ? listing_of_family(options->cpu, report, err)
                        : listing_of_machine(options->all, report, err);
}

static int save(const json_t *report, const char *path, struct error *err)
{
    struct atomic_file file;
    if (atomic_file_open(&file, path, err) < 0)
        return -1;
    json_print(file.stream, report);
    return atomic_file_commit(&file, err);
}

static int run(int argc, char **argv)
{
    struct events_options options = {0};
    json_t *report;
    struct error err;
    cli_parse(&command_events, 0, argc, argv, &options);
    if ((options.path && file_check_writable(options.path, &err) < 0) ||
        examine(&options, &report, &err) < 0)
        return cli_fail(&err);
    struct terminal terminal = terminal_on(stdout, false);
    if (options.json)
        json_print(stdout, report);
    else
        (options.check ? text_events_check : text_events)(&terminal, report);
    int code = fields_bool(report, "ok", true) ? 0 : ERR_CHECK;
    if (options.path && save(report, options.path, &err) < 0)
        code = cli_fail(&err);
    json_decref(report);
    return code;
}

const struct command command_events = {"events", "what can be counted, with the formulas",
                                       &events_argp, run};
