/* The runs behind mb compare --exec. Which of a pair goes first is a coin toss, so whatever the
 * machine does meanwhile favours neither. */
#include "process/pairs.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "base/units.h"
#include "process/capture.h"
#include "process/command_meter.h"
#include "process/printed.h"
#include "process/words.h"
#include "result/imported.h"
#include "result/merge.h"
#include "result/suspension.h"

#define SHELL "/bin/sh"
/* The first pair fills caches. It is dropped if it cost no more than this share of the time. */
#define WARM_UP_SHARE 0.1
/* A run that the deadline cut off had hung if it took this much longer than any before it. */
#define HUNG_FACTOR 5
#define HUNG_MARGIN_NS NS_PER_S
/* A look costs time in proportion to the pairs so far, so looks thin out as those grow. */
#define LOOK_SPACING 32

struct side {
    const char *label, *command, *folder;
    struct words argv;
    bool has_run, prints_result;
    uint64_t longest_ns;
    char *complaint; /* the first that it wrote to stderr in a run that succeeded */
};

struct course {
    struct pairs *pairs;
    struct side sides[2];
    struct counter_plan *plan;
    struct rng coin;
    uint64_t start_ns, limit_ns;
    uint64_t deadline_ns; /* 0 unless the user set the time */
};

/* A command inherits our folder, and a relative path to its program starts there. */
static int enter_folder(const struct side *side, struct error *err)
{
    if (side->folder && (chdir(side->folder) < 0 || setenv("PWD", side->folder, 1) < 0))
        return error_errno(err, ERR_MACHINE, "cannot enter %s", side->folder);
    return 0;
}

static bool split_if_plain(struct side *side)
{
    const char *command = side->command;
    struct words *argv = &side->argv;
    struct error unused;
    if (enter_folder(side, &unused) < 0 || strpbrk(command, "\n<>()*?[]{}~!$`") ||
        words_split_line(&command, argv, &unused) < 0 || argv->count == 0)
        return false;
    char *program = process_find(argv->items[0]);
    free(program);
    return program != NULL;
}

/* A shell's own start would water down the change in a short command, so there is none unless one
 * of the two needs it. Then both get it. */
static void choose_arguments(struct side sides[2])
{
    if (split_if_plain(&sides[0]) && split_if_plain(&sides[1]))
        return;
    for (int i = 0; i < 2; i++) {
        words_free(&sides[i].argv);
        words_add(&sides[i].argv, SHELL);
        words_add(&sides[i].argv, "-c");
        words_add(&sides[i].argv, sides[i].command);
    }
}

struct ending {
    struct command_run run;
    char *printed, *last_words;
};

static int run_metered(const struct course *course, const struct side *side, struct result *result,
                       struct ending *ending, struct error *err)
{
    bool reads = course->pairs->counter_policy != COUNTERS_SIMULATED &&
                 (!side->has_run || side->prints_result);
    struct capture out, errors;
    if (enter_folder(side, err) < 0 || capture_start(&errors, CAPTURE_LAST_WORDS, err) < 0)
        return -1;
    int status = reads ? capture_start(&out, CAPTURE_TEXT, err) : 0;
    if (status == 0) {
        ending->run = (struct command_run){
            .argv = side->argv.items,
            .streams = {PROCESS_NULL, reads ? out.fd : PROCESS_NULL, errors.fd},
            .deadline_ns = course->deadline_ns,
        };
        struct command_meter *meter = command_meter_new(course->plan, result);
        status = command_meter_run(meter, &ending->run, err);
        command_meter_finish(meter);
        ending->printed = reads ? capture_finish(&out) : NULL;
    }
    ending->last_words = capture_finish(&errors);
    return status;
}

/* Puts the results that the command printed, if it printed any, in the place of its timing. Those
 * of another tool may hold a failed benchmark, which becomes a gap. */
static int take_printed(struct side *side, char *printed, struct document **document,
                        struct error *err)
{
    struct document *own = NULL;
    int found = printed ? printed_results(printed, &own, err) : 0;
    if (found == 0 && side->prints_result)
        return error_set(err, ERR_INPUT, "printed a result at first, and later none");
    side->has_run = true;
    side->prints_result = found > 0;
    if (found <= 0)
        return found;

