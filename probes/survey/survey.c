/* Runs the survey's steps in turn, for several rounds, so that the samples of every figure are
 * spread over the whole survey and its interval includes the machine's drift. */
#include "probes/survey/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "harness/usable.h"
#include "machine/limits.h"
#include "result/set.h"

#define FULL_DEPTH 5
/* Every round has a cost of setting up, so a short survey has only those that are not optional, and
 * a very short one has no rounds. */
#define MOST_ROUNDS_DEPTH 0.5
#define FEW_ROUNDS_DEPTH 0.2
/* A default survey leaves out the optional rounds that would make it end later than this. If that
 * is not enough it shortens the others, but to no less than this share of their measuring time. */
#define DEFAULT_SECONDS 28
#define LEAST_PACE 0.4
#define MOST_MEMORY (3 * GIB)

const struct survey_step *survey_step_at(size_t index)
{
    for (const struct module *const *module = modules; *module; module++)
        for (const struct survey_step *step = (*module)->steps; step && step->name; step++)
            if (index-- == 0)
                return step;
    return NULL;
}

const char *survey_step_name(size_t index)
{
    return survey_step_at(index) ? survey_step_at(index)->name : NULL;
}

bool survey_includes(const struct survey *survey, const char *step)
{
    for (size_t i = 0; survey_step_at(i); i++)
        if (strcmp(survey_step_name(i), step) == 0)
            return !survey->settings->left_out[i];
    return false;
}

static bool is_writable_folder(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           access(path, W_OK | X_OK) == 0;
}

const char *survey_scratch_folder(const struct survey_settings *settings)
{
    const char *choices[] = {settings->directory, ".", getenv("TMPDIR"), "/var/tmp", "/tmp"};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (is_writable_folder(choices[i]))
            return choices[i];
    return NULL;
}

int survey_check(const struct survey_settings *settings, struct error *err)
{
    struct stat status;
    const char *directory = settings->directory;
    if (!directory || is_writable_folder(directory))
        return 0;
    if (stat(directory, &status) < 0)
        return error_errno(err, ERR_INPUT, "--dir: cannot use %s", directory);
    return error_set(
        err, ERR_INPUT,
        "--dir: %s %s; name a folder on the storage to measure, where a scratch file can go",
        directory, S_ISDIR(status.st_mode) ? "cannot be written to" : "is not a folder");
}

/* The plans report their own progress, from 0 to 1 and perhaps several times over. */
static struct {
    void (*show)(const char *what, double done);
    double step_start, step_share, shown;
} overall;

static void show_overall(const char *what, double done)
{
    overall.shown = fmax(overall.shown, overall.step_start + overall.step_share * done);
    overall.show(what, overall.shown);
}

static double chosen_seconds(const struct survey_settings *settings)
{
    double seconds = 0;
    for (size_t i = 0; survey_step_at(i); i++)
        seconds += settings->left_out[i] ? 0 : survey_step_at(i)->seconds;
    return seconds;
}

/* What a step has done so far. */
struct step_run {
    const struct survey_step *step;
    struct document *merged;
    struct round_state *kept; /* shared by the steps of one module */
    unsigned whole_rounds;
    uint64_t round_ns; /* how long its latest round took */
    bool failed;
    bool known; /* well enough to sit out the optional rounds */
};

static void advance_progress(const struct survey *survey, const struct survey_step *step,
                             unsigned rounds)
{
    overall.step_start += overall.step_share;
    overall.step_share = step->seconds / rounds / chosen_seconds(survey->settings);
}

/* Adds one round to the step's results, or with `rounds` 1 runs it whole. Leaves in `err` the
 * reason if it failed. */
static void run_step(struct survey *survey, struct step_run *run, unsigned rounds,
                     struct error *err)
{
    const struct survey_step *step = run->step;
    advance_progress(survey, step, rounds);
    run->round_ns = 0;
    if (interrupted() || (run->failed && !run->merged->result_count))
        return;
    uint64_t start_ns = clock_ns();
    struct round_info round = {run->whole_rounds, rounds, run->merged, run->kept};
    struct document *results = survey->bench->document = document_new(NULL, 0);
    json_object_update(results->machine, survey->document->machine);
    survey->bench->round = rounds > 1 ? &round : NULL;
    survey->step = step;
    survey->seconds = step->seconds * survey->depth * survey->pace / rounds;
    int status =
        step->run ? step->run(survey, err) : survey_command(survey, 1, err, "%s", step->command);
    if (status < 0 && !interrupted() && !run->failed)
        digest_add_skipped(survey->document, step->name, err->message);
    run->failed |= status < 0;
    run->whole_rounds += !interrupted();
    survey->bench->round = NULL;
    survey->bench->document = survey->document;
    rounds_merge(run->merged, results);
    document_free(results);
    run->round_ns = clock_ns() - start_ns;
}

/* Asks the step for its key numbers so far, in a digest that is then dropped. A step that reads
 * them from a curve has none before its last round, so the curve's points decide. */
