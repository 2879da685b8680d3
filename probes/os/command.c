/* mb os: what the kernel's services cost. */
#include <math.h>

#include "cmd/cli/cli.h"
#include "cmd/cli/measure.h"
#include "probes/os/os.h"

enum {
    KEY_INTERVAL = CLI_FIRST_KEY
};

static const struct argp_option options[] = {
    {"interval", KEY_INTERVAL, "SECONDS", 0, "Time between the timer's deadlines (default: 1ms)"},
    {0},
};

struct request {
    struct measure_options measure;
    struct os_settings settings;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &request->measure;
    else if (key == KEY_INTERVAL)
        request->settings.interval_ns =
            (uint64_t)llround(1e9 * cli_seconds("--interval", arg, 1e-5, 0.1));
    else if (key == ARGP_KEY_ARG)
        request->settings.tests |= 1U << cli_choice("the test", arg, os_test_names);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static void refuse_contradictions(const struct request *request)
{
    const struct run_options *run = &request->measure.run;
    unsigned tests = request->settings.tests;
    if (run->threads || run->affinity)
        cli_refuse("%s does not go with these tests, which place their own threads; choose the "
                   "CPUs with --cpus",
                   run->threads ? "--threads" : "--affinity");
    if (run->pages != PAGES_AUTO)
        cli_refuse("--pages has no effect: the test fault measures both small and huge pages");
    if (request->settings.interval_ns && tests && !(tests & 1U << OS_TIMER))
        cli_refuse("--interval is for the test timer");
    if (request->measure.counters == COUNTERS_SIMULATED)
        cli_refuse("--counters simulated cannot see into the kernel, where these tests run");
    if (request->measure.output.format == FORMAT_MICBENCH)
        cli_refuse("micbench has no format for these tests; use --format text or json");
}

static int run_plan(struct bench *bench, void *input, struct error *err)
{
    const struct request *request = input;
    return os_run(bench, &request->measure.run, &request->settings, err);
}

static int run(int argc, char **argv)
{
    struct request request = {0};
    cli_parse(&command_os, 0, argc, argv, &request);
    refuse_contradictions(&request);
    return measure(&request.measure, (struct measure_plan){NULL, run_plan, &request});
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "[TEST...]",
    .doc = "Measure what the kernel's services cost, and name the settings that explain it. With "
           "no TEST, run them all."
           "\vTests:\n"
           "  syscall   a system call that does nothing (getppid)\n"
           "  switch    a context switch and back: a round trip through pipes on one CPU\n"
           "  wakeup    a wake-up and back: the same round trip between two CPUs\n"
           "  fault     the first write to a small page, and to a huge one\n"
           "  thread    starting a thread and waiting for its end\n"
           "  fork      starting a process and waiting for its end\n"
           "  tcp       a round trip over TCP on loopback, on one CPU\n"
           "  gettime   reading the clock\n"
           "  timer     how late a sleeping thread wakes up\n"
           "  jitter    the gaps that a spinning thread sees",
    .children = measure_children,
};

const struct command command_os = {"os", "system calls, context switches, page faults and jitter",
                                   &argp, run};