    document_free(*document);
    *document = own;
    for (size_t i = 0; i < own->result_count && !document_imported_from(own); i++)
        if (!result_ok(own->results[i]))
            return error_set(err, ERR_INPUT, "printed a result that failed its check: %s: %s",
                             own->results[i]->name, result_failure(own->results[i]));
    if (own->interrupted)
        return error_set(err, ERR_INPUT, "printed the result of an interrupted run");
    return 0;
}

/* go test says on stdout why it exits with an error. */
static int blame_exit(const struct ending *ending, struct error *err)
{
    struct document *own = NULL;
    char *how = capture_describe_end(ending->run.status, ending->last_words);
    if (ending->printed && printed_results(ending->printed, &own, err) > 0)
        for (size_t i = 0; i < own->result_count && strlen(how) < sizeof err->message; i++)
            if (!result_ok(own->results[i]))
                alloc_append(&how, "; ", "%s failed: %s", own->results[i]->name,
                             result_failure(own->results[i]));
    error_record(err, ERR_INPUT, "%s", how);
    document_free(own);
    free(how);
    return -1;
}

/* A pipeline or a list has the status of its last command, so an earlier one can fail, quickly,
 * with no sign but a message. The shell's own message means that it could not run something. */
static int check_complaints(struct side *side, const char *last_words, struct error *err)
{
    for (const char *at = last_words; (at = strstr(at, SHELL ": ")); at++)
        if (at == last_words || at[-1] == '\n')
            return error_set(err, ERR_INPUT, "exited with status 0, but a part of it failed: %.*s",
                             (int)strcspn(at, "\n"), at);
    if (!side->complaint && last_words[strspn(last_words, " \t\r\n")])
        side->complaint = capture_last_lines(last_words);
    return 0;
}

/* 1 if the run counts, 0 if the deadline or a signal cut it off. */
static int accept_run(struct side *side, const struct ending *ending, uint64_t start_ns,
                      bool has_pairs, struct document **document, struct error *err)
{
    uint64_t took_ns = clock_ns() - start_ns;
    if (interrupted() || (ending->run.timed_out && has_pairs && suspended_since(start_ns)))
        return 0;
    if (ending->run.timed_out && !has_pairs)
        return error_set(err, ERR_INPUT,
                         "was still running at the end of --timeout, before one pair was done; "
                         "allow more time");
    if (ending->run.timed_out && took_ns > HUNG_FACTOR * side->longest_ns + HUNG_MARGIN_NS)
        return error_set(err, ERR_INPUT, "hung: it ran for %s, and never before for more than %s",
                         format_ns(took_ns).s, format_ns(side->longest_ns).s);
    if (ending->run.timed_out)
        return 0;
    if (ending->run.status != 0)
        return blame_exit(ending, err);
    if (check_complaints(side, ending->last_words, err) < 0)
        return -1;
    side->longest_ns = took_ns > side->longest_ns ? took_ns : side->longest_ns;
    return take_printed(side, ending->printed, document, err) < 0 ? -1 : 1;
}

static int run_side(struct course *course, struct side *side, struct document **document,
                    struct error *err)
{
    *document = document_new(NULL, 0);
    struct result *result = document_add(*document, course->sides[1].command, COMMAND_METER_PROBE);
    struct ending ending = {0};
    uint64_t start_ns = clock_ns();
    int status = run_metered(course, side, result, &ending, err);
    if (status == 0)
        status = accept_run(side, &ending, start_ns, course->pairs->count > 0, document, err);
    /* The two command lines are what is being compared, not a difference to warn of. */
    if (status > 0 && !side->prints_result)
        json_object_clear(result->params);
    free(ending.printed);
    free(ending.last_words);
    if (status < 0)
        return error_prefix(err, "the %s command (%.200s)", side->label, side->command);
    return status;
}

/* 1 if both runs ended, 0 if one was cut off. */
static int run_pair(struct course *course, struct error *err)
{
    struct pairs *pairs = course->pairs;
    struct side *sides = course->sides;
    bool is_first = !sides[0].has_run;
    struct document *runs[2] = {0};
    unsigned first = (unsigned)rng_below(&course->coin, 2);
    int status = run_side(course, &sides[first], &runs[first], err);
    if (status > 0)
        status = run_side(course, &sides[!first], &runs[!first], err);
    if (status > 0 && sides[0].prints_result != sides[1].prints_result)
        status = error_set(err, ERR_INPUT,
                           "only the %s command prints a result; have both print results, as with "
                           "--json, or neither",
                           sides[sides[1].prints_result].label);

    bool warms_up = is_first && pairs->counter_policy != COUNTERS_SIMULATED &&
                    clock_ns() - course->start_ns < WARM_UP_SHARE * course->limit_ns;
    bool counts = status > 0 && !warms_up;
    for (int i = 0; i < 2; i++) {
        if (counts)
            merge_process(pairs->sides[i], runs[i], (unsigned)pairs->count);
        else if (runs[i])
            document_free(runs[i]);
    }
    pairs->count += counts;
    return status;
}

