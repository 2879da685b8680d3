/* mb report: saved results, as their run showed them or as one page. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/output.h"
#include "cmd/cli/saved_runs.h"
#include "cmd/cli/verdicts.h"
#include "import/benchmarks.h"
#include "import/perf_stat.h"
#include "monitor/replay/recording.h"
#include "monitor/timeline.h"
#include "report/html/html.h"

enum {
    KEY_HTML = CLI_FIRST_KEY,
    KEY_PERF,
    KEY_CPU
};

struct report_options {
    struct output_options output;
    const char *html, *perf, *cpu;
    char **words;
    size_t word_count;
};

static const struct argp_option options[] = {
    {"html", KEY_HTML, "FILE", 0, "Write one self-contained page with charts; - is stdout"},
    {"perf", KEY_PERF, "FILE", 0, "Read saved output of perf stat, and derive mb's metrics"},
    {"cpu", KEY_CPU, "FAMILY", 0, "The CPU family on which perf ran, such as zen4"},
    {0},
};

static void check_options(const struct report_options *chosen)
{
    if (!chosen->perf && chosen->word_count == 0)
        cli_refuse("name a saved result, or a folder of them; a run saves one with -o FILE");
    if (chosen->perf && chosen->word_count > 0)
        cli_refuse("--perf takes no other files; save it with -o first, and report both");
    if (chosen->cpu && !chosen->perf)
        cli_refuse("--cpu is only for --perf: a saved result knows its own CPU");
    if (chosen->output.tags && !chosen->perf)
        cli_refuse("--tag is only for --perf: a saved result is shown as it was saved");
    if (chosen->html && chosen->output.format_option)
        cli_refuse("--html and %s contradict each other; choose one", chosen->output.format_option);
    if (chosen->html && chosen->output.path)
        cli_refuse("--html and -o contradict each other: --html names the file that it writes");
}

static void set_once(const char **setting, const char *option, const char *value)
{
    if (*setting)
        cli_refuse("%s is given twice; it takes one", option);
    *setting = value;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct report_options *chosen = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &chosen->output;
        return 0;
    case KEY_HTML:
        set_once(&chosen->html, "--html", arg);
        return 0;
    case KEY_PERF:
        set_once(&chosen->perf, "--perf", arg);
        return 0;
    case KEY_CPU:
        set_once(&chosen->cpu, "--cpu", arg);
        return 0;
    case ARGP_KEY_ARG:
        APPEND(chosen->words, chosen->word_count, arg);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp report_argp = {
    options, parse_option, "FILE|FOLDER...\n--perf FILE --cpu FAMILY",
    "Show saved results exactly as their run did, or draw them on one page that works offline. "
    "Surveys of different machines stand side by side, and on a page a folder gives a history.",
    (const struct argp_child[]){{&output_argp}, {0}}};

static int load_perf(const struct report_options *chosen, struct saved_runs *inputs,
                     struct error *err)
{
    struct document *document = output_new_document(&chosen->output);
    APPEND(inputs->items, inputs->count, (struct saved_run){chosen->perf, document});
    return perf_stat_load(chosen->perf, chosen->cpu, document, err);
}

/* NULL for any other file. A pipe is not tried, since it can be read only once. */
static struct recording *open_if_recording(const char *path)
{
    struct stat status;
    struct recording *recording = NULL;
    struct error ignored;
    if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        recording_open(path, &recording, &ignored);
    return recording;
}

/* A page also takes a recording, as a run that has only a timeline. */
static int load_operand(const struct report_options *chosen, char *path, struct saved_runs *inputs,
                        struct error *err)
{
    struct recording *recording = chosen->html ? open_if_recording(path) : NULL;
    if (!recording)
        return saved_runs_add(inputs, path, err);
    struct document *document = document_new((char *[]){"mb", "summary", path}, 3);
    APPEND(inputs->items, inputs->count, (struct saved_run){path, document});
    int status = timeline_from_recording(recording, document, err);
    recording_close(recording);
    if (status == 0 && !json_object_get(document->extra, "timeline"))
        return error_set(err, ERR_INPUT,
                         "%s holds fewer than two samples, so there is no rate to draw", path);
    return status;
}

/* In "mb report --html a.json b.json" the page's name was forgotten, and a.json would be lost. */
static int check_page_name(const char *path, struct error *err)
{
    struct stat status;
    struct document *document = NULL;
    bool is_result = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                     import_load(path, &document, err) == 0;
    document_free(document);
    struct recording *recording = open_if_recording(path);
    const char *fault = is_result                       ? "holds a saved result"
                        : recording                     ? "holds a recording"
                        : text_ends_with(path, ".json") ? "is no name for a page"
                                                        : NULL;
    recording_close(recording);
    if (fault)
        return error_set(err, ERR_INPUT, "--html: %s %s; name the page, as in --html report.html",
                         path, fault);
    return 0;
}

