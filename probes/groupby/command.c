/* mb groupby: the GROUP BY kernels side by side. */
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/files.h"
#include "cmd/cli/measure.h"
#include "cmd/cli/table.h"
#include "probes/groupby/command_dump.h"
#include "probes/groupby/groupby.h"

#define MOST_TOP 100000

enum {
    KEY_FIRST_KERNEL = CLI_FIRST_KEY,
    KEY_PARTITIONS = KEY_FIRST_KERNEL + GROUPBY_KERNELS,
    KEY_PORTABLE,
    KEY_BY,
    KEY_AGG,
    KEY_QUERY,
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
    {.doc = "The query (default: the count of each 64-bit key):"},
    {"by", KEY_BY, "A,B", .doc = "The columns to group by, of integers, decimals or text"},
    {"agg", KEY_AGG, "LIST",
     .doc = "count, sum, min, max and avg, as in 'sum(v1),avg(v3)' (default: count(*))"},
    {"query", KEY_QUERY, "NAME", .doc = "A query of H2O's db-benchmark: q1 to q5, q7 or q10"},
    {.doc = "Kernels (all of them when none is named):"},
    {"naive", KEY_FIRST_KERNEL + GROUPBY_NAIVE, .doc = "One hash table that doubles as it fills"},
    {"prefetch", KEY_FIRST_KERNEL + GROUPBY_PREFETCH,
     .doc = "Like naive, but prefetches later rows' slots"},
    {"radix", KEY_FIRST_KERNEL + GROUPBY_RADIX,
     .doc = "Partition by hash, with a small table for each partition"},
    {"tuned", KEY_FIRST_KERNEL + GROUPBY_TUNED, .doc = "The fastest: vectorised, and adaptive"},
    {.doc = "Kernel settings:"},
    {"partitions", KEY_PARTITIONS, "N",
     .doc = "Partitions for radix (default: 4096) and tuned; a power of two"},
    {"portable", KEY_PORTABLE, .doc = "Keep tuned from using vector instructions"},
    {.doc = "What to find out:"},
    {"top", KEY_TOP, "N", .doc = "Show the N largest groups, by their first aggregate"},
    {"dump", KEY_DUMP, "FILE", .doc = "Write every group as CSV"},
    {"verbatim", KEY_VERBATIM,
     .doc = "In the dump, do not escape keys that a spreadsheet would run as formulas"},
    {"sweep", KEY_SWEEP, "WHAT", .doc = "Vary groups, partitions or threads"},
    {"no-total", KEY_NO_TOTAL,
     .doc = "Skip the extra passes that measure total_time_s, the time including set-up"},
    {"explain", KEY_EXPLAIN,
     .doc = "Say whether latency, bandwidth or instructions limit each kernel"},
    {.doc = "Generated rows:"},
    {"rows", KEY_ROWS, "N", .doc = "Rows (default: 99,997,497, as in ClickBench; 10M for a query)"},
    {"groups", KEY_GROUPS, "N",
     .doc = "Distinct keys (default: 17.6% of the rows, or the query's own number)"},
    {"dist", KEY_DIST, "NAME",
     .doc = "Key distribution: uniform (the default), zipf[:EXPONENT], clustered, sorted or "
            "sequential"},
    {"emit", KEY_EMIT, "FILE",
     .doc = "Save the rows for another engine: .u64, or for a query .csv or .parquet"},
    {.doc = "Your own rows:"},
    {"input", KEY_INPUT, "FILE", .doc = "CSV, TSV, gzip, Parquet or .u64; - is stdin"},
    {"column", KEY_COLUMN, "NAME|NUMBER",
     .doc = "Count the rows of each value of this column; numbers start at 1"},
    {0},
};

struct options {
    struct measure_options measure;
    struct groupby_settings settings;
    struct query_request query;
    struct dump dump;
    int benchmark_query; /* its index plus 1, or 0 */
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
        if (strcasecmp(extension, formats[i]) == 0 && !strstr(own, formats[i]))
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
    if (o->dump.verbatim && !o->dump.path)
        cli_refuse("--verbatim applies to --dump; add that");
}