static bool has_time_for_a_pair(const struct course *course)
{
    const struct pairs *pairs = course->pairs;
    if (pairs->count < (course->deadline_ns ? 1 : PAIRS_DEFAULT_LEAST))
        return true;
    return pairs->seconds * (1 + 1.0 / pairs->count) * NS_PER_S < course->limit_ns;
}

static void summarise(struct pairs *pairs)
{
    merge_summarise(pairs->sides[0]);
    merge_summarise(pairs->sides[1]);
}

static int run_until_settled(struct course *course, struct error *err)
{
    struct pairs *pairs = course->pairs;
    size_t next_look = 1;
    while (has_time_for_a_pair(course) && !interrupted()) {
        if (pairs->progress) {
            char *what = alloc_printf("pair %zu", pairs->count + 1);
            pairs->progress(what, fmin(1, pairs->seconds * NS_PER_S / course->limit_ns));
            free(what);
        }
        int status = run_pair(course, err);
        pairs->seconds = (double)(clock_ns() - course->start_ns) / NS_PER_S;
        if (status <= 0)
            return status;
        if (pairs->count < next_look)
            continue;
        next_look = pairs->count + 1 + pairs->count / LOOK_SPACING;
        summarise(pairs);
        status = pairs->is_settled(pairs, pairs->context, err);
        if (status != 0)
            return status < 0 ? -1 : 0;
    }
    return 0;
}

/* A result that the command printed has its own warnings, which are what it wrote to stderr. */
static void add_warnings(const struct course *course, const struct side *side,
                         struct document *document)
{
    for (size_t i = 0; i < document->result_count; i++) {
        warn_if_suspended(document->results[i], course->start_ns);
        if (side->complaint && !side->prints_result)
            result_warn(document->results[i], "command_stderr",
                        "the %s command exited with status 0, but wrote to stderr: %s", side->label,
                        side->complaint);
    }
}

int pairs_run(struct pairs *pairs, struct error *err)
{
    double seconds = pairs->timeout_s > 0 ? pairs->timeout_s : PAIRS_DEFAULT_SECONDS;
    struct course course = {
        .pairs = pairs,
        .sides = {{"old", pairs->commands[0], pairs->folders[0]},
                  {"new", pairs->commands[1], pairs->folders[1]}},
        .coin = rng_seeded(pairs->seed, 0),
        .start_ns = clock_ns(),
        .limit_ns = (uint64_t)(seconds * NS_PER_S),
    };
    if (pairs->timeout_s > 0)
        course.deadline_ns = course.start_ns + course.limit_ns;
    for (int i = 0; i < 2; i++)
        pairs->sides[i] = document_new(NULL, 0);
    if (counter_plan_new(pairs->counter_policy, pairs->events, &course.plan, err) < 0)
        return -1;

    int home = open(".", O_PATH | O_CLOEXEC);
    printed_ask_for_json();
    choose_arguments(course.sides);
    int status = run_until_settled(&course, err);
    if (pairs->folders[0] && fchdir(home) < 0 && status == 0)
        status = error_errno(err, ERR_MACHINE, "cannot return to the folder that mb started in");
    if (home >= 0)
        close(home);
    process_end_leftovers();
    summarise(pairs);
    pairs->sides[1]->interrupted = interrupted() != 0;
    if (pairs->progress)
        pairs->progress(NULL, NAN);
    for (int i = 0; i < 2; i++) {
        add_warnings(&course, &course.sides[i], pairs->sides[i]);
        free(course.sides[i].complaint);
        words_free(&course.sides[i].argv);
    }
    counter_plan_free(course.plan);
    return status;
}

void pairs_free(struct pairs *pairs)
{
    for (int i = 0; i < 2; i++)
        if (pairs->sides[i])
            document_free(pairs->sides[i]);
}
