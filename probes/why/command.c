/* mb why: why a command or a running service is slow, and where. */
#include "base/interrupt.h"
#include "base/process.h"
#include "cmd/cli/around_command.h"
#include "cmd/cli/expect.h"
#include "cmd/cli/target_options.h"
#include "probes/why/why.h"
#include "profile/profiler.h"

#define DEFAULT_TARGET_S 10

enum {
    KEY_TRY = CLI_FIRST_KEY,
    KEY_DRY_RUN
};

struct why_options {
    struct output_options output;
    struct target_choice target;
    struct why_request request;
    bool try, dry_run;
};

static const struct argp_option option_table[] = {
    {"try", KEY_TRY, NULL, 0,
     "Then rerun COMMAND with and without huge pages, another allocator, fewer CPUs or a single "
     "NUMA node, to measure what each would gain"},
    {"frequency", 'F', "HZ", 0, "Samples for each second of CPU time (default: 997)"},
    {"timeout", 't', "SECONDS", 0, "How long to watch a target (default: 10)"},
    {"dry-run", KEY_DRY_RUN, NULL, 0, "Check the options, and run nothing"},
    {0},
};

static void refuse_contradictions(const struct why_options *options)
{
    const struct why_request *request = &options->request;
    bool has_target = target_is_chosen(&options->target);
    if (!has_target && !request->command)
        cli_refuse(
            "name a command, as in 'mb why -- ./program', or a target with -p, --cgroup or -a");
    if (options->target.cpus.count)
        cli_refuse("-C would see only a part of each thread's time; use -a, --cgroup or -p");
    if (has_target && options->try)
        cli_refuse(
            "%s and --try contradict each other: what is already running cannot be run again",
            target_option_name(&options->target));
    if (request->command && request->timeout_s > 0)
        cli_refuse(has_target ? "--timeout and a command both say how long to watch; choose one"
                              : "--timeout is for -p, --cgroup and -a; to end a command early, "
                                "start it with timeout(1)");
    if (options->output.path && request->command)
        refuse_saving_over(options->output.path, request->command);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct why_options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->target;
        state->child_inputs[1] = state->child_inputs[2] = &options->output;
        return 0;
    case KEY_TRY:
        options->try = true;
        return 0;
    case KEY_DRY_RUN:
        options->dry_run = true;
        return 0;
    case 'F':
        options->request.hz = (unsigned)cli_count("--frequency", arg, 10, 20000);
        return 0;
    case 't':
        options->request.timeout_s = cli_seconds("--timeout", arg, 0.01, 1e7);
        return 0;
    case ARGP_KEY_ARG:
        options->request.command = &state->argv[state->next - 1];
        state->next = state->argc;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_child children[] = {
    {&target_argp, 0, "Targets, which are watched without being stopped or changed:", 10},
    {&output_argp, 0, "Output:", 20},
    {&expect_argp},
    {0}};
static const struct argp why_argp = {
    option_table, parse_option, "[--] COMMAND [ARGUMENT...]\n[-t SECONDS] TARGET",
    "Says why a program is slow, and where: memory, the core, the kernel, a lock, storage, a peer "
    "or a lack of CPU. It needs no hardware counters.\vThe command keeps its input, output and "
    "exit "
    "status, and the report goes to stderr. -o FILE saves the JSON apart from the command's "
    "output, for mb report and mb compare. Here -p always includes all descendants, so --children "
    "adds nothing, and -C is refused.",
    children};

static int check_and_run(const struct why_options *options, struct document *document)
{
    const struct why_request *request = &options->request;
    struct error err;
    int exit_code = 0;
    if ((request->command && process_check(request->command[0], &err) < 0) ||
        (request->target && target_resolve(&options->target, request->target, &err) < 0))
        return cli_fail(&err);
    if (options->dry_run)
        return 0;
    if (output_prepare(&options->output, &err) < 0)
        return cli_fail(&err);
    interrupt_catch();
    int status = why_run(request, document, &exit_code, &err);
    if (options->try && status == 0 && exit_code == 0)
        why_try(document->results[0], options->output.quiet ? NULL : output_progress);
    else if (options->try && status == 0)
        cli_note("--try was skipped, because the command failed");
    document->interrupted = interrupted();
    int own_code =
        document->result_count ? emit_after_command(&options->output, document, false) : 0;
    if (status < 0)
        own_code = cli_fail(&err);
    return exit_code ? exit_code : own_code;
}

static int run(int argc, char **argv)
{
    struct why_options options = {.output.takes_stacks = true, .request.hz = PROFILER_DEFAULT_HZ};
    struct counter_plan *counters;
    struct target target = {0};
    struct error err;
    int code;
    cli_parse(&command_why, ARGP_IN_ORDER, argc, argv, &options);
    refuse_contradictions(&options);
    expect_refuse_unknown(&options.output, NULL);
    options.target.children = options.target.pids.count;
    if (target_is_chosen(&options.target))
        options.request.target = &target;
    if (!options.request.command && options.request.timeout_s == 0)
        options.request.timeout_s = DEFAULT_TARGET_S;
    /* The report is written a few bytes at a time. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    if (counter_plan_new(COUNTERS_AUTO, NULL, &counters, &err) < 0) {
        code = cli_fail(&err);
    } else {
        struct document *document = output_new_document(&options.output);
        options.request.counters = counters;
        code = check_and_run(&options, document);
        document_free(document);
        counter_plan_free(counters);
    }
    target_free(&target);
    target_options_free(&options.target);
    output_options_free(&options.output);
    return code;
}

const struct command command_why = {"why", "say why a program is slow, and where", &why_argp, run};