static bool is_known(const struct survey *survey, const struct step_run *run)
{
    struct survey trial = *survey;
    struct document *merged = trial.document = run->merged;
    if (run->failed || interrupted() || !merged->result_count)
        return false;
    digest_open(merged);
    if (run->step->conclude)
        run->step->conclude(&trial,
                            (struct result_run){merged, merged->results, merged->result_count});
    const json_t *key_numbers = json_object_get(merged->extra, "summary");
    for (size_t i = 0; i < json_array_size(key_numbers); i++) {
        const struct result *result;
        if (!rounds_agree(digest_cited(merged, json_array_get(key_numbers, i), &result)))
            return false;
    }
    return json_array_size(key_numbers) > 0 || rounds_mostly_agree(merged, run->whole_rounds);
}

/* What a round of all the steps takes, going by the latest of each. */
static uint64_t whole_round_ns(const struct step_run *runs, size_t count)
{
    uint64_t ns = 0;
    for (size_t i = 0; i < count; i++)
        ns += runs[i].step->once ? 0 : runs[i].round_ns;
    return ns;
}

/* Is there time for one more round of this step, and then for the last rounds of all? */
static bool has_time_for(const struct step_run *run, const struct step_run *runs, size_t count,
                         uint64_t deadline_ns)
{
    return clock_ns() + run->round_ns + ROUNDS_LAST * whole_round_ns(runs, count) <= deadline_ns;
}

double survey_next_pace(double pace, double measuring_s, double round_s, double affordable_s)
{
    return fmin(fmax(pace + (affordable_s - round_s) / measuring_s, LEAST_PACE), 1);
}

/* The first round also sets up, so it says little about the others. */
static void keep_pace(struct survey *survey, const struct step_run *runs, size_t count,
                      unsigned round, unsigned rounds, uint64_t deadline_ns)
{
    if (round < 2 || round_is_optional(round, rounds))
        return;
    unsigned left = round < ROUNDS_FIRST ? ROUNDS_FIRST + ROUNDS_LAST - round : rounds - round;
    survey->pace =
        survey_next_pace(survey->pace, chosen_seconds(survey->settings) * survey->depth / rounds,
                         (double)whole_round_ns(runs, count) / 1e9,
                         (double)excess(deadline_ns, clock_ns()) / 1e9 / left);
}

static void run_round(struct survey *survey, struct step_run *runs, size_t count, unsigned round,
                      unsigned rounds, uint64_t deadline_ns, struct error *err)
{
    keep_pace(survey, runs, count, round, rounds, deadline_ns);
    for (struct step_run *run = runs; run < runs + count; run++) {
        if (run->step->once)
            continue;
        bool optional = round_is_optional(round, rounds);
        if (optional && round == ROUNDS_FIRST)
            run->known = is_known(survey, run);
        if (optional && (run->known || !has_time_for(run, runs, count, deadline_ns)))
            advance_progress(survey, run->step, rounds);
        else
            run_step(survey, run, rounds, err);
    }
}

/* What the step's hook adds joins the set of the results before it. */
static void finish_rounds(struct survey *survey, const struct step_run *run, unsigned rounds)
{
    struct document *merged = run->merged;
    size_t measured = merged->result_count;
    rounds_finish(merged);
    if (!run->step->finish || !measured || !run->whole_rounds)
        return;
    struct round_info round = {run->whole_rounds, rounds, merged, run->kept};
    survey->bench->document = merged;
    survey->bench->round = &round;
    run->step->finish(survey);
    survey->bench->round = NULL;
    survey->bench->document = survey->document;
    for (size_t i = measured; i < merged->result_count; i++)
        for (const char *const *key = (const char *[]){"set", "reproduce", NULL}; *key; key++)
            json_object_set(merged->results[i]->extra, *key,
                            json_object_get(merged->results[measured - 1]->extra, *key));
}

/* Moves the results to the survey's document, and frees theirs. */
static void conclude_step(struct survey *survey, const struct survey_step *step,
                          struct document *results)
{
    size_t sound = 0;
    for (size_t i = 0; i < results->result_count; i++) {
        document_append(survey->document, results->results[i]);
        if (result_ok(results->results[i]) && !results->results[i]->partial)
            results->results[sound++] = results->results[i];
    }
    if (sound && step->conclude)
        step->conclude(survey, (struct result_run){survey->document, results->results, sound});
    results->result_count = 0;
    document_free(results);
}

static size_t choose_steps(const struct survey *survey, struct step_run *runs,
                           struct round_state *kept)
{
    size_t count = 0, index = 0;
    for (const struct module *const *module = modules; *module; module++) {
        for (const struct survey_step *step = (*module)->steps; step && step->name; step++)
            if (!survey->settings->left_out[index++])
                runs[count++] = (struct step_run){step, document_new(NULL, 0), kept};
        kept += (*module)->steps != NULL;
    }
    return count;
}

