/* mb io: the options of storage benchmarks. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/cli/cli.h"
#include "probes/io/command_run.h"

#define MICBENCH_SECONDS 60
#define ASYNC_DEPTH 64
#define MAX_OFFSET (UINT64_C(1) << 61)

enum {
    KEY_SIZE = CLI_FIRST_KEY,
    KEY_OVERWRITE,
    KEY_PREFILL,
    KEY_SHUFFLE,
    KEY_ZIPF,
    KEY_SEEKDIST,
    KEY_SEEKINCR,
    KEY_REPLAY,
    KEY_REPLAY_TIMING,
    KEY_REPLAY_LOOP,
    KEY_REPLAY_WRAP,
    KEY_SYNC,
    KEY_VERIFY,
    KEY_POLL,
    KEY_SQPOLL,
    KEY_COUNT,
    KEY_WARMUP,
    KEY_RATE,
    KEY_SWEEP,
    KEY_PRINT_FIO,
    KEY_APPEND,
    KEY_JOB,
    KEY_ALONE,
};

static const struct argp_option option_table[] = {
    {0, 0, 0, 0, "The range to use in each target:", 1},
    {"size", KEY_SIZE, "SIZE", 0,
     "Length of the range (default: the whole target, or 1G for a scratch file)"},
    {"offset-start", 's', "OFFSET", 0,
     "Start of the range, in blocks, or in bytes with a suffix such as M"},
    {"offset-end", 'e', "OFFSET", 0, "End of the range, in blocks, or in bytes with a suffix"},
    {"overwrite", KEY_OVERWRITE, 0, 0, "Allow writes to an existing file or device"},
    {"prefill", KEY_PREFILL, 0, 0, "Write the whole range before measuring"},
    {"append", KEY_APPEND, 0, 0, "Write a log: a scratch file that starts empty and grows"},

    {0, 0, 0, 0, "Access pattern:", 2},
    {"seq", 'S', 0, 0, "Sequential (the default)"},
    {"rand", 'R', 0, 0, "Uniformly random"},
    {"shuffle", KEY_SHUFFLE, 0, 0, "Every block once, in random order"},
    {"zipf", KEY_ZIPF, "EXPONENT", 0, "Random, but mostly a few hot blocks; try 1.2"},
    {"seekdist", KEY_SEEKDIST, 0, 0, "Alternate between the two ends of the range"},
    {"seekincr", KEY_SEEKINCR, 0, 0, "Make each seek one stride longer than the last"},
    {"seekdist-stride", 'B', "SIZE", 0, "The stride of --seekdist and --seekincr"},
    {"replay", KEY_REPLAY, "DUMP", 0, "Replay a blktrace dump, as fast as possible"},
    {"replay-timing", KEY_REPLAY_TIMING, 0, 0, "Keep the dump's own timing"},
    {"replay-loop", KEY_REPLAY_LOOP, 0, 0, "Repeat the dump until --timeout or --count"},
    {"replay-wrap", KEY_REPLAY_WRAP, 0, 0, "Wrap offsets that lie beyond a smaller target"},

    {0, 0, 0, 0, "What each I/O does:", 3},
    {"write", 'W', 0, 0, "Write (the default is to read)"},
    {"rwmix", 'M', "SHARE", 0, "Fraction of I/Os that are writes, as 0.3 or 30%"},
    {"blocksize", 'b', "SIZE", 0, "Bytes in one I/O (default: 4K)"},
    {"misalign", 'z', "BYTES", 0, "Shift every offset by this much"},
    {"direct", 'd', 0, 0, "Bypass the page cache (O_DIRECT)"},
    {"sync", KEY_SYNC, "HOW", 0, "Make each write durable: fsync, fdatasync, dsync or sync"},
    {"verify", KEY_VERIFY, 0, 0, "Write checksums, and check them when reading"},

    {0, 0, 0, 0, "How I/O is issued:", 4},
    {"engine", 'g', "NAME", 0, "io_uring (the default), libaio, sync or null"},
    {"depth", 'E', "N", 0, "I/Os in flight for each thread (default: 1)"},
    {"aio-nr-events", 0, 0, OPTION_ALIAS},
    {"async", 'A', 0, 0, "Make the default depth 64"},
    {"poll", KEY_POLL, 0, 0, "Poll the device for completions"},
    {"sqpoll", KEY_SQPOLL, 0, 0, "Have a kernel thread poll for submissions"},
    {"rate", KEY_RATE, "IOPS", 0,
     "Issue I/Os at this rate, and count latency from when each was due"},
    {"bogus-comp", 'c', "N", 0, "Busy-loop for N iterations after each I/O"},
    {"iosleep", 'i', "USEC", 0, "Sleep after each I/O"},

    {0, 0, 0, 0, "The run:", 5},
    {"count", KEY_COUNT, "N", 0, "End after N I/Os (the default is after 3 s)"},
    {"warmup", KEY_WARMUP, "SECONDS", 0, "Run this long before measuring"},
    {"sweep", KEY_SWEEP, "WHAT", OPTION_ARG_OPTIONAL,
     "Vary depth, blocksize or both, and find the knee: the first point with 90% of the best "
     "throughput"},
    {"continue-on-error", 'C', 0, 0, "Count failed I/Os and go on; then exit 1"},
    {"logfile", 'l', "FILE", 0, "Log every I/O"},
    {"aio-tracefile", 'T', "FILE", 0, "Log every submission and completion of a batch"},
    {"noop", 'N', 0, 0, "Print the plan; run nothing"},
    {"print-fio", KEY_PRINT_FIO, 0, 0, "Print the equivalent fio job; run nothing"},

    {0, 0, 0, 0, "Several loads at once:", 6},
    {"job", KEY_JOB, "FILE", 0,
     "Run a job file of fio. With --print-fio, show how it was understood, and open nothing that "
     "it names"},
    {"alone", KEY_ALONE, 0, 0, "Also run each job alone, and say what the jobs cost each other"},
    {0},
};

struct arguments {
    struct io_plan plan;
    const char *pattern_option, *mode_option, *action_option;
    const char *load_option; /* the last of those that a job file takes the place of */
    /* In blocks or in bytes, so they wait for the block size. */
    const char *start, *end, *stride;
    bool async;
};

