/* mb events: what this machine, or any CPU family, can count, with the formulas. */
#include "cmd/cli/cli.h"
#include "counters/listing.h"
#include "report/views.h"
#include "result/json.h"

enum {
    KEY_CPU = CLI_FIRST_KEY,
    KEY_ALL,
    KEY_JSON
};

struct events_options {
    const char *cpu;
    bool all, json;
};

static const struct argp_option option_table[] = {
    {"cpu", KEY_CPU, "FAMILY", 0,
     "Show that family's tables: zen4, sapphirerapids, neoverse-v2 and others"},
    {"all", KEY_ALL, NULL, 0, "Also list libpfm4's names for this CPU"},
    {"json", KEY_JSON, NULL, 0, "Print the list as JSON"},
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
    case KEY_JSON:
        options->json = true;
        return 0;
    case ARGP_KEY_END:
        if (options->cpu && options->all)
            cli_refuse("--cpu and --all contradict each other: libpfm4 lists only this CPU");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp events_argp = {
    option_table, parse_option, NULL,
    "Lists the counters that this machine can give, with their formulas, and the events that "
    "--events takes."};

static int run(int argc, char **argv)
{
    struct events_options options = {0};
    json_t *listing;
    struct error err;
    cli_parse(&command_events, 0, argc, argv, &options);
    if (options.cpu ? listing_of_family(options.cpu, &listing, &err) < 0
                    : listing_of_machine(options.all, &listing, &err) < 0)
        return cli_fail(&err);
    struct terminal terminal = terminal_on(stdout, false);
    if (options.json)
        json_print(stdout, listing);
    else
        text_events(&terminal, listing);
    json_decref(listing);
    return 0;
}

const struct command command_events = {"events", "what can be counted, with the formulas",
                                       &events_argp, run};