static void finish_query(struct options *o)
{
    struct groupby_settings *s = &o->settings;
    struct query_request *query = &o->query;
    struct error never;
    if (o->benchmark_query && query->key_count + query->aggregate_count > 0)
        cli_refuse("--query has its own keys and aggregates; drop it, or --by and --agg");
    if (o->benchmark_query)
        query_request_benchmark(query, (size_t)o->benchmark_query - 1);
    if (query->key_count == 0 && query->aggregate_count > 0)
        cli_refuse("--agg needs the columns to group by; name them with --by");
    if (query->key_count == 0)
        return;
    if (s->input.column)
        cli_refuse("--column does not go with --by or --query; name all the keys with --by");
    if (s->shape.groups > BENCHMARK_MOST_GROUPS)
        cli_refuse("a generated table has at most %s groups; lower --groups",
                   format_grouped(BENCHMARK_MOST_GROUPS).s);
    if (query->aggregate_count == 0)
        query_request_add_aggregates(query, "count(*)", &never);
    s->query = query;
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

/* The options that say which rows are grouped, and how. */
static error_t parse_key_option(struct options *o, int key, const char *arg)
{
    struct groupby_settings *s = &o->settings;
    struct error err;
    switch (key) {
    case KEY_BY:
        if (query_request_add_keys(&o->query, arg, &err) < 0)
            cli_refuse("--by: %s", err.message);
        break;
    case KEY_AGG:
        if (query_request_add_aggregates(&o->query, arg, &err) < 0)
            cli_refuse("--agg: %s", err.message);
        break;
    case KEY_QUERY:
        if (o->benchmark_query)
            cli_refuse("--query takes one query; give it once");
        o->benchmark_query = 1 + cli_choice("--query", arg, benchmark_query_names);
        break;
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
            cli_refuse("--column takes one column; give it once, or name several with --by");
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
        o->dump.path = arg;
        o->for_one_run = "--dump";
        break;
    case KEY_VERBATIM:
        o->dump.verbatim = true;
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

static int check_plan(const struct bench *bench, void *settings, struct error *err)
{
    const struct options *o = settings;
    if (o->dump.path && file_check_writable(o->dump.path, err) < 0)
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
    finish_query(&o);
    if (o.settings.sweeps)
        check_sweep_options(&o);
    const struct named_file files[] = {{"--input", o.settings.input.path},
                                       {"--emit", o.settings.emit_path},
                                       {"--dump", o.dump.path},
                                       {"--output", o.measure.output.path}};
    cli_check_files(files, 1, COUNT_OF(files));
    if (o.settings.query)
        check_name("--emit", o.settings.emit_path, "a table as CSV or Parquet", ".csv or .parquet");
    else
        check_name("--emit", o.settings.emit_path, "raw 64-bit keys", ".u64");
    check_name("--dump", o.dump.path, "plain CSV", ".csv");
    if (o.dump.path) {
        o.settings.take_groups = dump_groups;
        o.settings.context = &o.dump;
    }
    int code = measure(&o.measure, (struct measure_plan){check_plan, run_plan, &o});
    if (code == 0 && o.dump.marked > 0 && !interrupted())
        cli_note("keys that a spreadsheet would run (%s) have an apostrophe in front in %s; "
                 "--verbatim leaves them as they are",
                 format_grouped(o.dump.marked).s, o.dump.path);
    query_request_free(&o.query);
    return code;
}

static const struct argp argp = {
    option_table, parse_option,
    .doc = "Time several implementations (kernels) of a GROUP BY, side by side.",
    .children = measure_table_children};

static const struct option_choices choices[] = {{"dist", key_distribution_names},
                                                {"query", benchmark_query_names},
                                                {"sweep", groupby_sweep_names},
                                                {0}};

const struct command command_groupby = {"groupby", "GROUP BY kernels, from naive to the fastest",
                                        &argp, run, choices};
