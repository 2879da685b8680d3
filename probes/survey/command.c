/* mb survey: get to know a machine in half a minute. */
#include <stdlib.h>
#include <string.h>

#include "cmd/cli/cli.h"
#include "cmd/cli/measure.h"
#include "probes/survey/long_run.h"

#define SHORTEST_LONG_RUN_S 1
#define LONGEST_LONG_RUN_S (30 * 24 * 3600)

enum {
    KEY_DIR = CLI_FIRST_KEY,
    KEY_FOR,
    KEY_FULL,
    KEY_ONLY,
    KEY_SKIP
};

static const struct argp_option options[] = {
    {"dir", KEY_DIR, "DIR", 0,
     "Measure storage on a scratch file in this folder (default: the current folder)"},
    {"for", KEY_FOR, "TIME", 0,
     "In place of the survey, keep the CPUs and storage under load for this long, such as 1h, and "
     "report when their speed stepped down"},
    {"full", KEY_FULL, NULL, 0, "Measure more, and take about five times as long"},
    {"only", KEY_ONLY, "STEPS", 0, "Run only these steps:"},
    {"skip", KEY_SKIP, "STEPS", 0, "Run all but these steps"},
    {0},
};

struct request {
    struct measure_options measure;
    struct survey_settings settings;
    double long_run_s; /* 0 without --for */
    const char *choice_option;
    bool named[MOST_SURVEY_STEPS];
};

static void name_steps(struct request *request, const char *option, const char *list)
{
    const char *names[MOST_SURVEY_STEPS];
    for (size_t i = 0; i < MOST_SURVEY_STEPS; i++)
        names[i] = survey_step_name(i);
    cli_exclusive(&request->choice_option, option);
    for (;; list++) {
        int length = (int)strcspn(list, ",");
        request->named[cli_choice(option, label_printf("%.*s", length, list).s, names)] = true;
        list += length;
        if (!*list)
            break;
    }
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &request->measure;
    else if (key == KEY_DIR)
        request->settings.directory = arg;
    else if (key == KEY_FOR)
        request->long_run_s = cli_seconds("--for", arg, SHORTEST_LONG_RUN_S, LONGEST_LONG_RUN_S);
    else if (key == KEY_FULL)
        request->settings.full = true;
    else if (key == KEY_ONLY || key == KEY_SKIP)
        name_steps(request, key == KEY_ONLY ? "--only" : "--skip", arg);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static void settle_long_run(const struct request *request, bool only)
{
    const struct measure_options *measure = &request->measure;
    const char *other = request->settings.full       ? "--full"
                        : measure->run.timeout_s > 0 ? "--timeout"
                        : measure->run.repeat        ? "--repeat"
                        : measure->events            ? "--events"
                                                     : NULL;
    if (other)
        cli_refuse("%s does not go with --for, which has its own figures and times", other);
    if (measure->monitor_s > 0)
        cli_refuse("--monitor would make the result of --for too large; run mb record beside it");
    bool any = false, stray = false;
    struct label offered = {""};
    for (size_t i = 0; survey_step_at(i); i++) {
        bool has_figures = survey_step_at(i)->long_run;
        any |= has_figures && !request->settings.left_out[i];
        stray |= only && request->named[i] && !has_figures;
        if (has_figures)
            offered =
                label_printf("%s%s%s", offered.s, *offered.s ? ", " : "", survey_step_name(i));
    }
    if (!any || stray)
        cli_refuse("--for can repeat only these steps: %s", offered.s);
}

static void settle(struct request *request)
{
    struct survey_settings *settings = &request->settings;
    bool only = request->choice_option && !strcmp(request->choice_option, "--only"), any = false;
    for (size_t i = 0; survey_step_at(i); i++) {
        settings->left_out[i] = request->named[i] != only;
        any |= !settings->left_out[i];
        if (settings->directory && settings->left_out[i] &&
            survey_step_at(i)->takes & TAKES_DIRECTORY)
            cli_refuse("--dir is for the step %s, which %s leaves out", survey_step_name(i),
                       request->choice_option);
    }
    if (!any)
        cli_refuse("--skip leaves no step to run");
    if (request->long_run_s > 0)
        settle_long_run(request, only);
    if (request->measure.run.affinity)
        cli_refuse("--affinity does not go with a survey, whose steps place their own threads; "
                   "confine it with --cpus");
    if (request->measure.counters == COUNTERS_SIMULATED)
        cli_refuse("--counters simulated does not go with a survey, which needs real times");
    if (request->measure.output.format == FORMAT_MICBENCH)
        cli_refuse("micbench has no format for a survey; use --format text or json");
}

static int check_survey(const struct bench *bench, void *input, struct error *err)
{
    const struct request *request = input;
    if (survey_check(&request->settings, err) < 0)
        return -1;
    if (request->long_run_s > 0 && !request->measure.output.quiet) {
        char *announcement = long_run_announcement(&request->settings, request->long_run_s);
        cli_note("%s", announcement);
        free(announcement);
    }
    return 0;
}

static int run_survey(struct bench *bench, void *input, struct error *err)
{
    const struct request *request = input;
    if (request->long_run_s > 0)
        return long_run(bench, &request->measure.run, &request->settings, request->long_run_s, err);
    return survey_run(bench, &request->measure.run, &request->settings, err);
}

static int run(int argc, char **argv)
{
    struct request request = {0};
    cli_parse(&command_survey, 0, argc, argv, &request);
    settle(&request);
    return measure(&request.measure, (struct measure_plan){check_survey, run_survey, &request});
}

static char *list_steps(int key, const char *text, void *input)
{
    char *help = text ? alloc_string(text) : NULL;
    for (size_t i = 0; key == KEY_ONLY && survey_step_at(i); i++)
        alloc_append(&help, "", "%s %s", i ? "," : "", survey_step_name(i));
    return help;
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .doc = "Measure a machine's cores, caches, memory, locks, kernel and storage in half a minute, "
           "and say "
           "what the figures mean. It needs no root, and writes to no existing file or device."
           "\vIn the table, Reading is memory bandwidth, and a loaded latency is measured while "
           "the other cores read at full speed. Misses in flight are the cache misses that one "
           "core can overlap. TLB reach is the memory that can be used without page walks. Core to "
           "core is the time to move a cache line. A commit is a write and its fdatasync.",
    .children = measure_children,
    .help_filter = list_steps,
};

static const struct option_choices choices[] = {
    {"only", .name_at = survey_step_name}, {"skip", .name_at = survey_step_name}, {0}};

const struct command command_survey = {"survey", "get to know this machine in half a minute", &argp,
                                       run, choices};
