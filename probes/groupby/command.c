/* mb groupby: the GROUP BY kernels side by side. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/files.h"
#include "cmd/cli/measure.h"
#include "cmd/cli/table.h"
#include "probes/groupby/groupby.h"
#include "report/escape.h"

#define MOST_TOP 100000

enum {
    KEY_FIRST_KERNEL = CLI_FIRST_KEY,
    KEY_PARTITIONS = KEY_FIRST_KERNEL + GROUPBY_KERNELS,
    KEY_PORTABLE,
    KEY_ROWS,
    KEY_GROUPS,
    KEY_DIST,
    KEY_EMIT,
    KEY_INPUT,
    KEY_COLUMN,
    KEY_TOP,
    KEY_DUMP,
    KEY_VERBATIM,
    KEY_SWEEP,
    KEY_EXPLAIN,
    KEY_NO_TOTAL,
};

static const struct argp_option option_table[] = {
    {.doc = "Kernels (all of them when none is named):"},
    {"naive", KEY_FIRST_KERNEL + GROUPBY_NAIVE, .doc = "One hash table that doubles as it fills"},
    {"prefetch", KEY_FIRST_KERNEL + GROUPBY_PREFETCH,
     .doc = "The same, but prefetching for later rows"},
    {"radix", KEY_FIRST_KERNEL + GROUPBY_RADIX,
     .doc = "Partition by hash, with a small table for each"},
    {"tuned", KEY_FIRST_KERNEL + GROUPBY_TUNED, .doc = "The fastest: vectorised, and adaptive"},
    {.doc = "Kernel settings:"},
    {"partitions", KEY_PARTITIONS, "N",
     .doc = "Partitions for radix (default: 4096) and tuned; a power of two"},
    {"portable", KEY_PORTABLE, .doc = "Keep tuned from using vector instructions"},
    {.doc = "What to find out:"},
    {"top", KEY_TOP, "N", .doc = "Show the N largest groups"},
    {"dump", KEY_DUMP, "FILE", .doc = "Write every group as key,count CSV"},
    {"verbatim", KEY_VERBATIM,
     .doc = "In the dump, do not escape keys that a spreadsheet would run as formulas"},
    {"sweep", KEY_SWEEP, "WHAT", .doc = "Vary groups, partitions or threads"},
    {"no-total", KEY_NO_TOTAL,
     .doc = "Skip the extra passes that measure total_time_s, the time including set-up"},
    {"explain", KEY_EXPLAIN,
     .doc = "Say whether latency, bandwidth or instructions limit each kernel"},
    {.doc = "Generated keys:"},
    {"rows", KEY_ROWS, "N", .doc = "Rows (default: 99,997,497, as in ClickBench)"},
    {"groups", KEY_GROUPS, "N", .doc = "Distinct keys (default: 17.6% of the rows)"},
    {"dist", KEY_DIST, "NAME",
     .doc = "Key distribution: uniform (the default), zipf[:EXPONENT], clustered, sorted or "
            "sequential"},
    {"emit", KEY_EMIT, "FILE.u64", .doc = "Save the keys, for another engine to group"},
    {.doc = "Your own keys:"},
    {"input", KEY_INPUT, "FILE", .doc = "CSV, TSV, gzip, Parquet or .u64; - is stdin"},
    {"column", KEY_COLUMN, "NAME|NUMBER", .doc = "The column to group by; numbers start at 1"},
    {0},
};

struct options {
    struct measure_options measure;
    struct groupby_settings settings;
    const char *dump_path;
    bool verbatim;
    uint64_t marked_keys; /* those that the dump gave an apostrophe */
    /* The name of an option that was given, of those that need generated keys, or a single run. */
    const char *for_generated, *for_one_run;
};

static uint64_t parse_partitions(const char *text)
{
    uint64_t count = cli_count("--partitions", text, 2, GROUPBY_MOST_PARTITIONS);
    if (count & (count - 1))
        cli_refuse("--partitions: %s is not a power of two, such as 1024 or 4096", text);
    return count;
}

