/* mb record: samples the whole system into a file, in the foreground or the background. */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/sampling.h"
#include "monitor/session.h"
#include "report/monitor/system_text.h"

enum {
    KEY_BACKGROUND = CLI_FIRST_KEY,
    KEY_STATUS,
    KEY_KILL
};

struct record_options {
    struct sampling_options common;
    const char *mode_option;
    int mode; /* one of the keys above, or 0 for the foreground */
    bool verbose;
};

static const struct argp_option table[] = {
    {"background", KEY_BACKGROUND, NULL, 0, "Return at once, and record in the background"},
    {"status", KEY_STATUS, NULL, 0, "Show the background recording; exit 1 if there is none"},
    {"kill", KEY_KILL, NULL, 0, "End the background recording, and wait for its file"},
    {"verbose", 'v', NULL, 0, "Print the file's name even if stderr is not a terminal"},
    {0},
};

static const char *default_log(bool plain)
{
    if (invocation.persona == PERSONA_PERFMONGER)
        return plain ? "perfmonger.pgr" : "perfmonger.pgr.gz";
    return plain ? "mb-recording.jsonl" : "mb-recording.jsonl.gz";
}

static void settle(struct record_options *options)
{
    struct recording_target *log = &options->common.log;
    if ((options->mode == KEY_STATUS || options->mode == KEY_KILL) && options->common.first_option)
        cli_refuse("%s starts no recording, so --%s has no meaning; drop it", options->mode_option,
                   options->common.first_option);
    if (!log->path)
        log->path = default_log(log->plain);
    if (options->mode == KEY_BACKGROUND && strcmp(log->path, "-") == 0)
        cli_refuse("--background cannot record to standard output; name a file with -l");
}

static error_t parse(int key, char *arg, struct argp_state *state)
{
    struct record_options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->common;
        return 0;
    case KEY_BACKGROUND:
    case KEY_STATUS:
    case KEY_KILL:
        cli_exclusive(&options->mode_option, key == KEY_BACKGROUND ? "--background"
                                             : key == KEY_STATUS   ? "--status"
                                                                   : "--kill");
        options->mode = key;
        return 0;
    case 'v':
        options->verbose = true;
        return 0;
    case ARGP_KEY_ARG:
        cli_refuse("unexpected '%s'; name the recording with -l, or watch a command with mb stat",
                   arg);
    case ARGP_KEY_END:
        settle(options);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int open_recording(const struct sampling_options *options, struct watch **watch,
                          struct recording_writer **writer, struct error *err)
{
    interrupt_catch();
    if (watch_open(&options->sampling, watch, err) < 0)
        return -1;
    if (recording_create(&options->log, &options->sampling, writer, err) == 0)
        return 0;
    watch_close(*watch);
    return -1;
}

static int record_to_the_end(struct watch *watch, struct recording_writer *writer,
                             struct error *err)
{
    int status = watch_run(watch, (struct watch_sink){recording_write, writer}, err);
    watch_close(watch);
    return recording_finish(writer, err) < 0 ? -1 : status;
}

static int record_here(const struct record_options *options, struct error *err)
{
    struct watch *watch;
    struct recording_writer *writer;
    if (open_recording(&options->common, &watch, &writer, err) < 0)
        return -1;
    if (options->verbose || isatty(STDERR_FILENO))
        cli_note("recording to %s every %g s%s", options->common.log.path,
                 options->common.sampling.interval_s,
                 options->common.sampling.timeout_s > 0 ? "" : "; Ctrl-C ends it");
    return record_to_the_end(watch, writer, err);
}

/* Returns in both processes. The child's errors go to the parent, and later to --status. */
static int record_in_background(const struct sampling_options *options, struct error *err)
{
    int starting;
    pid_t pid = session_detach(&starting, err);
    if (pid > 0)
        printf("recording to %s in the background (PID %d)\n", options->log.path, pid);
    if (pid != 0)
        return pid < 0 ? -1 : 0;

    struct watch *watch;
    struct recording_writer *writer;
    int lock = session_claim(err);
    if (lock < 0 || open_recording(options, &watch, &writer, err) < 0) {
        session_started(starting, err);
        return -1;
    }
    struct session session = {.log = realpath(options->log.path, NULL),
                              .command = text_shell_join(invocation.argv, (size_t)invocation.argc),
                              .started_unix = time(NULL)};
    session_publish(lock, &session);
    session_started(starting, NULL);
    int status = record_to_the_end(watch, writer, err);
    if (status < 0) {
        session.failure = strdup(err->message);
        session_publish(lock, &session);
    }
    session_free(&session);
    return status;
}

static int ask_session(bool stop, struct error *err)
{
    struct session session;
    if (session_find(&session, err) < 0)
        return -1;
    int status = 0;
    if (session.pid == 0)
        status = error_set(err, ERR_CHECK, "no background recording is running%s%s",
                           session.failure ? "; the last one failed: " : "",
                           session.failure ? session.failure : "");
    else if (!stop)
        session_print_status(stdout, &session, invocation.program);
    else if ((status = session_stop(&session, err)) == 0)
        session_print_stopped(stdout, &session);
    session_free(&session);
    return status;
}

static int run(int argc, char **argv)
{
    struct record_options options = {0};
    struct error err;
    cli_parse(&command_record, 0, argc, argv, &options);
    int status = options.mode == 0                ? record_here(&options, &err)
                 : options.mode == KEY_BACKGROUND ? record_in_background(&options.common, &err)
                                                  : ask_session(options.mode == KEY_KILL, &err);
    sampling_options_free(&options.common);
    return status < 0 ? cli_fail(&err) : 0;
}

static const struct argp argp = {
    table, parse,
    .doc = "Record the counters of every CPU, disk and interface, memory and pressure stall until "
           "Ctrl-C or --timeout. Without -l, the file is mb-recording.jsonl.gz. Read it with "
           "mb summary, play or plot.",
    .children = (const struct argp_child[]){{&recording_argp}, {0}}};

const struct command command_record = {"record", "record the whole system's activity to a file",
                                       &argp, run};
