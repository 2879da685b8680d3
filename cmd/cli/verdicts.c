/* Prints and saves a comparison, machines side by side, or a fleet. */
#include "cmd/cli/verdicts.h"

#include <stdlib.h>

#include "base/file.h"
#include "cmd/cli/cli.h"
#include "report/compare/views.h"
#include "report/compare/wording.h"
#include "report/side_by_side/views.h"
#include "result/json.h"

bool format_is_for_tracker(enum format format)
{
    return format == FORMAT_GITHUB_BENCHMARK || format == FORMAT_BENCHER;
}

bool format_is_for_people(enum format format)
{
    return format == FORMAT_TEXT || format == FORMAT_MARKDOWN;
}

void print_side_by_side(const struct output_options *options, const struct side_by_side *machines)
{
    struct terminal terminal = terminal_on(stdout, options->verbose);
    if (options->format == FORMAT_TEXT)
        side_by_side_text(&terminal, machines);
    else
        side_by_side_markdown(stdout, machines);
}

/* Saves the JSON and prints it, as far as the options ask, and frees it. Gives an exit code. */
static int emit_json(const struct output_options *options, json_t *json)
{
    if (options->tags)
        json_object_set(json, "tags", options->tags);
    struct error err;
    struct atomic_file file;
    int status = options->path ? atomic_file_open(&file, options->path, &err) : 0;
    if (options->path && status == 0) {
        json_print(file.stream, json);
        status = atomic_file_commit(&file, &err);
    }
    if (options->format == FORMAT_JSON)
        json_print(stdout, json);
    json_decref(json);
    if (status < 0)
        cli_fail(&err);
    return status < 0 ? ERR_MACHINE : 0;
}

static void print_judgement(const struct output_options *options, const struct judgement *judgement,
                            bool strict)
{
    struct terminal terminal = terminal_on(stdout, options->verbose);
    if (options->format == FORMAT_TEXT)
        judgement_text(&terminal, judgement, strict);
    else if (options->format == FORMAT_MARKDOWN)
        judgement_markdown(stdout, judgement, strict);
    else if (options->format == FORMAT_CSV)
        judgement_csv(stdout, judgement);
    else if (options->format == FORMAT_JUNIT)
        judgement_junit(stdout, judgement, strict);
    else if (options->format == FORMAT_GITHUB_BENCHMARK)
        report_github_benchmark(stdout, judgement->new);
    else if (options->format == FORMAT_BENCHER)
        report_bencher(stdout, judgement->new);

    /* A tracker gets the new side's figures alone, so the log is the place for the warnings. */
    bool logs_warnings = format_is_for_tracker(options->format) && !options->quiet;
    for (size_t i = 0; logs_warnings && i < judgement->warning_count; i++) {
        char *warning = wording_warning(&judgement->warnings[i]);
        cli_note("%s: %s", judgement->warnings[i].name, warning);
        free(warning);
    }
    /* The other formats go to a file, and the job's log should still say why it failed. */
    if (options->format != FORMAT_TEXT && !options->quiet && !judgement_passes(judgement, true)) {
        char *outcome = wording_outcome(judgement, strict);
        fflush(stdout);
        cli_note("%s%s", judgement->machines_differ ? "the machines differ. " : "", outcome);
        free(outcome);
    }
}

/* The exit status is still the gate's, so one that is not 0 needs its reason. */
static void explain_exit_status(const struct judgement *judgement)
{
    if (judgement_passes(judgement, false))
        return;
    char *outcome = wording_outcome(judgement, false);
    fflush(stdout);
    cli_note("the exit status is that of the gate on all results, which -v lists. %s", outcome);
    free(outcome);
}

int emit_judgement(const struct output_options *options, const struct judgement *judgement,
                   struct gate_options gate, const struct side_by_side *machines)
{
    bool strict = gate.strict;
    json_t *json = judgement_to_json(judgement, strict);
    if (machines)
        fields_set(json, "side_by_side", side_by_side_to_json(machines));
    int code = emit_json(options, json);
    if (!machines || !format_is_for_people(options->format)) {
        print_judgement(options, judgement, strict);
    } else if (options->verbose || gate.asked_for) {
        print_side_by_side(options, machines);
        putchar('\n');
        struct judgement shown = *judgement;
        shown.is_choice = !gate.asked_for;
        print_judgement(options, &shown, strict);
    } else {
        print_side_by_side(options, machines);
        explain_exit_status(judgement);
    }
    if (code == 0 && judgement_is_empty(judgement) && !strict)
        return ERR_INPUT;
    return code ? code : judgement_passes(judgement, strict) ? 0 : ERR_CHECK;
}

int emit_side_by_side(const struct output_options *options, const struct side_by_side *machines)
{
    int code = emit_json(options, side_by_side_to_json(machines));
    if (format_is_for_people(options->format))
        print_side_by_side(options, machines);
    else if (options->format == FORMAT_CSV)
        side_by_side_csv(stdout, machines);
    return code;
}

int emit_fleet(const struct output_options *options, const struct fleet *fleet, bool strict)
{
    int code = emit_json(options, fleet_to_json(fleet, strict));
    struct terminal terminal = terminal_on(stdout, options->verbose);
    if (options->format == FORMAT_TEXT)
        fleet_text(&terminal, fleet);
    else if (options->format == FORMAT_MARKDOWN)
        fleet_markdown(stdout, fleet);
    else if (options->format == FORMAT_CSV)
        fleet_csv(stdout, fleet);
    else if (options->format == FORMAT_JUNIT)
        fleet_junit(stdout, fleet, strict);
    /* The CSV has rows only for outliers. */
    for (size_t h = 0; options->format == FORMAT_CSV && !options->quiet && h < fleet->host_count;
         h++)
        for (size_t i = 0; i < fleet->hosts[h].problem_count; i++)
            cli_note("%s: %s", fleet->hosts[h].name, fleet->hosts[h].problems[i]);
    return code ? code : fleet_passes(fleet, strict) ? 0 : ERR_CHECK;
}
