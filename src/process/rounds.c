/* Spreads each benchmark's processes over the whole run, so that its samples carry the noise
 * between runs and no slow spell of the machine falls on one benchmark alone. */
#include "process/rounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "machine/describe.h"
#include "process/capture.h"
#include "process/launch.h"
#include "result/expectation.h"
#include "result/json.h"
#include "result/merge.h"
#include "result/set.h"
#include "result/suspension.h"

#define MOST_ERRORS_SHOWN 5

/* What one line has given so far. */
struct entry {
    const struct benchmark *benchmark;
    struct document *merged;
    unsigned rounds;
    unsigned copy; /* above 1 if an earlier line gives results of the same name */
    bool failed, prints_results;
};

struct course {
    const struct suite *suite;
    const struct round_options *options;
    struct document *document;
    struct launcher launcher;
    struct entry *entries;
    json_t *names; /* how many lines have given each */
    uint64_t start_ns;
    unsigned round, planned;
};

/* The first line of what mb said, without the "mb mem: " before it. */
static int blame_refusal(const struct suite *suite, const struct benchmark *benchmark,
                         const struct launch *launch, struct error *err)
{
    const char *words = launch->last_words, *colon = strstr(words, ": ");
    if (colon && text_starts_with(words, "mb ")) {
        words = colon + 2;
        error_record(err,
                     process_exit_code(launch->status) == ERR_MACHINE ? ERR_MACHINE : ERR_INPUT,
                     "%.*s", (int)strcspn(words, "\n"), words);
    } else {
        char *how = capture_describe_end(launch->status, words);
        error_record(err, ERR_INPUT, "mb %s %s", benchmark->words.items[0], how);
        free(how);
    }
    return suite_blame(suite, benchmark->line, err);
}

int suite_check(const struct suite *suite, struct error *err)
{
    struct launcher launcher;
    if (launcher_open(&launcher, err) < 0)
        return -1;
    unsigned faults = 0;
    for (size_t i = 0; i < suite->count && faults < MOST_ERRORS_SHOWN && !interrupted(); i++) {
        struct launch launch;
        struct error fault;
        int status =
            launch_benchmark(&launcher, &suite->benchmarks[i], true, false, &launch, &fault);
        if (status == 0 && launch.status != 0 && !interrupted())
            status = blame_refusal(suite, &suite->benchmarks[i], &launch, &fault);
        launch_free(&launch);
        if (status < 0 && faults++ == 0) {
            *err = fault;
        } else if (status < 0) {
            struct error earlier = *err;
            error_record(err, earlier.kind, "%s\n%s", earlier.message, fault.message);
        }
    }
    launcher_close(&launcher);
    return faults ? -1 : 0;
}

static void rename_result(struct result *result, char *name)
{
    free(result->name);
    result->name = name;
}

/* Results match by name, so each needs its own. */
static void name_results(struct course *course, struct entry *entry, struct document *fresh)
{
    const char *given = entry->benchmark->name;
    for (size_t i = 0; i < fresh->result_count; i++) {
        struct result *result = fresh->results[i];
        if (given)
            rename_result(result, fresh->result_count == 1
                                      ? alloc_string(given)
                                      : alloc_printf("%s/%s", given, result->name));
        if (entry->rounds > 0)
            continue;
        unsigned copy = (unsigned)fields_count(course->names, result->name, 0) + 1;
        fields_set_count(course->names, result->name, copy);
        entry->copy = copy > entry->copy ? copy : entry->copy;
    }
    for (size_t i = 0; i < fresh->result_count; i++) {
        struct result *result = fresh->results[i];
        if (entry->copy > 1)
            rename_result(result, alloc_printf("%s#%u", result->name, entry->copy));
        /* Two lines may make sets of the same id, which their results' new names tell apart. */
        if (*result_set_id(result) && (given || entry->copy > 1))
            fields_set_textf(json_object_get(result->extra, "set"), "id", "%s%s%s%s",
                             given ? given : "", given ? "/" : "", result_set_id(result),
                             entry->copy > 1 ? label_printf("#%u", entry->copy).s : "");
        if (entry->benchmark->threshold > 0)
            fields_set_real(result->extra, "threshold", entry->benchmark->threshold);
    }
}

