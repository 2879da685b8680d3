/* mb lock: what locks and atomic operations cost, alone and contended. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/measure.h"
#include "probes/lock/lock.h"

#define MOST_COUNT UINT64_C(1000000000000)
#define MOST_STEPS 100000000

#define MICBENCH_COUNT 1000000
#define MICBENCH_CRITICAL 10
#define MICBENCH_NONCRITICAL 1000
#define MICBENCH_FENCES 128 /* for each of its counts, with no work between them */

enum {
    KEY_SWEEP = CLI_FIRST_KEY,
    KEY_RWMIX
};

static const struct argp_option options[] = {
    {"mode", 'M', "LIST", 0,
     "Any of spinlock, mutex, ticket, rwlock, atomic, cas, mfence, false-sharing and padded "
     "(default: all)"},
    {"sweep", KEY_SWEEP, "all|ends", OPTION_ARG_OPTIONAL,
     "Run on 1, 2, 4 ... threads, up to --threads or every core. With ends, run only the least and "
     "the most"},
    {"count", 'c', "N", 0, "End a sample after N operations per thread"},
    {"critical", 'C', "STEPS", 0, "Multiplications to do while holding the lock (default: 0)"},
    {"non-critical", 'N', "STEPS", 0, "Multiplications to do between operations (default: 0)"},
    {"rwmix", KEY_RWMIX, "SHARE", 0,
     "Fraction of rwlock operations that are writes (default: 0.1)"},
    {0},
};

struct request {
    struct measure_options measure;
    struct lock_settings settings;
    bool has_critical, has_noncritical;
    lock_plan *plan;
};

static unsigned parse_modes(const char *text)
{
    unsigned modes = 0;
    char *copy = alloc_string(text), *rest = copy;
    while (rest)
        modes |= 1U << cli_choice("--mode", text_trim(strsep(&rest, ",")), lock_mode_names);
    free(copy);
    return modes;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct request *request = state->input;
    struct lock_settings *settings = &request->settings;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->measure;
        return 0;
    case 'M':
        settings->modes |= parse_modes(arg);
        return 0;
    case KEY_SWEEP:
        request->plan = arg && cli_choice("--sweep", arg, (const char *[]){"all", "ends", NULL})
                            ? lock_extremes
                            : lock_sweep;
        return 0;
    case 'c':
        settings->count = cli_count("--count", arg, 1, MOST_COUNT);
        return 0;
    case 'C':
        settings->critical = cli_count("--critical", arg, 0, MOST_STEPS);
        request->has_critical = true;
        return 0;
    case 'N':
        settings->noncritical = cli_count("--non-critical", arg, 0, MOST_STEPS);
        request->has_noncritical = true;
        return 0;
    case KEY_RWMIX:
        settings->write_share = cli_share("--rwmix", arg, 0, 1);
        settings->has_write_share = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void take_micbench_defaults(struct request *request)
{
    struct lock_settings *settings = &request->settings;
    if (!request->measure.output.format_option)
        request->measure.output.format = FORMAT_MICBENCH;
    if (!settings->modes)
        settings->modes = 1U << LOCK_SPINLOCK;
    if (!settings->count)
        settings->count = MICBENCH_COUNT;
    if (!request->measure.run.repeat && request->measure.run.timeout_s == 0)
        request->measure.run.repeat = 1;
    if (settings->modes == 1U << LOCK_MFENCE) {
        settings->ops_per_round = MICBENCH_FENCES;
        return;
    }
    if (!request->has_critical)
        settings->critical = MICBENCH_CRITICAL;
    if (!request->has_noncritical)
        settings->noncritical = MICBENCH_NONCRITICAL;
}

static int run_plan(struct bench *bench, void *input, struct error *err)
{
    const struct request *request = input;
    return request->plan(bench, &request->measure.run, &request->settings, err);
}

static int check_plan(const struct bench *bench, void *input, struct error *err)
{
    struct bench untouched = *bench;
    struct request request = *(struct request *)input;
    request.settings.check_only = true;
    return run_plan(&untouched, &request, err);
}

static int run(int argc, char **argv)
{
    struct request request = {0};
    cli_parse(&command_lock, 0, argc, argv, &request);
    if (invocation.persona == PERSONA_MICBENCH)
        take_micbench_defaults(&request);
    unsigned modes = request.settings.modes;
    if (request.settings.has_write_share && modes && !(modes & 1U << LOCK_RWLOCK))
        cli_refuse("--rwmix is for --mode rwlock");
    bool threads_chosen = request.measure.run.threads || request.measure.run.affinity;
    if (!request.plan)
        request.plan = modes || threads_chosen ? lock_compare : lock_extremes;
    return measure(&request.measure, (struct measure_plan){check_plan, run_plan, &request});
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .doc = "Measure the latency, throughput and fairness of locks and atomic operations. With no "
           "options, run every mode on one thread and on every core.",
    .children = measure_children,
};

static const struct option_choices choices[] = {{"mode", lock_mode_names}, {0}};

const struct command command_lock = {"lock", "locks and atomic operations, alone and contended",
                                     &argp, run, choices};
