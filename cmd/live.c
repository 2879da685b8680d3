/* mb live: a line of JSON for each interval, as it ends. */
#include <signal.h>
#include <string.h>

#include "base/interrupt.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/replay.h"
#include "cmd/cli/sampling.h"

enum {
    KEY_PRETTY = CLI_FIRST_KEY
};

struct live {
    struct sampling_options common;
    struct perfmonger_style style;
    struct usage interval;
    struct recording_writer *writer;
    bool verbose;
};

static const struct argp_option table[] = {
    {"color", 'c', NULL, 0, "Colour the JSON"},
    {"pretty", KEY_PRETTY, NULL, 0, "Indent the JSON"},
    {"verbose", 'v', NULL, 0, "Say when sampling starts"},
    {0},
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
    struct live *live = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &live->common;
        state->child_inputs[1] = &live->style;
        return 0;
    case 'c':
        live->style.colour = true;
        return 0;
    case KEY_PRETTY:
        live->style.pretty = true;
        return 0;
    case 'v':
        live->verbose = true;
        return 0;
    case ARGP_KEY_ARG:
        cli_refuse("unexpected '%s'; mb play shows a recording", arg);
    case ARGP_KEY_END:
        /* PerfMonger's live takes --no-gzip, though it has no log. */
        if (!live->style.exact)
            sampling_options_need_log(&live->common);
        if (live->common.log.path && strcmp(live->common.log.path, "-") == 0)
            cli_refuse("standard output is taken by the live lines; name a file with -l");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int show(void *context, const struct watch_tick *tick, struct error *err)
{
    struct live *live = context;
    if (live->writer && recording_write(live->writer, tick, err) < 0)
        return -1;
    if (!tick->previous) {
        if (live->verbose)
            cli_note("sampling every %g s", live->common.sampling.interval_s);
        return 0;
    }
    usage_between(&live->interval, tick->previous, tick->snapshot);
    perfmonger_interval_json(stdout, &live->interval, &live->style);
    if (fflush(stdout) == 0 || interrupted())
        return 0;
    error_record_errno(err, ERR_MACHINE, "cannot write to standard output");
    clearerr(stdout); /* or it would be reported again at exit */
    return -1;
}

/* While it is held, a reader that leaves ends the run with an error, so the log gets its end. */
static void hold_sigpipe(bool hold)
{
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    sigprocmask(hold ? SIG_BLOCK : SIG_UNBLOCK, &broken_pipe, NULL);
}

static int run(int argc, char **argv)
{
    struct live live = {0};
    const struct sampling_options *common = &live.common;
    struct watch *watch = NULL;
    struct error err;
    cli_parse(&command_live, 0, argc, argv, &live);
    interrupt_catch();
    hold_sigpipe(true);
    bool failed = watch_open(&common->sampling, &watch, &err) < 0 ||
                  (common->log.path &&
                   recording_create(&common->log, &common->sampling, &live.writer, &err) < 0) ||
                  watch_run(watch, (struct watch_sink){show, &live}, &err) < 0;
    failed |= live.writer && recording_finish(live.writer, &err) < 0;
    hold_sigpipe(false);
    watch_close(watch);
    usage_free(&live.interval);
    sampling_options_free(&live.common);
    return failed ? cli_fail(&err) : 0;
}

static const struct argp argp = {
    table, parse,
    .doc = "Print what the whole system did in each interval, a line of JSON at a time, until "
           "Ctrl-C or --timeout. With -l it records too.",
    .children = (const struct argp_child[]){{&recording_argp}, {&style_argp}, {0}}};

const struct command command_live = {"live", "print the system's activity as it happens", &argp,
                                     run};
