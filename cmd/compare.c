/* mb compare: verdicts on two saved results, two commands or a fleet; and machines side by side. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/expect.h"
#include "cmd/cli/saved_runs.h"
#include "cmd/cli/verdicts.h"
#include "compare/baseline.h"
#include "compare/judge.h"
#include "import/benchmarks.h"
#include "process/pairs.h"
#include "process/revisions.h"
#include "result/digest.h"

#define MOST_SECONDS 1e7

enum {
    KEY_THRESHOLD = CLI_FIRST_KEY,
    KEY_STRICT,
    KEY_METRIC,
    KEY_EXPECT,
    KEY_ACROSS_MACHINES,
    KEY_FLEET,
    KEY_EXEC,
    KEY_COUNTERS,
    KEY_EVENTS,
    KEY_SEED,
    KEY_GIT,
    KEY_BUILD,
};

static const struct argp_option option_table[] = {
    {"threshold", KEY_THRESHOLD, "SHARE", 0,
     "The smallest change that counts as a regression or an improvement (default: 5%)"},
    {"strict", KEY_STRICT, 0, 0, "Also exit 1 if a result is inconclusive, missing or an outlier"},
    {"metric", KEY_METRIC, "NAME", 0,
     "Pass or fail on this metric or counter, in place of each result's main metrics"},
    {"expect", KEY_EXPECT, "LIMIT", 0,
     "Exit 1 unless the new results meet this limit, such as 'latency_ns<120'"},
    {"across-machines", KEY_ACROSS_MACHINES, 0, 0, "Give verdicts although the machines differ"},
    {"fleet", KEY_FLEET, 0, 0, "Find the outliers among the results of many machines"},
    {0, 0, 0, 0, "Two commands, run in pairs (one run of each) until the verdict is clear:"},
    {"exec", KEY_EXEC, "COMMAND", 0, "Give it twice: the old command, then the new"},
    {"git", KEY_GIT, "BASE[..NEW]", 0,
     "Run one --exec in two git revisions; without NEW, the second is the working tree"},
    {"build", KEY_BUILD, "COMMAND", 0, "With --git, run this in each revision first"},
    {"timeout", 't', "SECONDS", 0,
     "Stop after this long, even without a clear verdict (default: 20 seconds or 12 pairs, "
     "whichever takes longer)"},
    {"counters", KEY_COUNTERS, "POLICY", 0,
     "Hardware counters: auto, off, require, or simulated, which judges valgrind's instruction "
     "counts in place of times"},
    {"events", KEY_EVENTS, "LIST", 0, "Count these events too"},
    {"seed", KEY_SEED, "N", 0,
     "Seed for the random order within each pair (default: a new one each time)"},
    {0},
};

struct settings {
    struct output_options output;
    struct criteria criteria;
    struct pairs pairs;
    struct revisions_request git;
    const char *labels[2]; /* of the two commands */
    const char **paths;
    size_t path_count, command_count;
    const char *mode_option, *exec_option;
    const char *gate_option; /* the last one given that only a verdict can use */
    bool strict, fleet;
};

/* Operands that cannot be BASE NEW can only be surveys to set side by side. */
static bool wants_only_side_by_side(const struct settings *settings)
{
    return !settings->fleet && settings->path_count > 0 &&
           (settings->path_count > 2 || path_is_folder(settings->paths[settings->path_count - 1]));
}