static void choose_pattern(struct arguments *arguments, const char *option, enum io_pattern pattern)
{
    cli_exclusive(&arguments->pattern_option, option);
    arguments->plan.settings.pattern = pattern;
}

static void choose_action(struct arguments *arguments, const char *option, enum io_action action)
{
    cli_exclusive(&arguments->action_option, option);
    arguments->plan.action = action;
}

/* getopt takes an optional value only after "=", but people also write "--sweep depth". */
static enum io_sweep parse_sweep(const char *value, struct argp_state *state)
{
    const char *next = state->next < state->argc ? state->argv[state->next] : "";
    if (!value && (!strcmp(next, "depth") || !strcmp(next, "blocksize")) && access(next, F_OK) < 0)
        value = state->argv[state->next++];
    return value ? IO_SWEEP_DEPTH + cli_choice("--sweep", value, io_sweep_names + IO_SWEEP_DEPTH)
                 : IO_SWEEP_ALL;
}

static const char *log_path(const char *option, const char *path)
{
    if (!strcmp(path, "-"))
        cli_refuse("%s names a file; for a terminal or a pipe, name /dev/stderr", option);
    return path;
}

static bool parse_place(int key, char *arg, struct arguments *arguments)
{
    struct io_settings *settings = &arguments->plan.settings;
    switch (key) {
    case KEY_SIZE:
        settings->size_bytes = cli_size("--size", arg, 1, MAX_OFFSET);
        break;
    case 's':
        arguments->start = arg;
        break;
    case 'e':
        arguments->end = arg;
        break;
    case 'B':
        arguments->stride = arg;
        break;
    case 'S':
        choose_pattern(arguments, "--seq", IO_SEQ);
        break;
    case 'R':
        choose_pattern(arguments, "--rand", IO_RAND);
        break;
    case KEY_SHUFFLE:
        choose_pattern(arguments, "--shuffle", IO_SHUFFLE);
        break;
    case KEY_ZIPF:
        choose_pattern(arguments, "--zipf", IO_ZIPF);
        settings->zipf_exponent = cli_real("--zipf", arg, 0.01, 10);
        break;
    case KEY_SEEKDIST:
        choose_pattern(arguments, "--seekdist", IO_SEEKDIST);
        break;
    case KEY_SEEKINCR:
        choose_pattern(arguments, "--seekincr", IO_SEEKINCR);
        break;
    case KEY_REPLAY:
        choose_pattern(arguments, "--replay", IO_REPLAY);
        settings->replay_path = arg;
        break;
    default:
        return false;
    }
    return true;
}

