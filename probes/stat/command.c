/* mb stat: the time and the counters of any command, and what the whole system did meanwhile. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "cmd/cli/around_command.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/measure.h"
#include "cmd/cli/sampling.h"
#include "cmd/cli/target_options.h"
#include "machine/describe.h"
#include "probes/stat/view.h"
#include "process/stat.h"
#include "report/monitor/perfmonger.h"
#include "result/json.h"

#define PERFMONGER_LOG "perfmonger.pgr"

enum {
    KEY_PER_CPU = CLI_FIRST_KEY,
    KEY_PER_PROCESS
};

struct stat_options {
    struct measure_options meter;
    struct sampling_options sampling;
    char **command;
    struct target_choice target;
    double interval_s;
    const char *itemise; /* --per-cpu, --per-process or NULL */
};

static const struct argp_option breakdown_table[] = {
    {"interval-print", 'I', "TIME", 0,
     "Print the counts this often, such as 1s. A bare number is milliseconds, as in perf stat"},
    {"per-cpu", KEY_PER_CPU, NULL, 0, "Count each CPU separately, with -a, -C or --cgroup"},
    {"per-process", KEY_PER_PROCESS, NULL, 0, "Count each process separately, with -p or --cgroup"},
    {0},
};

static void refuse_target_contradictions(const struct stat_options *options)
{
    const struct target_choice *target = &options->target;
    const char *option = target_option_name(target);
    if (options->meter.run.repeat > 1)
        cli_refuse("%s and --repeat contradict each other: what is already running cannot be "
                   "repeated. -I divides the run into intervals",
                   option);
    if (options->command && options->sampling.sampling.timeout_s > 0)
        cli_refuse("with %s, --timeout and a command both say how long to count; choose one",
                   option);
    if (options->meter.counters == COUNTERS_SIMULATED)
        cli_refuse("%s and --counters simulated contradict each other: callgrind must start the "
                   "command itself",
                   option);
}

static void refuse_breakdown_contradictions(const struct stat_options *options)
{
    const struct target_choice *target = &options->target;
    enum counter_policy policy = options->meter.counters;
    if (target->by_process && (target->cpus.count || !(target->pids.count || target->cgroup)))
        cli_refuse("--per-process needs -p or --cgroup, without -C");
    if (options->itemise && !target->by_process &&
        (!target_is_chosen(target) || target->pids.count))
        cli_refuse("--per-cpu needs -a, -C or --cgroup");
    if (options->interval_s > 0 && options->meter.run.repeat > 1)
        cli_refuse("-I and --repeat contradict each other; choose one");
    if ((options->itemise || options->interval_s > 0) &&
        (policy == COUNTERS_OFF || policy == COUNTERS_SIMULATED))
        cli_refuse("%s and --counters %s contradict each other; choose one",
                   options->itemise ? options->itemise : "-I", counter_policy_names[policy]);
}

static void refuse_contradictions(const struct stat_options *options)
{
    const struct measure_options *meter = &options->meter;
    const char *log = options->sampling.log.path;
    if (target_is_chosen(&options->target))
        refuse_target_contradictions(options);
    else if (!options->command)
        cli_refuse("name a command, as in 'mb stat -- ls -l', or a target with -p, --cgroup or -a");
    refuse_breakdown_contradictions(options);
    if (meter->counters == COUNTERS_SIMULATED &&
        (meter->monitor_s > 0 || options->sampling.first_option))
        cli_refuse("--%s and --counters simulated contradict each other: it would watch callgrind, "
                   "not the command",
                   meter->monitor_s > 0 ? "monitor" : options->sampling.first_option);
    if (log && strcmp(log, "-") == 0)
        cli_refuse("-l - would mix the recording with the command's output; name a file");
    if (log && meter->output.path && name_one_file(log, meter->output.path))
        cli_refuse(
            "-l and -o name the same file; the recording and the result each need their own");
    if (meter->output.path && options->command)
        refuse_saving_over(meter->output.path, options->command);
}

static double parse_interval(const char *text)
{
    double ms;
    if (parse_real(text, &ms, &(struct error){0}) < 0)
        return cli_seconds("-I", text, 0.01, 86400);
    if (!(ms >= 10 && ms <= 86400e3))
        cli_refuse(
            "-I takes milliseconds, from 10 up to a day, or a time with its unit, such as 1s");
    return ms / 1000;
}