/* The summary of the system is of one moment, and would pass for that of all rounds. A sweep
 * chooses some of its points anew in each process: only the first round's are followed. */
static void drop_what_cannot_merge(const struct entry *entry, struct document *fresh)
{
    for (size_t i = 0; i < fresh->result_count; i++)
        json_object_del(fresh->results[i]->extra, "system");
    struct result_index known = result_index_of(entry->merged);
    for (size_t i = fresh->result_count; entry->rounds > 0 && i-- > 0;)
        if (result_is_refinement(fresh->results[i]) &&
            !result_index_find(&known, fresh->results[i]->name))
            result_free(document_take(fresh, i));
    result_index_free(&known);
}

static void record_crash(struct course *course, struct entry *entry, const struct launch *launch)
{
    const struct benchmark *benchmark = entry->benchmark;
    if (entry->merged->result_count == 0) {
        char *text = benchmark_text(benchmark);
        result_name_counters(document_add(entry->merged, benchmark->name ? benchmark->name : text,
                                          benchmark->words.items[0]),
                             "the benchmark did not finish");
        free(text);
    }
    char *how = launch->status == 0 && entry->prints_results
                    ? alloc_string("printed no results that could be read")
                    : capture_describe_end(launch->status, launch->last_words);
    for (size_t i = 0; i < entry->merged->result_count; i++)
        result_fail(entry->merged->results[i], "in round %u, line %u of %s %s", course->round + 1,
                    benchmark->line, course->suite->name, how);
    free(how);
}

static int check_expectations(const struct course *course, struct entry *entry, struct error *err)
{
    const struct benchmark *benchmark = entry->benchmark;
    for (size_t i = 0; i < entry->merged->result_count; i++)
        json_object_del(entry->merged->results[i]->extra, "expectations");
    for (size_t i = 0; i < benchmark->expectations.count; i++)
        if (expectation_store(benchmark->expectations.items[i], entry->merged, err) < 0)
            return suite_blame(course->suite, benchmark->line, err);
    return 0;
}

static int run_entry(struct course *course, struct entry *entry, struct error *err)
{
    struct launch launch;
    uint64_t start_ns = clock_ns();
    int status = launch_benchmark(&course->launcher, entry->benchmark, false,
                                  entry->rounds == 0 || entry->prints_results, &launch, err);
    if (status < 0 || interrupted()) {
        launch_free(&launch);
        return status;
    }
    struct document *fresh = launch.document;
    bool has_results = fresh && fresh->result_count > 0 && !fresh->interrupted &&
                       (launch.printed || !entry->prints_results);
    entry->prints_results |= launch.printed;
    /* A benchmark that another tool reports as failed explains its exit status, and the others that
     * it measured go on. */
    bool has_gaps = has_results && launch.printed && !document_ok(fresh);
    if (has_results) {
        for (size_t i = 0; i < fresh->result_count; i++)
            warn_if_suspended(fresh->results[i], start_ns);
        name_results(course, entry, fresh);
        drop_what_cannot_merge(entry, fresh);
        merge_process(entry->merged, fresh, course->round);
        merge_summarise(entry->merged);
        launch.document = NULL;
        entry->rounds++;
    }
    bool crashed = !has_results || (launch.status != 0 && !has_gaps);
    if (crashed && (entry->prints_results || document_ok(entry->merged)))
        record_crash(course, entry, &launch);
    entry->failed = crashed || (!entry->prints_results && !document_ok(entry->merged));
    launch_free(&launch);
    return check_expectations(course, entry, err);
}