static bool parse_value(int key, char *arg, struct io_settings *settings)
{
    switch (key) {
    case 'b':
        settings->block_bytes = cli_size("--blocksize", arg, 1, IO_MAX_BLOCK_BYTES);
        break;
    case 'z':
        settings->misalign_bytes = cli_size("--misalign", arg, 0, MAX_OFFSET);
        break;
    case KEY_SYNC:
        settings->sync = cli_choice("--sync", arg, io_sync_names);
        break;
    case 'g':
        settings->engine = cli_choice("--engine", arg, io_engine_names);
        break;
    case 'E':
        settings->depth = cli_count("--depth", arg, 1, IO_MAX_DEPTH);
        break;
    case KEY_RATE:
        settings->rate = strchr(arg, '.') && !strpbrk(arg, "kKmM")
                             ? cli_real("--rate", arg, 0.01, 1e9)
                             : (double)cli_count("--rate", arg, 1, 1000000000);
        break;
    case 'c':
        settings->think_spins = cli_count("--bogus-comp", arg, 0, UINT32_MAX);
        break;
    case 'i':
        settings->think_sleep_us = cli_count("--iosleep", arg, 0, UINT32_MAX);
        break;
    case KEY_COUNT:
        settings->count = cli_count("--count", arg, 1, INT64_MAX);
        break;
    case KEY_WARMUP:
        settings->warmup_s = cli_seconds("--warmup", arg, 0, 1e8);
        break;
    case 'l':
        settings->log_path = log_path("--logfile", arg);
        break;
    case 'T':
        settings->queue_log_path = log_path("--aio-tracefile", arg);
        break;
    default:
        return false;
    }
    return true;
}

static bool parse_flag(int key, struct arguments *arguments)
{
    struct io_settings *settings = &arguments->plan.settings;
    const struct {
        int key;
        bool *flag;
    } flags[] = {
        {KEY_PREFILL, &settings->prefill},
        {KEY_REPLAY_TIMING, &settings->replay_timed},
        {KEY_REPLAY_LOOP, &settings->replay_loop},
        {KEY_REPLAY_WRAP, &settings->replay_wrap},
        {KEY_APPEND, &settings->append},
        {KEY_ALONE, &arguments->plan.alone},
        {'d', &settings->direct},
        {KEY_VERIFY, &settings->verify},
        {'A', &arguments->async},
        {KEY_POLL, &settings->poll_device},
        {KEY_SQPOLL, &settings->poll_submissions},
        {'C', &settings->continue_on_error},
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].key == key) {
            *flags[i].flag = true;
            return true;
        }
    return false;
}

