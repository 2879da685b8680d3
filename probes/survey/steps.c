/* What each step of the survey runs, sized to the machine, and the command that would repeat it. */
#include "probes/survey/steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "machine/limits.h"
#include "probes/groupby/groupby.h"
#include "probes/io/io.h"
#include "probes/lock/lock.h"
#include "probes/mem/mem.h"
#include "result/set.h"

#define MOST_MEMORY (3 * GIB)
#define SCRATCH_BYTES (512 * MIB)
#define LEAST_SCRATCH_BYTES (16 * MIB)
#define GROUPBY_ROWS 30e6
#define LEAST_ROWS 1000000
#define QUEUE_DEPTH 32

/* A survey is a guest on a machine that may have other work, so it takes at most half. */
static uint64_t memory_budget(const struct survey *survey)
{
    uint64_t half = limits_memory_available() / 2;
    return half < MOST_MEMORY || survey->settings->full ? half : MOST_MEMORY;
}

static struct run_options on_all_cores(const struct survey *survey)
{
    struct run_options options = survey->options;
    options.threads = survey->most_threads;
    return options;
}

static void note_command(const struct run_options *options, struct result *result,
                         const char *words)
{
    fields_set_textf(result->extra, "reproduce", "mb %s%s%s%s%s%s%s", words,
                     options->threads ? label_printf(" --threads %u", options->threads).s : "",
                     options->cpus ? " --cpus " : "", options->cpus ? options->cpus : "",
                     options->pages != PAGES_AUTO ? " --pages " : "",
                     options->pages != PAGES_AUTO ? pages_names[options->pages] : "",
                     options->seed != DEFAULT_SEED
                         ? label_printf(" --seed %llu", (unsigned long long)options->seed).s
                         : "");
}

/* For every result that has none yet. */
static void note_commands(const struct survey *survey, const struct run_options *options,
                          const char *words)
{
    const struct document *document = survey->bench->document;
    for (size_t i = 0; i < document->result_count; i++)
        if (!fields_text(document->results[i]->extra, "reproduce", NULL))
            note_command(options, document->results[i], words);
}

static int run_mem(struct survey *survey, mem_plan *plan, struct run_options options,
                   struct mem_settings settings, const char *words, struct error *err)
{
    settings.max_bytes = memory_budget(survey);
    settings.seconds = settings.seconds > 0 ? settings.seconds : survey->seconds;
    int status = interrupted() ? 0 : plan(survey->bench, &options, &settings, err);
    document_close_set(survey->bench->document,
                       label_printf("%.*s", (int)strcspn(words + 6, " "), words + 6).s);
    note_commands(survey, &options, words);
    return status;
}

static const struct mem_settings plain;

static int step_caches(struct survey *survey, struct error *err)
{
    return run_mem(survey, mem_sweep, survey->options, plain, "mem --sweep", err);
}

static int step_tlb(struct survey *survey, struct error *err)
{
    struct run_options options = survey->options;
    options.pages = PAGES_AUTO; /* it compares page sizes itself */
    return run_mem(survey, mem_tlb, options, plain, "mem --tlb", err);
}

static int step_mlp(struct survey *survey, struct error *err)
{
    return run_mem(survey, mem_mlp, survey->options, plain, "mem --mlp", err);
}

static int step_bandwidth(struct survey *survey, struct error *err)
{
    bool full = survey->settings->full;
    int last_op = full ? STREAM_TRIAD : STREAM_READ;
    struct mem_settings settings = {.seconds = survey->seconds / (full ? last_op + 2 : 1)};
    if (full && run_mem(survey, mem_bandwidth_by_size, survey->options, settings,
                        "mem --seq --sweep=size", err) < 0)
        return -1;
    for (int op = STREAM_READ; op <= last_op; op++) {
        settings.op = op;
        struct label words = label_printf("mem --seq --sweep=threads --op %s", stream_op_names[op]);
        if (run_mem(survey, mem_bandwidth_by_threads, on_all_cores(survey), settings, words.s,
                    err) < 0)
            return -1;
    }
    return 0;
}

static int step_loaded(struct survey *survey, struct error *err)
{
    return run_mem(survey, mem_loaded, on_all_cores(survey), plain, "mem --loaded", err);
}

static int step_numa(struct survey *survey, struct error *err)
{
    return run_mem(survey, mem_numa, on_all_cores(survey), plain, "mem --numa", err);
}

static int step_c2c(struct survey *survey, struct error *err)
{
    struct run_options options = survey->options;
    options.pages = PAGES_AUTO; /* one line has no working set */
    return run_mem(survey, mem_c2c, options, plain, "mem --c2c", err);
}

static int step_locks(struct survey *survey, struct error *err)
{
    struct run_options options = on_all_cores(survey);
    struct lock_settings settings = {.seconds = survey->seconds};
    bool full = survey->settings->full;
    options.pages = PAGES_AUTO; /* a lock has no working set */
    if (!full)
        settings.modes = 1U << LOCK_SPINLOCK | 1U << LOCK_MUTEX | 1U << LOCK_ATOMIC |
                         1U << LOCK_FALSE_SHARING | 1U << LOCK_PADDED;
    int status = (full ? lock_sweep : lock_extremes)(survey->bench, &options, &settings, err);
    note_commands(survey, &options,
                  full ? "lock --sweep"
                       : "lock --sweep --mode spinlock,mutex,atomic,false-sharing,padded");
    return status;
}