/* Lends every entry's results to the document, in the order of their lines. */
static void assemble(struct course *course, bool is_complete)
{
    struct document *document = course->document;
    unsigned rounds = 0;
    document->interrupted = !is_complete;
    for (size_t e = 0; e < course->suite->count; e++) {
        const struct entry *entry = &course->entries[e];
        rounds = entry->rounds > rounds ? entry->rounds : rounds;
        for (size_t i = 0; i < entry->merged->result_count; i++) {
            entry->merged->results[i]->partial = !is_complete && entry->rounds != course->planned;
            document_append(document, entry->merged->results[i]);
        }
    }
    json_t *suite = json_object();
    fields_set_text(suite, "name", course->suite->name);
    fields_set_count(suite, "rounds", rounds);
    fields_set_count(suite, "seed", course->options->seed);
    fields_set(document->extra, "suite", suite);
}

/* An earlier file of that name stays until there is something sound to put in its place. */
static int save_checkpoint(struct course *course, const struct entry *latest, struct error *err)
{
    if (!course->options->checkpoint || latest->failed || interrupted())
        return 0;
    assemble(course, false);
    int status = document_save(course->document, course->options->checkpoint, err);
    course->document->result_count = 0;
    if (status < 0)
        err->kind = ERR_MACHINE;
    return status;
}

static double share_done(const struct course *course, size_t position)
{
    if (course->planned)
        return (course->round + (double)position / course->suite->count) / course->planned;
    return fmin(1, (clock_ns() - course->start_ns) / (course->options->timeout_s * NS_PER_S));
}

static void show_progress(const struct course *course, const struct entry *entry, size_t position)
{
    if (!course->options->progress)
        return;
    char *text = benchmark_text(entry->benchmark);
    char *what = alloc_printf("round %u: %s", course->round + 1, text);
    course->options->progress(what, share_done(course, position));
    free(what);
    free(text);
}

/* Gives the number of benchmarks that ran. The first round keeps the file's order, which settles
 * who gets a name that two lines share. */
static int run_round(struct course *course, struct error *err)
{
    size_t count = course->suite->count, *order = alloc_zeroed(count, sizeof *order);
    struct rng rng = rng_seeded(course->options->seed, course->round);
    for (size_t i = 0; i < count; i++) {
        size_t other = course->round == 0 ? i : rng_below(&rng, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    int ran = 0;
    for (size_t i = 0; i < count && ran >= 0 && !interrupted(); i++) {
        struct entry *entry = &course->entries[order[i]];
        if (entry->failed)
            continue;
        show_progress(course, entry, i);
        bool ok = run_entry(course, entry, err) == 0 && save_checkpoint(course, entry, err) == 0;
        ran = ok ? ran + 1 : -1;
    }
    free(order);
    return ran;
}

int suite_run(const struct suite *suite, const struct round_options *options,
              struct document *document, struct error *err)
{
    struct course course = {suite, options, document, .start_ns = clock_ns()};
    course.planned = options->rounds || options->timeout_s > 0 ? options->rounds : DEFAULT_ROUNDS;
    if (machine_describe_into(document, err) < 0 || launcher_open(&course.launcher, err) < 0)
        return -1;
    course.names = json_object();
    course.entries = alloc_zeroed(suite->count, sizeof *course.entries);
    for (size_t i = 0; i < suite->count; i++)
        course.entries[i] = (struct entry){&suite->benchmarks[i], document_new(NULL, 0)};

    int ran;
    do {
        ran = run_round(&course, err);
        course.round++;
    } while (ran > 0 && share_done(&course, 0) < 1);

    assemble(&course, ran >= 0 && !interrupted());
    for (size_t i = 0; i < suite->count; i++) {
        course.entries[i].merged->result_count = 0;
        document_free(course.entries[i].merged);
    }
    free(course.entries);
    json_decref(course.names);
    launcher_close(&course.launcher);
    return ran < 0 ? -1 : 0;
}