static void check_kernel_options(const struct groupby_settings *s)
{
    bool all = !memchr(s->kernels, true, sizeof s->kernels);
    bool partitioned = all || s->kernels[GROUPBY_RADIX] || s->kernels[GROUPBY_TUNED];
    if (s->partitions && !partitioned)
        cli_refuse("--partitions applies to --radix and --tuned; add one of them");
    if (s->sweeps && s->sweep == GROUPBY_SWEEP_PARTITIONS && !partitioned)
        cli_refuse("--sweep partitions applies to --radix and --tuned; add one of them");
    if (s->portable && !all && !s->kernels[GROUPBY_TUNED])
        cli_refuse("--portable applies to --tuned; add that");
}

/* Other programs go by a file's name, and mb's own reader does for .u64. */
static void check_name(const char *option, const char *path, const char *content, const char *own)
{
    static const char *const formats[] = {".csv", ".tsv",  ".u64",  ".parquet",
                                          ".gz",  ".json", ".xlsx", ".zst"};
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
        if (strcasecmp(extension, formats[i]) == 0 && strcmp(formats[i], own) != 0)
            cli_refuse("%s writes %s, which %s would not suggest; end the name with %s", option,
                       content, path, own);
}

static void check_key_options(const struct options *o)
{
    const struct groupby_settings *s = &o->settings;
    const char *for_input = s->input.column ? "--column" : s->input.table.given;
    if (s->input.path && o->for_generated)
        cli_refuse("%s is for generated keys, so it does not go with --input", o->for_generated);
    if (!s->input.path && for_input)
        cli_refuse("%s describes a file; name one with --input", for_input);
    if (s->rows_given && s->shape.groups > s->shape.rows)
        cli_refuse("%s rows cannot make %s groups; raise --rows or lower --groups",
                   format_grouped(s->shape.rows).s, format_grouped(s->shape.groups).s);
    if (o->verbatim && !o->dump_path)
        cli_refuse("--verbatim applies to --dump; add that");
}

static void check_sweep_options(const struct options *o)
{
    const struct groupby_settings *s = &o->settings;
    const char *const fixed_by[] = {
        [GROUPBY_SWEEP_GROUPS] = s->input.path     ? "--input"
                                 : s->shape.groups ? "--groups"
                                                   : NULL,
        [GROUPBY_SWEEP_PARTITIONS] = s->partitions ? "--partitions" : NULL,
        [GROUPBY_SWEEP_THREADS] = o->measure.affinity ? "--affinity" : NULL,
    };
    const char *name = groupby_sweep_names[s->sweep];
    if (o->for_one_run)
        cli_refuse("%s is for a single run, so it does not go with --sweep", o->for_one_run);
    if (fixed_by[s->sweep])
        cli_refuse("--sweep %s varies the %s, which %s fixes; drop one of them", name, name,
                   fixed_by[s->sweep]);
}

static void parse_sweep(struct groupby_settings *s, const char *text)
{
    enum groupby_sweep sweep = cli_choice("--sweep", text, groupby_sweep_names);
    if (s->sweeps && s->sweep != sweep)
        cli_refuse("--sweep varies one thing at a time");
    s->sweep = sweep;
    s->sweeps = true;
}

/* The options that say where the keys come from. */
static error_t parse_key_option(struct options *o, int key, const char *arg)
{
    struct groupby_settings *s = &o->settings;
    struct error err;
    switch (key) {
    case KEY_ROWS:
        o->for_generated = "--rows";
        s->shape.rows = cli_count("--rows", arg, 0, GROUPBY_MOST_ROWS);
        s->rows_given = true;
        break;
    case KEY_GROUPS:
        o->for_generated = "--groups";
        s->shape.groups = cli_count("--groups", arg, 1, GROUPBY_MOST_ROWS);
        break;
    case KEY_DIST:
        o->for_generated = "--dist";
        if (key_distribution_parse(arg, &s->shape, &err) < 0)
            cli_refuse("--dist: %s", err.message);
        break;
    case KEY_EMIT:
        s->emit_path = arg;
        o->for_generated = o->for_one_run = "--emit";
        break;
    case KEY_INPUT:
        if (s->input.path)
            cli_refuse("--input takes one file; join several first, and pipe them to --input -");
        s->input.path = arg;
        break;
    case KEY_COLUMN:
        if (s->input.column)
            cli_refuse("--column takes one column; give it once");
        s->input.column = arg;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct options *o = state->input;
    struct groupby_settings *s = &o->settings;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &o->measure;
        state->child_inputs[1] = &s->input.table;
        break;
    case KEY_FIRST_KERNEL ... KEY_FIRST_KERNEL + GROUPBY_KERNELS - 1:
        s->kernels[key - KEY_FIRST_KERNEL] = true;
        break;
    case KEY_PARTITIONS:
        s->partitions = parse_partitions(arg);
        break;
    case KEY_PORTABLE:
        s->portable = true;
        break;
    case KEY_TOP:
        s->top = cli_count("--top", arg, 1, MOST_TOP);
        o->for_one_run = "--top";
        break;
    case KEY_DUMP:
        o->dump_path = arg;
        o->for_one_run = "--dump";
        break;
    case KEY_VERBATIM:
        o->verbatim = true;
        break;
    case KEY_SWEEP:
        parse_sweep(s, arg);
        break;
    case KEY_NO_TOTAL:
        s->without_total_time = true;
        break;
    case KEY_EXPLAIN:
        s->explain = true;
        o->for_one_run = "--explain";
        break;
    case ARGP_KEY_ARG:
        cli_refuse("unexpected '%s'; a file is named with --input", arg);
    default:
        return parse_key_option(o, key, arg);
    }
    return 0;
}

