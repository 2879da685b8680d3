/* The choice between mb's output and PerfMonger's own. */
#include "cmd/cli/replay.h"

#include "cmd/cli/cli.h"

enum {
    KEY_FORMAT = 0x1ce
};

static const struct argp_option table[] = {
    {"format", KEY_FORMAT, "mb|perfmonger", 0,
     "With perfmonger, match PerfMonger exactly: only its keys, and a disk total that counts both "
     "a disk and its partitions"},
    {0},
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
    static const char *const formats[] = {"mb", "perfmonger", NULL};
    struct perfmonger_style *style = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        style->exact = invocation.persona == PERSONA_PERFMONGER;
        return 0;
    case KEY_FORMAT:
        style->exact = cli_choice("--format", arg, formats) == 1;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp style_argp = {table, parse};