static void check_operands(const struct settings *settings)
{
    bool exports = format_is_for_tracker(settings->output.format);
    if (settings->output.format == FORMAT_MICBENCH)
        cli_refuse("micbench has no format for a comparison; choose another --format");
    if (settings->git.build && !settings->git.range)
        cli_refuse("--build is only for --git, which names the revisions to build");
    if (settings->git.range && settings->command_count != 1)
        cli_refuse("with --git, give --exec once: the command to run in both revisions");
    if (settings->command_count > 0) {
        if (settings->command_count != 2 && !settings->git.range)
            cli_refuse("give --exec twice: the old command, then the new; or once, with --git");
        if (settings->path_count > 0)
            cli_refuse("'%s' is no part of a command; quote each command as one word, as in "
                       "--exec './old -n 3'",
                       settings->paths[0]);
    } else if (settings->exec_option) {
        cli_refuse("%s is only for --exec; saved results are not run again", settings->exec_option);
    } else if (settings->fleet) {
        if (settings->path_count == 0)
            cli_refuse("--fleet needs a folder of results, or the results themselves");
        if (exports)
            cli_refuse("--format %s holds one machine's figures, not a fleet's",
                       format_names[settings->output.format]);
    } else if (settings->path_count != 2 && !(exports && settings->path_count == 1) &&
               !wants_only_side_by_side(settings)) {
        cli_refuse("give two results (BASE NEW), two commands (--exec twice), surveys of several "
                   "machines, or --fleet FOLDER");
    }
}

static void parse_exec_option(struct settings *settings, int key, char *arg)
{
    struct pairs *pairs = &settings->pairs;
    if (key == 't') {
        settings->exec_option = "--timeout";
        pairs->timeout_s = cli_seconds("--timeout", arg, 0.001, MOST_SECONDS);
    } else if (key == KEY_COUNTERS) {
        settings->exec_option = "--counters";
        pairs->counter_policy = cli_choice("--counters", arg, counter_policy_names);
    } else if (key == KEY_EVENTS) {
        if (pairs->events)
            cli_refuse("--events is given twice; join the lists with a comma");
        settings->exec_option = "--events";
        pairs->events = arg;
    } else if (key == KEY_SEED) {
        settings->exec_option = "--seed";
        pairs->seed = cli_count("--seed", arg, 0, UINT64_MAX);
    } else {
        cli_exclusive(&settings->mode_option, "--exec");
        if (arg[strspn(arg, " \t\n")] == '\0')
            cli_refuse("--exec: the command is empty");
        if (settings->command_count < COUNT_OF(pairs->commands))
            pairs->commands[settings->command_count] = arg;
        settings->command_count++;
    }
}

static void set_once(const char **setting, const char *option, const char *arg)
{
    if (*setting)
        cli_refuse("%s is given twice; it takes one", option);
    if (!*arg)
        cli_refuse("%s is empty; a variable in it may not be set", option);
    *setting = arg;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct settings *settings = state->input;
    struct criteria *criteria = &settings->criteria;
    struct error err;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &settings->output;
        break;
    case KEY_THRESHOLD:
        if (parse_threshold(arg, &criteria->threshold, &err) < 0)
            cli_refuse("%s", err.message);
        break;
    case KEY_STRICT:
        settings->gate_option = "--strict";
        settings->strict = true;
        break;
    case KEY_METRIC:
        settings->gate_option = "--metric";
        APPEND(criteria->metrics, criteria->metric_count, arg);
        break;
    case KEY_EXPECT:
        settings->gate_option = "--expect";
        if (expectation_parse(arg, &(struct expectation){0}, &err) < 0)
            cli_refuse("%s", err.message);
        APPEND(criteria->expectations, criteria->expectation_count, arg);
        break;
    case KEY_ACROSS_MACHINES:
        settings->gate_option = "--across-machines";
        cli_exclusive(&settings->mode_option, "--across-machines");
        criteria->across_machines = true;
        break;
    case KEY_FLEET:
        cli_exclusive(&settings->mode_option, "--fleet");
        settings->fleet = true;
        break;
    case KEY_GIT:
        set_once(&settings->git.range, "--git", arg);
        break;
    case KEY_BUILD:
        set_once(&settings->git.build, "--build", arg);
        break;
    case KEY_EXEC:
    case 't':
    case KEY_COUNTERS:
    case KEY_EVENTS:
    case KEY_SEED:
        parse_exec_option(settings, key, arg);
        break;
    case ARGP_KEY_ARG:
        APPEND(settings->paths, settings->path_count, arg);
        break;
    case ARGP_KEY_END:
        check_operands(settings);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{&output_argp, 0, 0, 2}, {0}};