static void note_load_option(int key, struct arguments *arguments)
{
    if (key == KEY_JOB || key == KEY_ALONE || key == KEY_OVERWRITE || key == KEY_PRINT_FIO ||
        key == 'N')
        return;
    for (size_t i = 0; i < COUNT_OF(option_table); i++)
        if (key && option_table[i].key == key)
            arguments->load_option = option_table[i].name;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    struct io_settings *settings = &arguments->plan.settings;
    note_load_option(key, arguments);
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->plan.options;
        break;
    case ARGP_KEY_ARGS:
        settings->targets = (const char *const *)state->argv + state->next;
        settings->target_count = state->argc - state->next;
        break;
    case 'W':
        cli_exclusive(&arguments->mode_option, "--write");
        settings->write_share = 1;
        break;
    case 'M':
        cli_exclusive(&arguments->mode_option, "--rwmix");
        settings->write_share = cli_share("--rwmix", arg, 0, 1);
        break;
    case KEY_OVERWRITE:
        settings->consent = IO_OVERWRITE;
        break;
    case KEY_JOB:
        if (arguments->plan.job_path)
            cli_refuse(
                "--job is given twice; put the jobs in one file, with stonewall between them");
        arguments->plan.job_path = arg;
        break;
    case KEY_SWEEP:
        settings->sweep = parse_sweep(arg, state);
        break;
    case 'N':
        choose_action(arguments, "--noop", IO_PRINT_PLAN);
        break;
    case KEY_PRINT_FIO:
        choose_action(arguments, "--print-fio", IO_PRINT_FIO);
        break;
    default:
        if (!parse_place(key, arg, arguments) && !parse_value(key, arg, settings) &&
            !parse_flag(key, arguments))
            return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* A plain number counts blocks; one with a unit, bytes. */
static uint64_t parse_extent(const char *option, const char *text, uint64_t block, uint64_t least)
{
    if (!text)
        return 0;
    if (strpbrk(text, "bBkKmMgGtTpP"))
        return cli_size(option, text, least, MAX_OFFSET);
    return block * cli_count(option, text, least, MAX_OFFSET / block);
}

static void apply_micbench_defaults(struct arguments *arguments)
{
    struct io_settings *settings = &arguments->plan.settings;
    struct output_options *output = &arguments->plan.options.output;
    if (settings->engine == IO_ENGINE_AUTO)
        settings->engine = arguments->async ? IO_ENGINE_LIBAIO : IO_ENGINE_SYNC;
    if (!settings->count && settings->pattern != IO_REPLAY)
        settings->seconds = MICBENCH_SECONDS;
    if (settings->write_share > 0 && settings->consent == IO_KEEP_ALL)
        settings->consent = IO_OVERWRITE_UNFORMATTED;
    if (!output->format_option || !strcmp(output->format_option, "--json"))
        output->format = FORMAT_MICBENCH;
}

static void complete(struct arguments *arguments)
{
    struct io_settings *settings = &arguments->plan.settings;
    uint64_t block = settings->block_bytes ? settings->block_bytes : IO_DEFAULT_BLOCK_BYTES;
    settings->start_bytes = parse_extent("--offset-start", arguments->start, block, 0);
    settings->end_bytes = parse_extent("--offset-end", arguments->end, block, 1);
    uint64_t stride = parse_extent("--seekdist-stride", arguments->stride, block, 1);
    if (stride % block)
        cli_refuse("--seekdist-stride must be a multiple of the block size, %s",
                   format_size_option(block).s);
    settings->stride_blocks = stride / block;

    if (settings->append && !arguments->mode_option)
        settings->write_share = 1;
    if (arguments->async && settings->engine == IO_ENGINE_SYNC)
        cli_refuse("--async and --engine sync contradict each other; choose one");
    if (arguments->async && !settings->depth && settings->sweep == IO_SWEEP_NONE)
        settings->depth = ASYNC_DEPTH;
    /* The kernel merges sequential requests, which would bend a curve over depth or size. */
    if (settings->sweep != IO_SWEEP_NONE && !arguments->pattern_option)
        settings->pattern = IO_RAND;
    if (invocation.persona == PERSONA_MICBENCH)
        apply_micbench_defaults(arguments);
}

static void check_use_of_job_file(const struct arguments *arguments)
{
    const struct io_plan *plan = &arguments->plan;
    const struct io_settings *settings = &plan->settings;
    if (plan->job_path && arguments->load_option)
        cli_refuse("--job and --%s contradict each other; the job file describes the load",
                   arguments->load_option);
    if (plan->job_path && settings->target_count)
        cli_refuse("--job takes no target such as '%s'; name it in the job file, with filename or "
                   "directory",
                   settings->targets[0]);
    if (plan->alone && !plan->job_path)
        cli_refuse("--alone needs --job");
    if (plan->alone && plan->action == IO_PRINT_FIO)
        cli_refuse("--alone and --print-fio contradict each other; choose one");
    for (size_t i = 0; i < settings->target_count; i++)
        if (text_ends_with(settings->targets[i], ".fio"))
            cli_note("%s is taken as the file to measure; to run the jobs in it, use --job %s",
                     settings->targets[i], settings->targets[i]);
}

static int run(int argc, char **argv)
{
    struct arguments arguments = {0};
    cli_parse(&command_io, 0, argc, argv, &arguments);
    check_use_of_job_file(&arguments);
    complete(&arguments);
    return io_plan_carry_out(&arguments.plan);
}

static const struct argp argp = {
    option_table,
    parse_option,
    "TARGET...\n--job FILE",
    "Measure storage. A TARGET is a block device, a file, or a directory, in which mb makes a "
    "scratch file that disappears afterwards. An existing file or device is written to only with "
    "--overwrite, and never while it is in use."
    "\vExamples:\n"
    "  mb io --rand --direct --depth 32 /data\n"
    "  mb io --write --sync fdatasync /data\n"
    "  mb io --sweep --direct /dev/nvme1n1\n"
    "  mb io --job database.fio --alone",
    measure_children,
};

static const struct option_choices choices[] = {{"engine", io_engine_names},
                                                {"sync", io_sync_names},
                                                {"sweep", io_sweep_names + IO_SWEEP_DEPTH},
                                                {0}};

const struct command command_io = {"io", "storage: IOPS, throughput and latency", &argp, run,
                                   choices};
