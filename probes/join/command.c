/* mb join: the join kernels side by side. */
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/files.h"
#include "cmd/cli/measure.h"
#include "cmd/cli/table.h"
#include "probes/join/join.h"
#include "probes/kernels/view.h"

#define LEAST_SCALE 1e-6
#define MOST_SCALE 1e6
#define MOST_ROWS UINT64_C(10000000000000)
#define MOST_CHUNK_BYTES (256 * MIB)

enum {
    KEY_FIRST_KERNEL = CLI_FIRST_KEY,
    KEY_PORTABLE = KEY_FIRST_KERNEL + JOIN_KERNELS,
    KEY_SCALE,
    KEY_ROWS,
    KEY_STAR,
    KEY_KEYS,
    KEY_EMIT,
    KEY_ORDERS,
    KEY_LINEITEM,
    KEY_STREAM,
    KEY_INNER,
    KEY_PINNED_THRESHOLD,
    KEY_CHUNK,
    KEY_DEVICE,
    KEY_DUMP,
    KEY_EXPLAIN,
    KEY_NO_TOTAL,
};

static const struct argp_option option_table[] = {
    {.doc = "Kernels (all of them when none is named):"},
    {"naive", KEY_FIRST_KERNEL + JOIN_NAIVE, .doc = "One hash table, a row at a time"},
    {"radix", KEY_FIRST_KERNEL + JOIN_RADIX, .doc = "Partition by hash, then probe in cache"},
    {"tuned", KEY_FIRST_KERNEL + JOIN_TUNED,
     .doc = "The fastest: a dense map or a Bloom filter, batched prefetch, vectors"},
    {"portable", KEY_PORTABLE, .doc = "Keep the kernels from using vector instructions"},
    {"device", KEY_DEVICE, "opencl[:N]",
     .doc = "Run on OpenCL device N of mb doctor's list, such as a GPU. CPU kernels then run only "
            "if named"},
    {.doc = "Generated tables:"},
    {"scale", KEY_SCALE, "N",
     .doc =
         "TPC-H scale factor, which may be a fraction: 6 M outer rows for each unit (default: 10)"},
    {"rows", KEY_ROWS, "N", .doc = "Rows of the outer table, whatever the scale"},
    {"star", KEY_STAR, .doc = "Q3.2 of the Star Schema Benchmark, in place of the TPC-H join"},
    {"keys", KEY_KEYS, "KIND", .doc = "standard (the default), or random over all 64 bits"},
    {"emit", KEY_EMIT, "DIR", .doc = "Save the tables as CSV, for another engine to join"},
    {.doc = "Your own tables (.tbl, CSV, gzip too, or Parquet; - is stdin):"},
    {"orders", KEY_ORDERS, "FILE",
     .doc = "The inner table, with the columns o_orderkey, o_orderdate and o_orderpriority"},
    {"lineitem", KEY_LINEITEM, "FILE",
     .doc = "The outer table, with the columns l_orderkey, l_extendedprice and l_shipmode"},
    {.doc = "Streaming from storage or to a device:"},
    {"stream", KEY_STREAM, "DIR",
     .doc = "Write the tables to scratch files in DIR, and join them as they are read back"},
    {"inner", KEY_INNER, "WAY",
     .doc = "Index the inner table after its scan (rebuild), during it (pinned), or by its size "
            "(auto)"},
    {"pinned-threshold", KEY_PINNED_THRESHOLD, "SIZE",
     .doc = "With --inner auto, choose pinned once the inner rows that pass the filter take this "
            "much (default: 16M)"},
    {"chunk", KEY_CHUNK, "SIZE",
     .doc = "Read this much ahead while the previous chunk is probed (default: 64M)"},
    {.doc = "What to find out:"},
    {"dump", KEY_DUMP, "FILE", .doc = "Write the groups and their sums as CSV"},
    {"no-total", KEY_NO_TOTAL,
     .doc = "Skip the extra passes that measure total_time_s, the time including set-up"},
    {"explain", KEY_EXPLAIN,
     .doc = "Say whether latency, bandwidth or instructions limit each kernel"},
    {0},
};

struct options {
    struct measure_options measure;
    struct join_settings settings;
    const char *dump_path;
    /* The name of an option that was given, of those that need generated tables, or --stream. */
    const char *for_generated, *for_stream;
    bool threshold_given;
};