static const struct argp argp = {
    option_table, parse_option,
    "BASE NEW\nSURVEY|FOLDER...\n--exec OLD --exec NEW\n--git BASE[..NEW] [--build COMMAND] --exec "
    "COMMAND\n--fleet "
    "FOLDER|FILE...",
    "Says for each metric whether it is a regression, an improvement, unchanged or inconclusive. "
    "Surveys of different machines are shown side by side, and for their price if they have "
    "--tag price=."
    "\vBASE is a saved result, or a folder of earlier ones. Results may also come from Google "
    "Benchmark, Go, cargo bench, hyperfine, JMH, pytest-benchmark or fio. The exit status is 1 "
    "only for "
    "a "
    "regression or a failed expectation.",
    children};

static int judge_and_emit(const struct settings *settings, const struct sides *sides,
                          const struct side_by_side *machines)
{
    struct error err = {0};
    struct judgement judgement;
    struct gate_options gate = {settings->strict, settings->gate_option != NULL};
    int code = judge(sides, &settings->criteria, &judgement, &err) < 0
                   ? cli_fail(&err)
                   : emit_judgement(&settings->output, &judgement, gate, machines);
    judgement_free(&judgement);
    return code;
}

/* A folder with runs from the new one's kind of machine is its history, whatever their hosts. */
static bool is_history_of(const struct document *latest, const struct document *new)
{
    char *kind = facts_machine_kind(latest), *new_kind = facts_machine_kind(new);
    bool same = strcmp(kind, new_kind) == 0;
    free(kind);
    free(new_kind);
    return same;
}

/* Judges the two sides, and sets them side by side if they are surveys of different machines. */
static int judge_saved(const struct settings *settings, const struct sides *sides,
                       struct document *new)
{
    struct error err = {0};
    struct saved_runs folder = {0};
    struct saved_run *runs = NULL;
    size_t count = 0;
    int status = 0;
    if (!path_is_folder(sides->base_label))
        APPEND(runs, count, (struct saved_run){sides->base_label, sides->base[0]});
    else if (digest_present(new) && !is_history_of(sides->base[0], new))
        status = saved_runs_add(&folder, sides->base_label, &err);
    for (size_t i = 0; i < folder.count; i++)
        if (!file_is_same(folder.items[i].path, sides->new_label))
            APPEND(runs, count, folder.items[i]);
    APPEND(runs, count, (struct saved_run){sides->new_label, new});

    struct side_by_side machines;
    bool differ = side_by_side_build(&machines, runs, count, settings->criteria.threshold);
    int code =
        status < 0 ? cli_fail(&err) : judge_and_emit(settings, sides, differ ? &machines : NULL);
    side_by_side_free(&machines);
    saved_runs_free(&folder);
    free(runs);
    return code;
}

static int check_side_by_side(const struct settings *settings, const struct saved_runs *runs,
                              const struct side_by_side *machines, struct error *err)
{
    enum format format = settings->output.format;
    for (size_t i = 0; i < runs->count; i++)
        if (!digest_present(runs->items[i].document))
            return error_set(err, ERR_INPUT,
                             "%s is not a survey, so give two results (BASE NEW), of which only "
                             "BASE may be a folder; for many machines use --fleet",
                             runs->items[i].path);
    if (machines->machines.count == 1)
        return error_set(
            err, ERR_INPUT,
            "the surveys are all of one machine; give two (BASE NEW), sort them into a "
            "folder for each side, or draw their history with mb report --html");
    if (machines->machines.count > SIDE_BY_SIDE_MOST_MACHINES)
        return error_set(err, ERR_INPUT,
                         "the surveys are of %zu machines, and %d fit side by side; use --fleet",
                         machines->machines.count, SIDE_BY_SIDE_MOST_MACHINES);
    if (machines->row_count == 0)
        return error_set(err, ERR_INPUT, "the surveys have no key numbers to compare");
    if (settings->gate_option)
        return error_set(err, ERR_INPUT,
                         "%s is for verdicts, which need two results (BASE NEW) or --fleet",
                         settings->gate_option);
    if (format == FORMAT_JUNIT || format_is_for_tracker(format))
        return error_set(err, ERR_INPUT,
                         "--format %s cannot hold machines side by side; use text, markdown, csv "
                         "or json",
                         format_names[format]);
    return 0;
}

