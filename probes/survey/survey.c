/* Runs the survey's steps in turn, and keeps track of what each gave. */
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "harness/usable.h"
#include "probes/survey/steps.h"
#include "result/digest.h"
#include "result/set.h"

#define FULL_DEPTH 5

const char *const survey_step_names[] = {"caches",  "tlb",     "mlp", "bandwidth",
                                         "loaded",  "numa",    "c2c", "locks",
                                         "storage", "groupby", NULL};

static bool is_writable_folder(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           access(path, W_OK | X_OK) == 0;
}

static const char *scratch_folder(const struct survey_settings *settings)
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

static const struct result *find(const struct survey *survey, enum survey_step step,
                                 const char *prefix, bool last)
{
    const struct result *found = NULL;
    for (size_t i = survey->spans[step].first; i < survey->spans[step].end; i++) {
        const struct result *result = survey->bench->document->results[i];
        if ((last || !found) && text_starts_with(result->name, prefix) && result_ok(result) &&
            !result->partial)
            found = result;
    }
    return found;
}

const struct result *survey_first(const struct survey *survey, enum survey_step step,
                                  const char *prefix)
{
    return find(survey, step, prefix, false);
}

const struct result *survey_last(const struct survey *survey, enum survey_step step,
                                 const char *prefix)
{
    return find(survey, step, prefix, true);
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
    for (int i = 0; i < SURVEY_STEPS; i++)
        seconds += settings->left_out[i] ? 0 : survey_steps[i].seconds;
    return seconds;
}

/* Leaves in `err` the reason of the last step that was skipped. */
static void run_steps(struct survey *survey, struct error *err)
{
    struct document *document = survey->bench->document;
    for (int i = 0; i < SURVEY_STEPS && !interrupted(); i++) {
        if (survey->settings->left_out[i])
            continue;
        overall.step_start += overall.step_share;
        overall.step_share = survey_steps[i].seconds / chosen_seconds(survey->settings);
        survey->seconds = survey_steps[i].seconds * survey->depth;
        survey->spans[i].first = document->result_count;
        if (survey_steps[i].run(survey, err) < 0 && !interrupted())
            digest_add_skipped(document, survey_step_names[i], err->message);
        document_close_set(document, NULL);
        survey->spans[i].end = document->result_count;
    }
}

int survey_run(struct bench *bench, const struct run_options *options,
               const struct survey_settings *settings, struct error *err)
{
    struct survey survey = {bench,
                            settings,
                            *options,
                            options->threads,
                            scratch_folder(settings),
                            settings->full ? FULL_DEPTH : 1};
    if (options->timeout_s > 0)
        survey.depth = options->timeout_s / chosen_seconds(settings);
    struct usable usable;
    if (usable_find(&bench->topology, options, &usable, err) < 0)
        return -1;
    free(usable.cpus);
    if (survey.most_threads >= usable.cores)
        survey.most_threads = 0;
    survey.options.threads = 0;
    survey.options.timeout_s = 0;
    digest_open(bench->document);
    overall.show = bench->progress;
    bench->progress = overall.show ? show_overall : NULL;
    run_steps(&survey, err);
    bench->progress = overall.show;
    if (!bench->document->result_count && !interrupted())
        return -1;
    survey_add_key_numbers(&survey);
    survey_add_findings(&survey);
    return 0;
}