/* Halves until there is room. On tmpfs the file is memory, so that must have room for it too. */
static uint64_t scratch_bytes(const struct survey *survey)
{
    struct error unused;
    uint64_t bytes = survey->settings->full ? 8 * SCRATCH_BYTES : SCRATCH_BYTES;
    while (bytes > LEAST_SCRATCH_BYTES &&
           ((double)bytes > survey->depth * SCRATCH_BYTES * 2 || bytes > memory_budget(survey) ||
            limits_check_disk(survey->directory, 2 * bytes, "", "", &unused) < 0))
        bytes /= 2;
    return bytes;
}

static const struct {
    struct io_settings settings;
    const char *words;
} storage_runs[] = {
    {{.pattern = IO_RAND, .direct = true}, "--rand --direct"},
    {{.write_share = 1, .sync = IO_SYNC_FDATASYNC}, "--write --sync fdatasync"},
    {{.block_bytes = MIB, .direct = true, .depth = 4}, "--direct --blocksize 1M"},
    {{.pattern = IO_RAND, .direct = true, .depth = QUEUE_DEPTH}, "--rand --direct"},
    {{.pattern = IO_RAND, .direct = true, .depth = QUEUE_DEPTH, .write_share = 1},
     "--rand --write --direct"},
    {{.pattern = IO_RAND, .direct = true, .sweep = IO_SWEEP_DEPTH},
     "--rand --direct --sweep=depth"},
};
/* How many of them run without asynchronous I/O; and without --full. */
#define UNQUEUED_STORAGE_RUNS 3
#define BASIC_STORAGE_RUNS 4

static int run_storage(struct survey *survey, size_t count, struct error *err)
{
    struct io_settings list[COUNT_OF(storage_runs)];
    uint64_t bytes = scratch_bytes(survey);
    for (size_t i = 0; i < count; i++) {
        list[i] = storage_runs[i].settings;
        list[i].targets = &survey->directory;
        list[i].target_count = 1;
        list[i].size_bytes = bytes;
        list[i].seconds = survey->seconds / (double)count;
        if (count == UNQUEUED_STORAGE_RUNS)
            list[i].depth = 0;
    }
    struct document *document = survey->bench->document;
    size_t first = document->result_count;
    int status = io_run_each(survey->bench, &survey->options, list, count, err);
    char *target = text_shell_join((char *[]){(char *)survey->directory}, 1);
    for (size_t i = first; i < document->result_count; i++) {
        size_t run = i - first < count ? i - first : count - 1; /* the last may be a sweep */
        char *words = alloc_printf(
            "io %s --size %s %s%s", target, format_size_option(bytes).s, storage_runs[run].words,
            list[run].depth ? label_printf(" --depth %u", list[run].depth).s : "");
        note_command(&survey->options, document->results[i], words);
        free(words);
    }
    free(target);
    return status;
}

static int step_storage(struct survey *survey, struct error *err)
{
    if (!survey->directory)
        return error_set(err, ERR_INPUT,
                         "there is no folder to write a scratch file in; name one with --dir");
    size_t before = survey->bench->document->result_count;
    if (run_storage(survey, survey->settings->full ? COUNT_OF(storage_runs) : BASIC_STORAGE_RUNS,
                    err) == 0)
        return 0;
    if (strstr(err->message, "drop --direct")) /* an option that a survey lacks */
        return error_set(err, ERR_INPUT,
                         "%s has no direct I/O, so only its cache could be measured; name a folder "
                         "on a disk with --dir",
                         survey->directory);
    /* Containers often forbid asynchronous I/O, and the rest is still worth having. */
    if (err->kind == ERR_MACHINE && survey->bench->document->result_count == before &&
        !interrupted() && run_storage(survey, UNQUEUED_STORAGE_RUNS, err) == 0)
        error_record(err, ERR_MACHINE,
                     "its queued reads need io_uring or libaio, and neither is allowed here");
    return -1;
}

struct storage_results survey_storage(const struct survey *survey)
{
    const struct result *found[BASIC_STORAGE_RUNS] = {0};
    struct span span = survey->spans[SURVEY_STORAGE];
    for (size_t i = 0; i < BASIC_STORAGE_RUNS && span.first + i < span.end; i++) {
        const struct result *result = survey->bench->document->results[span.first + i];
        found[i] = result_ok(result) && !result->partial ? result : NULL;
    }
    return (struct storage_results){
        .one_read = found[0], .commit = found[1], .sequential = found[2], .queued_reads = found[3]};
}

/* In whole millions of rows, so that like machines give results of the same name. */
static int step_groupby(struct survey *survey, struct error *err)
{
    const struct topology *topology = &survey->bench->topology;
    uint64_t millions = (uint64_t)fmax(1, fmin(100, GROUPBY_ROWS * survey->depth / LEAST_ROWS));
    uint64_t budget = memory_budget(survey);
    while (millions > 1 && groupby_naive_against_radix_bytes(topology, &survey->options,
                                                             millions * LEAST_ROWS) > budget)
        millions = millions * 2 / 3;
    int status = groupby_plan_naive_against_radix(survey->bench, &survey->options,
                                                  millions * LEAST_ROWS, err);
    note_commands(survey, &survey->options,
                  label_printf("groupby --naive --radix --rows %s",
                               format_count_option(millions * LEAST_ROWS).s)
                      .s);
    return status;
}

const struct step survey_steps[SURVEY_STEPS] = {
    [SURVEY_CACHES] = {5, step_caches},   [SURVEY_TLB] = {2, step_tlb},
    [SURVEY_MLP] = {1.5, step_mlp},       [SURVEY_BANDWIDTH] = {1.5, step_bandwidth},
    [SURVEY_LOADED] = {2, step_loaded},   [SURVEY_NUMA] = {1, step_numa},
    [SURVEY_C2C] = {1, step_c2c},         [SURVEY_LOCKS] = {2, step_locks},
    [SURVEY_STORAGE] = {6, step_storage}, [SURVEY_GROUPBY] = {8, step_groupby},
};