/* All are read before any is shown, so that a bad one leaves no half of a report. */
static int load(const struct report_options *chosen, struct saved_runs *inputs, struct error *err)
{
    if (chosen->perf && load_perf(chosen, inputs, err) < 0)
        return -1;
    for (size_t i = 0; i < chosen->word_count; i++)
        if (load_operand(chosen, chosen->words[i], inputs, err) < 0)
            return -1;
    if (chosen->html || format_is_for_people(chosen->output.format))
        saved_runs_drop_repeats(inputs);

    for (size_t i = 0; i < inputs->paths.note_count && !chosen->output.quiet; i++)
        cli_note("%s", inputs->paths.notes[i]);

    const char *written = chosen->html ? chosen->html : chosen->output.path;
    for (size_t i = 0; written && i < inputs->count; i++)
        if (file_is_same(written, inputs->items[i].path))
            return error_set(err, ERR_INPUT, "%s is an input; write to another file", written);
    if (chosen->html && check_page_name(chosen->html, err) < 0)
        return -1;
    enum format format = chosen->output.format;
    if (inputs->count > 1 && format > FORMAT_MICBENCH)
        return error_set(err, ERR_INPUT, "the format %s holds one result, and there are %zu",
                         format_names[format], inputs->count);
    if (chosen->output.path && inputs->count > 1)
        return error_set(err, ERR_INPUT, "-o saves one result, and there are %zu", inputs->count);
    return output_prepare(&chosen->output, err);
}

static int write_page(const char *path, const struct saved_runs *inputs, struct error *err)
{
    struct atomic_file file;
    if (strcmp(path, "-") == 0) {
        report_html(stdout, inputs->items, inputs->count);
        return 0;
    }
    if (file_make_parents(path, err) < 0 || atomic_file_open(&file, path, err) < 0)
        return -1;
    report_html(file.stream, inputs->items, inputs->count);
    return atomic_file_commit(&file, err);
}

/* A page shows the command for people to run again, which must not replace what it saved. */
static void make_command_safe_to_paste(struct document *document)
{
    if (document->command_count < 2)
        return;
    const struct command *older = older_program_named(basename(document->command[0]));
    const struct command *command = older ? older : command_named(document->command[1]);
    size_t first = older ? 1 : 2;
    if (command)
        document->command_count =
            first + cli_drop_output_options(command, document->command + first,
                                            document->command_count - first);
}

static int show_page(const struct report_options *chosen, const struct saved_runs *inputs)
{
    struct error err;
    for (size_t i = 0; i < inputs->count; i++)
        make_command_safe_to_paste(inputs->items[i].document);
    if (write_page(chosen->html, inputs, &err) < 0)
        return cli_fail(&err);
    if (!chosen->output.quiet && strcmp(chosen->html, "-") != 0)
        cli_note("wrote %s", chosen->html);
    return saved_runs_note_failed_checks(inputs);
}

static int show_table(const struct saved_runs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        report_csv_part(stdout, inputs->items[i].document, inputs->items[i].path, i == 0);
    return saved_runs_note_failed_checks(inputs);
}

static int show_each(const struct report_options *chosen, const struct saved_runs *inputs)
{
    struct terminal terminal = terminal_on(stdout, false);
    enum format format = chosen->output.format;
    int worst = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        if (i > 0 && (format == FORMAT_TEXT || format == FORMAT_MARKDOWN))
            putchar('\n');
        if (inputs->count > 1 && format == FORMAT_TEXT)
            terminal_heading(&terminal, "==> %s <==", inputs->items[i].path);
        int code = output_emit(&chosen->output, inputs->items[i].document, stdout);
        worst = code > worst ? code : worst;
    }
    return worst;
}

/* Surveys of different machines stand side by side. Only -v shows each of them too. */
static int show_for_people(const struct report_options *chosen, const struct saved_runs *inputs)
{
    struct side_by_side machines;
    bool compared = side_by_side_build(&machines, inputs->items, inputs->count, DEFAULT_THRESHOLD);
    if (compared)
        print_side_by_side(&chosen->output, &machines);
    side_by_side_free(&machines);
    if (compared && !chosen->output.verbose)
        return saved_runs_note_failed_checks(inputs);
    if (compared)
        putchar('\n');
    return show_each(chosen, inputs);
}

static int show(const struct report_options *chosen, const struct saved_runs *inputs)
{
    if (chosen->html)
        return show_page(chosen, inputs);
    if (chosen->output.format == FORMAT_CSV && inputs->count > 1)
        return show_table(inputs);
    if (format_is_for_people(chosen->output.format))
        return show_for_people(chosen, inputs);
    return show_each(chosen, inputs);
}

static int run_report(int argc, char **argv)
{
    struct report_options chosen = {.output.takes_stacks = true};
    cli_parse(&command_report, 0, argc, argv, &chosen);
    check_options(&chosen);

    struct saved_runs inputs = {0};
    struct error err;
    int code = load(&chosen, &inputs, &err) < 0 ? cli_fail(&err) : show(&chosen, &inputs);
    saved_runs_free(&inputs);
    free(chosen.words);
    output_options_free(&chosen.output);
    return code;
}

const struct command command_report = {"report", "show saved results, or draw them on one page",
                                       &report_argp, run_report};
