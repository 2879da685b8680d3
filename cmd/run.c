/* mb run: a suite of benchmarks, in rounds of fresh processes. */
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/expect.h"
#include "cmd/cli/output.h"
#include "harness/spec.h"
#include "process/rounds.h"

#define MOST_ROUNDS 100000
#define MOST_SECONDS 1e7

enum {
    KEY_ROUNDS = CLI_FIRST_KEY,
    KEY_REPEAT,
    KEY_SEED,
    KEY_DRY_RUN
};

static const struct argp_option option_table[] = {
    {"rounds", KEY_ROUNDS, "N", 0,
     "Run each benchmark N times, each in a new process (default: 10)"},
    {"repeat", KEY_REPEAT, 0, OPTION_ALIAS},
    {"timeout", 't', "SECONDS", 0, "Add rounds until this time is used up"},
    {"seed", KEY_SEED, "N", 0, "Seed for the benchmarks' random order in each round"},
    {"dry-run", KEY_DRY_RUN, 0, 0, "Check the suite and list its benchmarks, running none"},
    {0},
};

struct settings {
    struct output_options output;
    struct round_options rounds;
    const char *suite, *length_option;
    bool dry_run;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct settings *settings = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &settings->output;
        break;
    case KEY_ROUNDS:
    case KEY_REPEAT:
        cli_exclusive(&settings->length_option, "--rounds");
        settings->rounds.rounds = (unsigned)cli_count("--rounds", arg, 1, MOST_ROUNDS);
        break;
    case 't':
        cli_exclusive(&settings->length_option, "--timeout");
        settings->rounds.timeout_s = cli_seconds("--timeout", arg, 0.001, MOST_SECONDS);
        break;
    case KEY_SEED:
        settings->rounds.seed = cli_count("--seed", arg, 0, UINT64_MAX);
        break;
    case KEY_DRY_RUN:
        settings->dry_run = true;
        break;
    case ARGP_KEY_ARG:
        if (settings->suite)
            cli_refuse("'%s' is a second suite; a run takes one", arg);
        settings->suite = arg;
        break;
    case ARGP_KEY_END:
        if (!settings->suite)
            cli_refuse("name a suite's file, or the built-in suite: mb run quick");
        if (settings->output.path && file_is_same(settings->output.path, settings->suite))
            cli_refuse("-o %s would overwrite the suite; choose another name", settings->suite);
        if (settings->output.format == FORMAT_MICBENCH)
            cli_refuse("micbench has no format for a suite; choose another --format");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{&output_argp}, {0}};
static const struct argp argp = {
    option_table, parse_option, "SUITE",
    "Runs a suite: a file with one mb command on each line, such as 'mem --rand', or the "
    "built-in 'quick'.\vA line may add --name NAME, --threshold 5% and --expect 'latency_ns<120'. "
    "Save the result with -o, and judge it with mb compare.",
    children};

static void list_benchmarks(const struct suite *suite)
{
    for (size_t i = 0; i < suite->count; i++) {
        char *text = benchmark_text(&suite->benchmarks[i]), *printable = text_printable(text);
        puts(printable);
        free(printable);
        free(text);
    }
}

static bool has_figures(const struct document *document)
{
    for (size_t i = 0; i < document->result_count; i++)
        if (result_ok(document->results[i]))
            return true;
    return false;
}

static int run_and_emit(struct settings *settings, const struct suite *suite)
{
    struct error err = {0};
    struct output_options output = settings->output;
    if (output_prepare(&output, &err) < 0)
        return cli_fail(&err);
    /* A pipe would get every checkpoint, one after another. */
    struct stat file;
    bool exists = output.path && stat(output.path, &file) == 0;
    bool is_stream = exists && !S_ISREG(file.st_mode);
    settings->rounds.checkpoint = is_stream ? NULL : output.path;
    settings->rounds.progress = output.quiet ? NULL : output_progress;

    struct document *document = output_new_document(&output);
    int status = suite_run(suite, &settings->rounds, document, &err);
    /* A run in which nothing succeeded leaves an earlier file of that name alone. */
    if (exists && !is_stream && !has_figures(document))
        output.path = NULL;
    int code = 0;
    if (document->result_count > 0 || interrupted())
        code = output_emit(&output, document, stdout);
    int expectations = expect_report(document);
    document_free(document);
    return status < 0 ? cli_fail(&err) : code ? code : expectations;
}

static int run(int argc, char **argv)
{
    struct settings settings = {.rounds.seed = DEFAULT_SEED};
    cli_parse(&command_run, 0, argc, argv, &settings);

    struct error err = {0};
    struct suite suite;
    int code =
        suite_load(settings.suite, measuring_command_names, &suite, &err) < 0 ? cli_fail(&err) : 0;
    interrupt_catch();
    if (code == 0 && (expect_check_suite(&suite, &err) < 0 || suite_check(&suite, &err) < 0))
        code = cli_fail(&err);
    if (code == 0 && !settings.dry_run)
        code = run_and_emit(&settings, &suite);
    else if (code == 0 && !settings.output.quiet)
        list_benchmarks(&suite);
    suite_free(&suite);
    output_options_free(&settings.output);
    return code;
}

const struct command command_run = {"run", "a suite of benchmarks, in rounds of fresh processes",
                                    &argp, run};
