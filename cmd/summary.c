/* mb summary: the averages of a recording. */
#include <stdlib.h>

#include "cmd/cli/cli.h"
#include "cmd/cli/replay.h"

enum {
    KEY_JSON = CLI_FIRST_KEY,
    KEY_NO_PAGER
};

struct summary_options {
    struct replay_options replay;
    bool json;
    const char *pager, *pager_option;
};

static const struct argp_option table[] = {
    {"json", KEY_JSON, NULL, 0, "Print one line of JSON"},
    {"pager", 'p', "COMMAND", 0, "On a terminal, show it with this (default: $PAGER)"},
    {"no-pager", KEY_NO_PAGER, NULL, 0, "Use no pager"},
    {0},
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
    struct summary_options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->replay;
        return 0;
    case KEY_JSON:
        options->json = true;
        return 0;
    case 'p':
    case KEY_NO_PAGER:
        cli_exclusive(&options->pager_option, key == 'p' ? "--pager" : "--no-pager");
        options->pager = arg;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int show(void *context, const struct usage *total, const struct recording_facts *facts,
                struct error *err)
{
    const struct summary_options *options = context;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return error_errno(err, ERR_MACHINE, "cannot make the summary");
    if (options->json)
        perfmonger_summary_json(out, total, &options->replay.style);
    else
        perfmonger_summary_text(out, total, options->replay.path, &options->replay.style);
    fclose(out);
    pager_show(options->pager, text);
    free(text);
    return 0;
}

static int run(int argc, char **argv)
{
    struct summary_options options = {.pager = getenv("PAGER")};
    cli_parse(&command_summary, 0, argc, argv, &options);
    return replay(&options.replay, (struct replay_plan){.finish = show, .context = &options});
}

static const struct argp argp = {
    table, parse, "LOG",
    "Print the average CPU and disk usage of a recording, mb's or PerfMonger's. The JSON has each "
    "core, the network, memory and pressure stall too.",
    replay_children};

const struct command command_summary = {"summary", "print a recording's averages", &argp, run};