static int compare_side_by_side(const struct settings *settings)
{
    struct error err = {0};
    struct saved_runs runs = {0};
    struct side_by_side machines = {0};
    int status = 0;
    for (size_t i = 0; i < settings->path_count && status == 0; i++)
        status = saved_runs_add(&runs, settings->paths[i], &err);
    if (status == 0) {
        saved_runs_drop_repeats(&runs);
        side_by_side_build(&machines, runs.items, runs.count, settings->criteria.threshold);
        status = check_side_by_side(settings, &runs, &machines, &err);
    }
    int code = status < 0 ? cli_fail(&err) : emit_side_by_side(&settings->output, &machines);
    side_by_side_free(&machines);
    saved_runs_free(&runs);
    return code;
}

static int compare_saved(const struct settings *settings)
{
    const char *base_path = settings->paths[0],
               *new_path = settings->paths[settings->path_count - 1];
    struct error err = {0};
    struct document *new;
    if (import_load(new_path, &new, &err) < 0)
        return cli_fail(&err);

    struct baseline baseline = {0};
    int code;
    if (settings->path_count == 1) {
        code = output_emit(&settings->output, new, stdout);
    } else if (baseline_load(base_path, new_path, new, &import_reader, &baseline, &err) < 0) {
        code = cli_fail(&err);
    } else {
        if (baseline.other_machines > 0 && !settings->output.quiet)
            cli_note("%s: left out %zu from other kinds of machine", base_path,
                     baseline.other_machines);
        code = judge_saved(settings,
                           &(struct sides){base_path, new_path, baseline.runs, baseline.count, new},
                           new);
    }
    baseline_free(&baseline);
    document_free(new);
    return code;
}

static struct sides sides_of(const struct settings *settings)
{
    const struct pairs *pairs = &settings->pairs;
    return (struct sides){settings->labels[0], settings->labels[1], &pairs->sides[0], 1,
                          pairs->sides[1],     pairs->count,        pairs->seconds};
}

static int is_settled(const struct pairs *pairs, void *context, struct error *err)
{
    const struct settings *settings = context;
    struct sides sides = sides_of(settings);
    struct judgement judgement;
    int status =
        judge(&sides, &settings->criteria, &judgement, err) < 0 ? -1 : judge_is_settled(&judgement);
    judgement_free(&judgement);
    return status;
}

/* It is only a note, since such a path is right for an input that both revisions should read. */
static void note_own_tree(const char *option, const char *command, const char *repository)
{
    for (const char *at = command; at && (at = strstr(at, repository)); at++) {
        if (strchr("/ \t'\";:", at[strlen(repository)])) {
            cli_note("%s names %s, so both revisions use the same files there, and a change in "
                     "them cannot show; a relative path gives each revision its own",
                     option, repository);
            return;
        }
    }
}

static int run_pairs(struct settings *settings, struct revisions *revisions)
{
    struct error err = {0};
    struct pairs *pairs = &settings->pairs;
    if (settings->git.range)
        pairs->commands[1] = pairs->commands[0];
    for (int i = 0; i < 2; i++) {
        pairs->folders[i] = revisions->folders[i];
        settings->labels[i] = settings->git.range ? revisions->labels[i] : pairs->commands[i];
    }
    int status = pairs_run(pairs, &err);
    /* Before any output, since a closed pipe would kill us. */
    revisions_remove(revisions);
    int code = status < 0 ? cli_fail(&err) : 0;
    if (settings->git.range) {
        note_own_tree("--build", settings->git.build, revisions->repository);
        note_own_tree("--exec", pairs->commands[0], revisions->repository);
    }
    if (code != 0 && pairs->count == 0 && settings->git.range && !settings->git.build)
        cli_note("each revision is a fresh checkout; if the command has to be built, add --build");
    struct sides sides = sides_of(settings);
    if (code == 0 && pairs->count > 0)
        code = judge_and_emit(settings, &sides, NULL);
    pairs_free(pairs);
    return code;
}

