#include "cmd/cli/output.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "cmd/cli/cli.h"
#include "result/json.h"

enum {
    KEY_JSON = 0x100,
    KEY_FORMAT,
    KEY_TAG,
    KEY_DEBUG
};

static const struct argp_option option_table[] = {
    {"json", KEY_JSON, 0, 0, "Print the result as JSON"},
    {"format", KEY_FORMAT, "FORMAT", 0,
     "Print the result as text, json, csv, markdown, micbench, junit, github-benchmark or bencher; "
     "a profile of mb why also as pprof or collapsed (stacks for a flame graph)"},
    {"output", 'o', "FILE", 0, "Also save the JSON; %h is the host name, %t the UTC time"},
    {"tag", KEY_TAG, "KEY=VALUE", 0, "Save a label of your own with the result"},
    {"quiet", 'q', 0, 0, "Show no progress and no warnings"},
    {"verbose", 'v', 0, 0, "Show more detail, every warning, and what each metric means"},
    {"debug", KEY_DEBUG, 0, OPTION_ALIAS},
    {0},
};

static char *expand_path(const char *pattern)
{
    struct utsname system = {0};
    struct tm utc;
    char now[32];
    uname(&system);
    for (char *slash; (slash = strchr(system.nodename, '/'));)
        *slash = '_';
    strftime(now, sizeof now, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    char *path = alloc_zeroed(strlen(pattern) + 1, sizeof system.nodename), *out = path;
    for (; *pattern; pattern++)
        if (*pattern == '%' && pattern[1] && strchr("ht%", pattern[1])) {
            pattern++;
            out = stpcpy(out, *pattern == 'h' ? system.nodename : *pattern == 't' ? now : "%");
        } else {
            *out++ = *pattern;
        }
    return path;
}

static void choose_format(struct output_options *options, const char *option, enum format format)
{
    if (options->format_option && options->format != format)
        cli_refuse("the formats %s and %s contradict each other; choose one, and save JSON with -o",
                   format_names[options->format], format_names[format]);
    options->format_option = option;
    options->format = format;
}

static void add_tag(struct output_options *options, const char *tag)
{
    const char *equals = strchr(tag, '=');
    if (!equals || equals == tag)
        cli_refuse("--tag: '%s' is not KEY=VALUE; write it like commit=1a2b3c", tag);
    char key[256];
    if (equals - tag >= (int)sizeof key)
        cli_refuse("--tag: a key has at most %zu bytes", sizeof key - 1);
    snprintf(key, sizeof key, "%.*s", (int)(equals - tag), tag);
    if (strcmp(fields_text(options->tags, key, equals + 1), equals + 1) != 0)
        cli_refuse("--tag: %s is given two values; choose one", key);
    if (!options->tags)
        options->tags = json_object();
    fields_set_text(options->tags, key, equals + 1);
}

static void refuse_contradictions(const struct output_options *options)
{
    const struct module *module = module_named(invocation.command->name);
    if (options->quiet && options->verbose)
        cli_refuse("--quiet and --verbose contradict each other; choose one");
    if (options->format == FORMAT_MICBENCH && module && !module->micbench)
        cli_refuse("micbench has no format for %s; use --format text or json", module->name);
    if (format_is_for_stacks(options->format) && !options->takes_stacks)
        cli_refuse("the format %s holds a profile's stacks; use it with mb why or mb report",
                   format_names[options->format]);
    if (options->format == FORMAT_PPROF && isatty(STDOUT_FILENO))
        cli_refuse("the format pprof is binary; send it to a file, as in >profile.pb.gz");
    if (options->perfmonger && options->format != FORMAT_TEXT && options->format != FORMAT_JSON)
        cli_refuse("the formats perfmonger and %s contradict each other; choose one",
                   format_names[options->format]);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct output_options *options = state->input;
    switch (key) {
    case KEY_JSON:
        choose_format(options, "--json", FORMAT_JSON);
        break;
    case KEY_FORMAT:
        if (options->takes_perfmonger && strcasecmp(arg, "perfmonger") == 0)
            options->perfmonger = true;
        else
            choose_format(options, "--format", cli_choice("--format", arg, format_names));
        break;
    case 'o':
        if (options->path)
            cli_refuse("-o is given twice; a run saves one file");
        if (!strcmp(arg, "-"))
            cli_refuse("-o names a file; for JSON on standard output use --json");
        options->path = expand_path(arg);
        break;
    case KEY_TAG:
        add_tag(options, arg);
        break;
    case 'q':
        options->quiet = true;
        break;
    case 'v':
    case KEY_DEBUG:
        options->verbose = true;
        break;
    case ARGP_KEY_END:
        refuse_contradictions(options);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

const struct argp output_argp = {option_table, parse_option};

static bool is_file_on_stdin(const char *path)
{
    struct stat input;
    return fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode) &&
           file_is_same(path, "/proc/self/fd/0");
}

int output_prepare(const struct output_options *options, struct error *err)
{
    if (!options->path)
        return 0;
    if (is_file_on_stdin(options->path))
        return error_set(err, ERR_INPUT, "%s is an input; write to another file", options->path);
    return file_make_parents(options->path, err) < 0 ? -1 : file_check_writable(options->path, err);
}

struct document *output_new_document(const struct output_options *options)
{
    struct document *document = document_new(invocation.argv, (size_t)invocation.argc);
    if (document->command_count) { /* where the program is installed is no part of the command */
        char *name = alloc_string(basename(document->command[0]));
        free(document->command[0]);
        document->command[0] = name;
    }
    json_object_update(document->tags, options->tags);
    return document;
}

int output_emit(const struct output_options *options, const struct document *document, FILE *out)
{
    struct error save_error, print_error;
    output_progress(NULL, 0);
    /* Saved first: a reader that closes the pipe must not cost the file. */
    int saved = options->path ? document_save(document, options->path, &save_error) : 0;
    struct terminal terminal = terminal_on(out, options->verbose);
    struct terminal remarks = terminal_on(stderr, options->verbose);
    int printed = report_print(&terminal, document, options->format, &print_error);
    fflush(out);
    if (!options->quiet)
        report_remarks(&remarks, document);
    report_failures(&remarks, document);
    int code = document_ok(document) ? 0 : ERR_CHECK;
    if (printed < 0)
        code = cli_fail(&print_error);
    if (saved < 0) {
        save_error.kind = ERR_MACHINE;
        code = cli_fail(&save_error);
    }
    return code;
}

bool output_is_partial(const char *path)
{
    json_t *json = json_load_file(path, JSON_DECODE_INT_AS_REAL, NULL), *result;
    bool partial = json_is_true(json_object_get(json, "interrupted"));
    size_t index;
    json_array_foreach (json_object_get(json, "results"), index, result)
        partial |= json_is_true(json_object_get(result, "partial"));
    json_decref(json);
    return partial;
}

void output_options_free(struct output_options *options)
{
    free(options->path);
    json_decref(options->tags);
    free(options->expectations);
    *options = (struct output_options){0};
}
