/* mb plot: a recording's charts, through gnuplot. */
#include <string.h>

#include "base/clock.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/replay.h"
#include "report/gnuplot/plots.h"

enum {
    KEY_OFFSET = CLI_FIRST_KEY,
    KEY_READ_ONLY,
    KEY_WRITE_ONLY,
    KEY_READ_WRITE,
    KEY_IOPS_MAX,
    KEY_LEGEND_LIMIT,
    KEY_GNUPLOT
};

struct plot_options {
    struct replay_options replay;
    struct plot_settings settings;
    const char *direction_option;
    double offset_s;
    struct history history;
};

static const struct argp_option table[] = {
    {"output-dir", 'o', "FOLDER", 0, "Where the charts go (default: here)"},
    {"output-type", 'T', "pdf|png|svg", 0, "The charts' file format (default: pdf)"},
    {"prefix", 'p', "TEXT", 0, "Put this and a dash before each file's name"},
    {"save", 's', NULL, 0, "Also save each chart's gnuplot script and data"},
    {"offset-time", KEY_OFFSET, "SECONDS", 0, "Leave out the start of the recording"},
    {"plot-read-only", KEY_READ_ONLY, NULL, 0, "Draw only the disks' reads"},
    {"plot-write-only", KEY_WRITE_ONLY, NULL, 0, "Draw only the disks' writes"},
    {"plot-read-write", KEY_READ_WRITE, NULL, 0, "Draw both (the default)"},
    {"plot-iops-max", KEY_IOPS_MAX, "N", 0, "The top of the IOPS axis (default: fit)"},
    {"plot-numkey-threshold", KEY_LEGEND_LIMIT, "N", 0,
     "Draw no legend for more disks than this (default: 10)"},
    {"with-gnuplot", KEY_GNUPLOT, "PROGRAM", 0, "The gnuplot to run"},
    {0},
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
    struct plot_options *options = state->input;
    struct plot_settings *settings = &options->settings;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->replay;
        return 0;
    case 'o':
        settings->folder = arg;
        return 0;
    case 'T':
        settings->type = cli_choice("--output-type", arg, plot_type_names);
        return 0;
    case 'p':
        if (strchr(arg, '/'))
            cli_refuse("--prefix is a part of a file's name; name the folder with -o");
        settings->prefix = arg;
        return 0;
    case 's':
        settings->save = true;
        return 0;
    case KEY_OFFSET:
        options->offset_s = cli_seconds("--offset-time", arg, 0, 1e9);
        return 0;
    case KEY_READ_ONLY:
        cli_exclusive(&options->direction_option, "--plot-read-only");
        settings->hidden[DIRECTION_WRITE] = true;
        return 0;
    case KEY_WRITE_ONLY:
        cli_exclusive(&options->direction_option, "--plot-write-only");
        settings->hidden[DIRECTION_READ] = true;
        return 0;
    case KEY_READ_WRITE:
        cli_exclusive(&options->direction_option, "--plot-read-write");
        return 0;
    case KEY_IOPS_MAX:
        settings->iops_max = (double)cli_count("--plot-iops-max", arg, 0, UINT64_MAX);
        return 0;
    case KEY_LEGEND_LIMIT:
        settings->legend_limit = cli_count("--plot-numkey-threshold", arg, 0, UINT64_MAX);
        return 0;
    case KEY_GNUPLOT:
        settings->gnuplot = arg;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool keep(void *context, const struct usage *interval)
{
    struct plot_options *options = context;
    if ((double)interval->elapsed_ns / NS_PER_S > options->offset_s)
        history_add(&options->history, interval);
    return true;
}

static int draw(void *context, const struct usage *total, const struct recording_facts *facts,
                struct error *err)
{
    struct plot_options *options = context;
    if (options->history.count == 0)
        return error_set(err, ERR_INPUT,
                         "--offset-time %g leaves nothing: the recording lasts %.3f s",
                         options->offset_s, total->seconds);
    options->settings.recording = options->replay.path;
    options->settings.filter = perfmonger_disk_filter(&options->replay.style);
    struct plot_source source = {&options->history, facts->hostname, facts->first_unix_ns,
                                 options->offset_s};
    return plots_draw(&options->settings, &source, stdout, err);
}

static int run(int argc, char **argv)
{
    struct plot_options options = {
        .settings = {.gnuplot = "gnuplot", .prefix = "", .legend_limit = 10},
        .history.limit = PLOT_SPANS};
    struct error err;
    cli_parse(&command_plot, 0, argc, argv, &options);
    if (plots_check(&options.settings, &err) < 0)
        return cli_fail(&err);
    int code = replay(&options.replay, (struct replay_plan){keep, draw, &options});
    history_free(&options.history);
    return code;
}

static const struct argp argp = {
    table, parse, "LOG",
    "Draw a recording, mb's or PerfMonger's: CPU usage, each core, and the disks' IOPS, throughput "
    "and latency. It needs gnuplot.",
    replay_children};

const struct command command_plot = {"plot", "draw a recording's charts with gnuplot", &argp, run};