/* Leaves in `err` the reason of the last step that was skipped. */
static void run_steps(struct survey *survey, uint64_t deadline_ns, struct error *err)
{
    struct step_run runs[MOST_SURVEY_STEPS];
    struct round_state kept[MOST_SURVEY_STEPS] = {0};
    size_t count = choose_steps(survey, runs, kept);
    unsigned rounds = survey->depth >= MOST_ROUNDS_DEPTH  ? ROUNDS_MOST
                      : survey->depth >= FEW_ROUNDS_DEPTH ? ROUNDS_FIRST + ROUNDS_LAST
                                                          : 1;
    int scratch_fd = -1;
    survey->bench->kept_scratch_fd = &scratch_fd;
    for (size_t i = 0; i < count; i++)
        if (runs[i].step->once)
            run_step(survey, &runs[i], 1, err);
    for (unsigned round = 0; round < rounds; round++)
        run_round(survey, runs, count, round, rounds, deadline_ns, err);
    for (size_t i = 0; i < count && rounds > 1; i++)
        if (!runs[i].step->once)
            finish_rounds(survey, &runs[i], rounds);
    for (size_t i = 0; i < MOST_SURVEY_STEPS; i++)
        if (kept[i].state)
            kept[i].release(kept[i].state);
    for (size_t i = 0; i < count; i++)
        conclude_step(survey, runs[i].step, runs[i].merged);
    survey->bench->kept_scratch_fd = NULL;
    if (scratch_fd >= 0)
        close(scratch_fd);
}

void survey_warn_if_crowded(struct document *document)
{
    bool crowded = false;
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(document->extra, "findings"), index, item)
        crowded |= strcmp(fields_text(item, "code", ""), "crowded_core") == 0;
    json_array_foreach (json_object_get(document->extra, "summary"), index, item) {
        const struct result *result;
        const struct number *number = digest_cited(document, item, &result);
        if (crowded && number && number->sample_count && number->aggregate != AGGREGATE_P10)
            result_warn(document_find(document, result->name), "crowded_core",
                        "something shared the cores for most of the survey, which may have slowed "
                        "this in every round; run the survey again later");
    }
}

static void find_disturbance(struct document *document)
{
    const json_t *key_numbers = json_object_get(document->extra, "summary");
    const struct result *result, *first = NULL;
    const char *metric = NULL;
    size_t disturbed = 0, count = json_array_size(key_numbers);
    for (size_t i = 0; i < count; i++) {
        const struct number *number =
            digest_cited(document, json_array_get(key_numbers, i), &result);
        if (number && result_disturbance(result) && !disturbed++) {
            first = result;
            metric = number->name;
        }
    }
    if (!first || 4 * disturbed < count)
        return;
    digest_add_finding(document, "disturbed", first, metric, quantity_exact(0),
                       "Other work took CPU time while %zu of these %zu figures were measured, so "
                       "they show a busy machine. Run mb doctor to look for the cause.",
                       disturbed, count);
    /* It goes first, since it qualifies all the others. */
    json_t *findings = json_object_get(document->extra, "findings");
    json_array_insert(findings, 0, json_array_get(findings, json_array_size(findings) - 1));
    json_array_remove(findings, json_array_size(findings) - 1);
}

int survey_open(struct survey *survey, struct bench *bench, const struct run_options *options,
                const struct survey_settings *settings, struct error *err)
{
    *survey = (struct survey){bench,
                              bench->document,
                              settings,
                              *options,
                              survey_scratch_folder(settings),
                              settings->full,
                              settings->full ? FULL_DEPTH : 1,
                              .pace = 1};
    if (options->timeout_s > 0)
        survey->depth = options->timeout_s / chosen_seconds(settings);
    survey->options.timeout_s = 0;
    struct usable usable;
    if (usable_find(&bench->topology, options, &usable, err) < 0)
        return -1;
    free(usable.cpus);
    if (options->threads >= usable.cores)
        survey->options.threads = 0;
    /* A survey is a guest on a machine that may have other work, so it takes at most half. */
    uint64_t half = limits_memory_available() / 2;
    bench->memory_budget = half < MOST_MEMORY || settings->full ? half : MOST_MEMORY;
    digest_open(bench->document);
    return 0;
}

int survey_run(struct bench *bench, const struct run_options *options,
               const struct survey_settings *settings, struct error *err)
{
    struct survey survey;
    if (survey_open(&survey, bench, options, settings, err) < 0)
        return -1;
    overall.show = bench->progress;
    bench->progress = overall.show ? show_overall : NULL;
    bool is_default = !settings->full && options->timeout_s == 0;
    run_steps(&survey, is_default ? clock_ns() + DEFAULT_SECONDS * NS_PER_S : UINT64_MAX, err);
    bench->progress = overall.show;
    survey_warn_if_crowded(bench->document);
    find_disturbance(bench->document);
    return bench->document->result_count || interrupted() ? 0 : -1;
}