static error_t parse_breakdown(int key, char *arg, struct argp_state *state)
{
    struct stat_options *options = state->input;
    switch (key) {
    case 'I':
        options->interval_s = parse_interval(arg);
        return 0;
    case KEY_PER_CPU:
    case KEY_PER_PROCESS:
        cli_exclusive(&options->itemise, key == KEY_PER_CPU ? "--per-cpu" : "--per-process");
        options->target.by_process = key == KEY_PER_PROCESS;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp breakdown_argp = {breakdown_table, parse_breakdown};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct stat_options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->meter;
        state->child_inputs[1] = &options->sampling;
        state->child_inputs[2] = &options->target;
        state->child_inputs[3] = options;
        return 0;
    case ARGP_KEY_ARG:
        options->command = &state->argv[state->next - 1];
        state->next = state->argc;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_child children[] = {
    {&meter_argp, 0, "Counting:", 10},
    {&recording_argp, 0, "The system summary:", 20},
    {&target_argp, 0, "Targets, counted until they end, COMMAND ends, -t passes or Ctrl-C:", 1},
    {&breakdown_argp, 0, "Breaking the counts down:", 5},
    {0}};
static const struct argp stat_argp = {
    NULL, parse_option, "[--] COMMAND [ARGUMENT...]\nTARGET [-- COMMAND...]",
    "Times a command and its children, or a server that is already running, and counts what they "
    "did.\vThe command keeps its input, output and exit status, and the report goes to stderr. "
    "-o FILE saves the JSON apart from the command's output. --json and --format print the report "
    "on stdout, after that output.",
    children};

/* PerfMonger always logs, and overwrites the last log. That one is kept here. */
static void log_as_perfmonger(struct recording_target *log)
{
    if (log->path)
        return;
    if (access(PERFMONGER_LOG, F_OK) == 0 && !log->overwrite) {
        cli_note("keeping the earlier " PERFMONGER_LOG ", and logging nothing; name a log with -l");
        log->plain = false;
        return;
    }
    log->path = PERFMONGER_LOG;
    log->plain = true;
}

static bool prints_as_perfmonger(const struct output_options *output)
{
    return (output->perfmonger || invocation.persona == PERSONA_PERFMONGER) &&
           (output->format == FORMAT_TEXT || output->format == FORMAT_JSON);
}

static void print_as_perfmonger(const struct output_options *output,
                                const struct document *document, const struct usage *system)
{
    const struct perfmonger_style style = {.exact = true};
    if (output->format == FORMAT_JSON)
        perfmonger_summary_json(stdout, system, &style);
    else
        perfmonger_summary_text(stdout, system,
                                fields_text(document->results[0]->params, "command", NULL), &style);
}

static int emit(const struct output_options *output, struct document *document,
                const struct usage *system)
{
    if (prints_as_perfmonger(output))
        print_as_perfmonger(output, document, system);
    return emit_after_command(output, document, prints_as_perfmonger(output));
}

static void print_interval(const struct result *result, const struct series *series, void *context)
{
    struct terminal terminal = terminal_on(stderr, false);
    text_interval(&terminal, series, series->row_count - 1,
                  json_object_get(result->params, "events"), context);
}

static int open_target(const struct stat_options *options, struct target *target, struct error *err)
{
    if (target_resolve(&options->target, target, err) < 0)
        return -1;
    if (options->itemise && !options->target.by_process && target->why_not_whole)
        return error_set(err, ERR_MACHINE, "cannot count %s by CPU: %s", target->cgroup_folder,
                         target->why_not_whole);
    return 0;
}

static int check_and_run(const struct stat_options *options, const struct stat_request *request,
                         struct document *document)
{
    const struct output_options *output = &options->meter.output;
    struct error err;
    if (stat_check(request, &err) < 0 ||
        (request->target && open_target(options, request->target, &err) < 0))
        return cli_fail(&err);
    if (options->meter.dry_run) {
        if (output->format != FORMAT_JSON)
            return 0;
        if (machine_describe_into(document, &err) < 0)
            return cli_fail(&err);
        document_print(stdout, document);
        return 0;
    }
    if (output_prepare(output, &err) < 0)
        return cli_fail(&err);
    struct stat_outcome outcome;
    interrupt_catch();
    off_t stdout_start = lseek(STDOUT_FILENO, 0, SEEK_CUR);
    int status = stat_run(request, document, &outcome, &err);
    if (output->format != FORMAT_TEXT && !output->quiet &&
        lseek(STDOUT_FILENO, 0, SEEK_CUR) != stdout_start)
        cli_note("the report follows the command's own output on stdout; -o FILE keeps them apart");
    int own_code = document->result_count ? emit(output, document, &outcome.system) : 0;
    usage_free(&outcome.system);
    if (status < 0)
        own_code = cli_fail(&err);
    return outcome.exit_code ? outcome.exit_code : own_code;
}

static int run(int argc, char **argv)
{
    struct stat_options options = {.meter.output.takes_perfmonger = true};
    struct counter_plan *counters;
    struct error err;
    cli_parse(&command_stat, ARGP_IN_ORDER, argc, argv, &options);
    refuse_contradictions(&options);
    if (invocation.persona == PERSONA_PERFMONGER)
        log_as_perfmonger(&options.sampling.log);
    sampling_options_need_log(&options.sampling);
    /* The report is written a few bytes at a time. */
    setvbuf(stderr, NULL, _IOLBF, 0);

    int code;
    if (counter_plan_new(options.meter.counters, options.meter.events, &counters, &err) < 0) {
        code = cli_fail(&err);
    } else {
        struct target target = {0};
        size_t columns_shown = 0;
        struct intervals intervals = {(uint64_t)(options.interval_s * NS_PER_S),
                                      options.meter.output.quiet ? NULL : print_interval,
                                      &columns_shown};
        struct stat_request request = {
            .command = options.command,
            .target = target_is_chosen(&options.target) ? &target : NULL,
            .intervals = options.interval_s > 0 ? &intervals : NULL,
            .itemise = options.itemise,
            .repeat = options.meter.run.repeat ? options.meter.run.repeat : 1,
            .counters = counters,
            .sampling = &options.sampling.sampling,
            .log = &options.sampling.log,
            .monitor_s = options.meter.monitor_s,
        };
        struct document *document = output_new_document(&options.meter.output);
        code = check_and_run(&options, &request, document);
        document_free(document);
        target_free(&target);
        counter_plan_free(counters);
    }
    target_options_free(&options.target);
    sampling_options_free(&options.sampling);
    measure_options_free(&options.meter);
    return code;
}

const struct command command_stat = {"stat", "time and count any command", &stat_argp, run};