static int compare_commands(struct settings *settings)
{
    struct error err = {0};
    struct pairs *pairs = &settings->pairs;
    for (size_t i = 0; i < settings->criteria.expectation_count; i++)
        if (expect_check_spelling(settings->criteria.expectations[i], pairs->events, &err) < 0)
            return cli_fail(&err);
    pairs->is_settled = is_settled;
    pairs->context = settings;
    pairs->progress = settings->git.progress = settings->output.quiet ? NULL : output_progress;
    interrupt_catch();
    struct revisions revisions = {0};
    int code;
    if (settings->git.range && revisions_open(&settings->git, &revisions, &err) < 0)
        code = interrupted() ? 0 : cli_fail(&err);
    else
        code = run_pairs(settings, &revisions);
    revisions_close(&revisions);
    return code;
}

/* One host's damaged file should not hide what the others show, so the report still comes. */
static int compare_fleet(const struct settings *settings, const struct result_paths *paths)
{
    struct error err = {0};
    struct fleet fleet = {0};
    int fault = 0;
    for (size_t i = 0; i < paths->count; i++) {
        struct document *document;
        if (import_load(paths->items[i], &document, &err) < 0) {
            fault = cli_fail(&err);
            continue;
        }
        if (fleet_add(&fleet, paths->items[i], document, &settings->criteria, &err) < 0)
            fault = cli_fail(&err);
        document_free(document);
    }
    int code = fleet_find_outliers(&fleet, &err) < 0
                   ? cli_fail(&err)
                   : emit_fleet(&settings->output, &fleet, settings->strict);
    fleet_free(&fleet);
    return fault ? fault : code;
}

static int list_inputs(const struct settings *settings, struct result_paths *paths,
                       struct error *err)
{
    for (size_t i = 0; i < settings->path_count; i++)
        if (result_paths_add(paths, settings->paths[i], &import_reader, err) < 0) {
            struct error cause = *err;
            bool is_history = i == 0 && settings->path_count == 2 && !settings->fleet;
            return is_history ? error_set(err, cause.kind, "%s; " BASELINE_FIRST_RUN, cause.message)
                              : -1;
        }
    for (size_t i = 0; i < paths->count && settings->output.path; i++)
        if (file_is_same(paths->items[i], settings->output.path))
            return error_set(err, ERR_INPUT, "-o %s would overwrite an input; choose another name",
                             settings->output.path);
    return 0;
}

static int run(int argc, char **argv)
{
    struct settings settings = {.criteria.threshold = DEFAULT_THRESHOLD,
                                .pairs.seed = mix64(clock_ns()) + (uint64_t)getpid()};
    cli_parse(&command_compare, 0, argc, argv, &settings);

    struct error err = {0};
    struct result_paths inputs = {0};
    int code;
    if (list_inputs(&settings, &inputs, &err) < 0 || output_prepare(&settings.output, &err) < 0)
        code = cli_fail(&err);
    else if (settings.fleet)
        code = compare_fleet(&settings, &inputs);
    else if (wants_only_side_by_side(&settings))
        code = compare_side_by_side(&settings);
    else
        code = settings.command_count ? compare_commands(&settings) : compare_saved(&settings);

    result_paths_free(&inputs);
    free(settings.paths);
    free(settings.criteria.metrics);
    free(settings.criteria.expectations);
    output_options_free(&settings.output);
    return code;
}

const struct command command_compare = {
    "compare", "verdicts on two results, two commands or a fleet", &argp, run};