static int dump_groups(void *context, const struct key_column *column, const struct group *groups,
                       uint64_t count, struct error *err)
{
    struct options *o = context;
    struct atomic_file file;
    if (atomic_file_open(&file, o->dump_path, err) < 0)
        return -1;
    fputs("key,count\n", file.stream);
    for (uint64_t i = 0; i < count && !interrupted() && !ferror(file.stream); i++) {
        char digits[KEY_DIGITS_SIZE];
        const char *text = key_column_text(column, groups[i].key, digits);
        if (!*text && column->has_nulls && !key_column_is_null(column, groups[i].key))
            fputs("\"\"", file.stream);
        o->marked_keys += escape_csv_key(file.stream, text, strlen(text), o->verbatim);
        fprintf(file.stream, ",%" PRIu64 "\n", groups[i].count);
    }
    if (!interrupted())
        return atomic_file_commit(&file, err);
    atomic_file_abandon(&file);
    return 0;
}

static int check_plan(const struct bench *bench, void *settings, struct error *err)
{
    const struct options *o = settings;
    if (o->dump_path && file_check_writable(o->dump_path, err) < 0)
        return -1;
    return groupby_check(bench, &o->measure.run, &o->settings, err);
}

static int run_plan(struct bench *bench, void *settings, struct error *err)
{
    const struct options *o = settings;
    return groupby_plan(bench, &o->measure.run, &o->settings, err);
}

static int run(int argc, char **argv)
{
    struct options o = {0};
    cli_parse(&command_groupby, 0, argc, argv, &o);
    check_kernel_options(&o.settings);
    check_key_options(&o);
    if (o.settings.sweeps)
        check_sweep_options(&o);
    const struct named_file files[] = {{"--input", o.settings.input.path},
                                       {"--emit", o.settings.emit_path},
                                       {"--dump", o.dump_path},
                                       {"--output", o.measure.output.path}};
    cli_check_files(files, 1, COUNT_OF(files));
    check_name("--emit", o.settings.emit_path, "raw 64-bit keys", ".u64");
    check_name("--dump", o.dump_path, "plain CSV", ".csv");
    if (o.dump_path) {
        o.settings.take_groups = dump_groups;
        o.settings.context = &o;
    }
    int code = measure(&o.measure, (struct measure_plan){check_plan, run_plan, &o});
    if (code == 0 && o.marked_keys > 0 && !interrupted())
        cli_note("keys that a spreadsheet would run (%s) have an apostrophe in front in %s; "
                 "--verbatim leaves them as they are",
                 format_grouped(o.marked_keys).s, o.dump_path);
    return code;
}

static const struct argp_child children[] = {
    {&measure_argp, 0, "Threads and sampling:", 20},
    {&table_argp, 0, "CSV layout, if it is not detected correctly:", 10},
    {0}};
static const struct argp argp = {
    option_table, parse_option,
    .doc = "Time SELECT key, count(*) GROUP BY key with several kernels, side by side.",
    .children = children};

static const struct option_choices choices[] = {
    {"dist", key_distribution_names}, {"sweep", groupby_sweep_names}, {0}};

const struct command command_groupby = {"groupby", "GROUP BY kernels, from naive to the fastest",
                                        &argp, run, choices};