static void set_path(const char **path, const char *option, const char *text)
{
    if (*path)
        cli_refuse("%s is given twice; it takes one name", option);
    if (!text[0])
        cli_refuse("%s is given an empty name", option);
    *path = text;
}

static void parse_device(struct join_settings *s, const char *text)
{
    static const char numbered[] = "opencl:";
    if (s->on_device)
        cli_refuse("--device is given twice; it takes one device");
    s->on_device = true;
    if (text_starts_with(text, numbered) && is_digit(text[strlen(numbered)]))
        s->device_number = (unsigned)cli_count("--device", text + strlen(numbered), 0, UINT_MAX);
    else if (strcmp(text, "opencl") != 0)
        cli_refuse("--device takes opencl or opencl:N, not '%s'; mb doctor lists the devices",
                   text);
}

static bool parse_table_option(struct options *o, int key, const char *arg)
{
    struct join_settings *s = &o->settings;
    switch (key) {
    case KEY_SCALE:
        s->scale = cli_real(o->for_generated = "--scale", arg, LEAST_SCALE, MOST_SCALE);
        return true;
    case KEY_ROWS:
        s->rows = cli_count(o->for_generated = "--rows", arg, 1, MOST_ROWS);
        return true;
    case KEY_STAR:
        o->for_generated = "--star";
        s->star = true;
        return true;
    case KEY_KEYS:
        s->keys = cli_choice(o->for_generated = "--keys", arg, join_keys_names);
        return true;
    case KEY_EMIT:
        set_path(&s->emit_directory, o->for_generated = "--emit", arg);
        return true;
    case KEY_ORDERS:
        set_path(&s->orders_path, "--orders", arg);
        return true;
    case KEY_LINEITEM:
        set_path(&s->lineitem_path, "--lineitem", arg);
        return true;
    default:
        return false;
    }
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct options *o = state->input;
    struct join_settings *s = &o->settings;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &o->measure;
        state->child_inputs[1] = &s->table;
        break;
    case KEY_FIRST_KERNEL ... KEY_FIRST_KERNEL + JOIN_KERNELS - 1:
        s->kernels |= 1U << (key - KEY_FIRST_KERNEL);
        break;
    case KEY_PORTABLE:
        s->portable = true;
        break;
    case KEY_DEVICE:
        parse_device(s, arg);
        break;
    case KEY_STREAM:
        set_path(&s->stream_directory, "--stream", arg);
        break;
    case KEY_INNER:
        s->inner = cli_choice(o->for_stream = "--inner", arg, join_inner_names);
        break;
    case KEY_PINNED_THRESHOLD:
        s->pinned_threshold_bytes =
            cli_size(o->for_stream = "--pinned-threshold", arg, 0, UINT64_MAX);
        o->threshold_given = true;
        break;
    case KEY_CHUNK:
        s->chunk_bytes =
            cli_size(o->for_stream = "--chunk", arg, JOIN_LEAST_CHUNK_BYTES, MOST_CHUNK_BYTES);
        break;
    case KEY_DUMP:
        set_path(&o->dump_path, "--dump", arg);
        break;
    case KEY_NO_TOTAL:
        s->without_total_time = true;
        break;
    case KEY_EXPLAIN:
        s->explain = true;
        break;
    case ARGP_KEY_ARG:
        cli_refuse("unexpected '%s'; files are named with --orders and --lineitem", arg);
    default:
        return parse_table_option(o, key, arg) ? 0 : ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static void check_table_options(const struct options *o)
{
    const struct join_settings *s = &o->settings;
    if (!s->orders_path != !s->lineitem_path)
        cli_refuse("a join needs both tables; add %s FILE",
                   s->orders_path ? "--lineitem" : "--orders");
    if (!s->orders_path) {
        if (s->table.given)
            cli_refuse("%s describes files; name them with --orders and --lineitem",
                       s->table.given);
        return;
    }
    if (o->for_generated)
        cli_refuse("%s is for generated tables, so it does not go with --orders", o->for_generated);
    int piped = (strcmp(s->orders_path, "-") == 0) + (strcmp(s->lineitem_path, "-") == 0);
    if (piped == 2)
        cli_refuse("only one of --orders and --lineitem can be standard input");
    if (piped && o->measure.counters == COUNTERS_SIMULATED)
        cli_refuse("--counters simulated reads the input twice; save it to a file first");
}

static void check_run_options(const struct options *o)
{
    const struct join_settings *s = &o->settings;
    if (o->for_stream && !s->stream_directory && !s->on_device)
        cli_refuse("%s is for streaming or a device; add --stream DIR or --device opencl",
                   o->for_stream);
    if (o->threshold_given && s->inner != JOIN_INNER_AUTO)
        cli_refuse(
            "--pinned-threshold is for --inner auto, and --inner %s leaves nothing to choose",
            join_inner_names[s->inner]);
    if (s->explain && s->stream_directory)
        cli_refuse("--explain is about memory, so it does not go with --stream, whose result has "
                   "the time that storage sat idle");
    if (s->portable && s->kernels == 1U << JOIN_NAIVE)
        cli_refuse("--portable applies to --radix and --tuned; add one of them");
    if (o->measure.counters != COUNTERS_SIMULATED)
        return;
    const char *real = s->explain ? "--explain" : s->stream_directory ? "--stream" : NULL;
    if (real)
        cli_refuse("%s times the real machine, so it does not go with --counters simulated", real);
    if (s->emit_directory)
        cli_refuse("--counters simulated runs everything twice; --emit in a run of its own");
}

static void check_device_options(const struct options *o)
{
    const struct join_settings *s = &o->settings;
    const char *lacking = s->star                                     ? "--star"
                          : s->explain                                ? "--explain"
                          : o->measure.run.affinity                   ? "--affinity"
                          : o->measure.counters == COUNTERS_SIMULATED ? "--counters simulated"
                                                                      : NULL;
    if (lacking)
        cli_refuse("%s is only for the CPU's kernels; drop it or --device", lacking);
    if (o->measure.run.threads > 1 && !s->kernels)
        cli_refuse("one thread drives the device, and --threads is for the CPU's kernels; drop it, "
                   "or name one to run beside the device, such as --naive");
    if (s->portable && !s->kernels)
        cli_refuse("--portable applies to --radix and --tuned; add one of them");
}

static int check_plan(const struct bench *bench, void *settings, struct error *err)
{
    struct options *o = settings;
    if (o->dump_path && file_check_writable(o->dump_path, err) < 0)
        return -1;
    return join_check(bench, &o->measure.run, &o->settings, err);
}

static int run_plan(struct bench *bench, void *settings, struct error *err)
{
    const struct options *o = settings;
    const struct document *document = bench->document;
    if (join_run(bench, &o->measure.run, &o->settings, err) < 0)
        return -1;
    if (!o->dump_path || interrupted() || !document_ok(document))
        return 0;
    struct atomic_file file;
    if (atomic_file_open(&file, o->dump_path, err) < 0)
        return -1;
    struct result *result = document->results[0];
    if (answer_as_csv(file.stream, result) > 0)
        result_warn(result, "dump_marked",
                    "in %s, labels that a spreadsheet would run as formulas have an apostrophe in "
                    "front; the JSON has them as they are",
                    o->dump_path);
    return atomic_file_commit(&file, err);
}

static int run(int argc, char **argv)
{
    struct options o = {.settings = join_defaults()};
    cli_parse(&command_join, 0, argc, argv, &o);
    check_table_options(&o);
    if (o.settings.on_device)
        check_device_options(&o);
    check_run_options(&o);
    const struct named_file files[] = {{"--orders", o.settings.orders_path},
                                       {"--lineitem", o.settings.lineitem_path},
                                       {"--dump", o.dump_path},
                                       {"--output", o.measure.output.path}};
    cli_check_files(files, 2, COUNT_OF(files));
    return measure(&o.measure, (struct measure_plan){check_plan, run_plan, &o});
}

static const struct argp argp = {option_table, parse_option,
                                 .doc = "Time several implementations (kernels) of a join with a "
                                        "filter and a grouped sum, side by side.",
                                 .children = measure_table_children};

static const struct option_choices choices[] = {
    {"keys", join_keys_names}, {"inner", join_inner_names}, {0}};

const struct command command_join = {"join", "JOIN kernels, in memory or streamed from storage",
                                     &argp, run, choices};
