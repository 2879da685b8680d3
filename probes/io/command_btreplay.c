/* micbench-btreplay: the options of micbench's replayer, for the run of mb io --replay. */
#include "cmd/cli/cli.h"
#include "probes/io/command_run.h"

enum {
    KEY_OVERWRITE = CLI_FIRST_KEY,
    KEY_REPLAY_WRAP
};

static const struct argp_option option_table[] = {
    {"direct", 'd', 0, 0, "Bypass the page cache (O_DIRECT)"},
    {"replay-loop", 'r', 0, 0, "Repeat the dump until --timeout"},
    {"replay-wrap", KEY_REPLAY_WRAP, 0, 0, "Wrap offsets that lie beyond a smaller target"},
    {"overwrite", KEY_OVERWRITE, 0, 0, "Allow the dump's writes on an existing file or device"},
    {0},
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct io_plan *plan = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &plan->options;
        break;
    case 'd':
        plan->settings.direct = true;
        break;
    case 'r':
        plan->settings.replay_loop = true;
        break;
    case KEY_REPLAY_WRAP:
        plan->settings.replay_wrap = true;
        break;
    case KEY_OVERWRITE:
        plan->settings.consent = IO_OVERWRITE;
        break;
    case ARGP_KEY_ARGS:
        plan->settings.replay_path = state->argv[state->next];
        plan->settings.targets = (const char *const *)state->argv + state->next + 1;
        plan->settings.target_count = state->argc - state->next - 1;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static int run(int argc, char **argv)
{
    struct io_plan plan = {.settings = {.pattern = IO_REPLAY, .engine = IO_ENGINE_SYNC}};
    cli_parse(&command_btreplay, 0, argc, argv, &plan);
    if (plan.settings.target_count != 1)
        cli_refuse("name a blktrace dump and then one target");
    return io_plan_carry_out(&plan);
}

static const struct argp argp = {
    option_table,
    parse_option,
    "DUMP TARGET",
    "Replay a blktrace dump on a block device or a file, flat out. mb io --replay does more.",
    measure_children,
};

const struct command command_btreplay = {"micbench-btreplay", "replay a blktrace dump", &argp, run};
