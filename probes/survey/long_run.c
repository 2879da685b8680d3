/* The course of mb survey --for: the figures take turns until the time is up. */
#include "probes/survey/long_run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/usable.h"
#include "probes/survey/busy_cpus.h"
#include "report/chart/chart.h"

#define MOST_FIGURES 16
#define WANTED_TURNS 100
#define LONGEST_CYCLE_S 4.0
/* Two periods of a cgroup's CPU quota, so that a reading includes the time that it holds back. */
#define SHORTEST_READING_S 0.2
/* Plans vary their work over this many rounds, such as the blocks that they start from. */
#define ROUNDS 64

/* One figure, while it is being measured. */
struct track {
    const struct survey_step *step;
    const struct long_run_figure *figure;
    struct long_run_readings readings;
    struct result *model; /* its first result, which also collects the warnings of the others */
    json_t *warning_counts;
    struct round_state kept;
    bool failed;
};

struct course {
    struct survey survey;
    struct track tracks[MOST_FIGURES];
    size_t count;
    uint64_t start_ns;
    double seconds;
    void (*progress)(const char *what, double done);
};

static size_t choose_tracks(const struct survey_settings *settings, struct track *tracks)
{
    size_t count = 0;
    for (size_t i = 0; survey_step_at(i); i++) {
        const struct survey_step *step = survey_step_at(i);
        for (const struct long_run_figure *figure = step->long_run;
             !settings->left_out[i] && figure && figure->name && count < MOST_FIGURES; figure++)
            tracks[count++] = (struct track){step, figure, {figure->label}};
    }
    return count;
}

static bool keeps_cpus_busy(const struct track *tracks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (tracks[i].step->takes & TAKES_THREADS)
            return true;
    return false;
}

char *long_run_announcement(const struct survey_settings *settings, double seconds)
{
    struct track tracks[MOST_FIGURES];
    size_t count = choose_tracks(settings, tracks);
    uint64_t written = 0;
    for (size_t i = 0; i < count; i++)
        written += tracks[i].figure->written_bytes;
    const char *folder = survey_scratch_folder(settings);
    char *text = alloc_printf("measuring for %s%s.", chart_duration(seconds).s,
                              keeps_cpus_busy(tracks, count) ? " with the CPUs kept busy" : "");
    if (written && folder)
        alloc_append(&text, " ",
                     "It will write at most %s, once, to a scratch file in %s, and then only read.",
                     format_size((double)written).s,
                     strcmp(folder, ".") ? folder : "the current folder");
    else
        alloc_append(&text, " ", "It will write nothing but its result.");
    alloc_append(&text, " ", "Ctrl-C ends it early, and keeps what it has.");
    return text;
}

static double elapsed_s(const struct course *course)
{
    return (double)(clock_ns() - course->start_ns) / 1e9;
}

static double reading_seconds(const struct course *course, const struct track *track)
{
    double weights = 0;
    for (size_t i = 0; i < course->count; i++)
        weights += course->tracks[i].failed ? 0 : course->tracks[i].figure->weight;
    double cycle = fmin(course->seconds / WANTED_TURNS, LONGEST_CYCLE_S);
    /* Whole periods of the quota, or the readings would alternate between two values. */
    return fmax(round(10 * cycle * track->figure->weight / weights) / 10, SHORTEST_READING_S);
}

/* Takes the reading out of a command's results. One that was cut short or paused is dropped. */
static void keep_reading(struct track *track, struct document *results, double time_s)
{
    struct result *result = results->result_count ? results->results[0] : NULL;
    const struct number *rate =
        result ? numbers_find(&result->metrics, track->figure->metric) : NULL;
    if (!number_available(rate) || result->partial || result_warning(result, "suspended"))
        return;
    APPEND(track->readings.items, track->readings.count,
           (struct long_run_reading){time_s, rate->value,
                                     result_warning(result, "throttled") != NULL,
                                     result_warning(result, "steal_time") != NULL,
                                     result_warning(result, "preempted") != NULL});
    if (!track->model) {
        track->model = document_take(results, 0);
        track->readings.unit = rate->unit;
        track->warning_counts = json_object();
    }
    for (size_t i = 0; i < result->warning_count; i++) {
        const char *code = result->warnings[i].code;
        fields_set_count(track->warning_counts, code,
                         fields_count(track->warning_counts, code, 0) + 1);
    }
    if (result == track->model)
        return;
    result_inherit_warnings(track->model, result);
    if (!result_ok(result))
        result_fail(track->model, "%s", result_failure(result));
}

static void take_reading(struct course *course, struct track *track, struct error *err)
{
    struct survey *survey = &course->survey;
    struct document *results = document_new(NULL, 0);
    struct round_info round = {track->readings.count % ROUNDS, ROUNDS, results, &track->kept};
    json_object_update(results->machine, survey->document->machine);
    survey->bench->document = results;
    survey->bench->round = &round;
    survey->step = track->step;
    survey->seconds = reading_seconds(course, track);
    track->failed = track->figure->run(survey, err) < 0 && !interrupted();
    survey->bench->round = NULL;
    survey->bench->document = survey->document;
    if (!track->failed)
        keep_reading(track, results, elapsed_s(course) - survey->seconds / 2);
    else if (track->readings.count)
        error_record_prefix(err, "it stopped at %s", chart_duration(elapsed_s(course)).s);
    if (track->failed)
        digest_add_skipped(survey->document, track->figure->name, err->message);
    document_free(results);
}

/* Every figure gets a turn, however short the run. Leaves in `err` the reason of the last one that
 * failed. */
static void take_turns(struct course *course, struct error *err)
{
    for (size_t turn = 0, working = course->count; working && !interrupted(); turn++) {
        if (turn >= course->count && elapsed_s(course) >= course->seconds)
            break;
        struct track *track = &course->tracks[turn % course->count];
        if (track->failed)
            continue;
        if (course->progress)
            course->progress(track->figure->label, fmin(elapsed_s(course) / course->seconds, 1));
        take_reading(course, track, err);
        working -= track->failed;
    }
}

/* A warning is kept if a third of the readings had it. */
static void add_result(struct course *course, const struct track *track)
{
    const struct result *model = track->model;
    struct document *document = course->survey.document;
    char *name = alloc_printf("survey/for/%s", track->figure->name);
    struct result *result = document_add(document, name, "survey");
    free(name);
    result->workload_version = model->workload_version;
    result->partial = interrupted() || track->failed;
    json_object_update(result->params, model->params);
    fields_set_text(result->params, "figure", track->figure->name);
    fields_set_text(result->params, "metric", track->figure->metric);
    fields_set_text(result->extra, "label", track->figure->label);
    for (const char *const *key = (const char *[]){"reproduce", "location", NULL}; *key; key++)
        if (json_object_get(model->extra, *key))
            json_object_set(result->extra, *key, json_object_get(model->extra, *key));
    if (!result_ok(model))
        result_fail(result, "%s", result_failure(model));
    for (size_t i = 0; i < model->warning_count; i++) {
        const struct warning *warning = &model->warnings[i];
        if (3 * fields_count(track->warning_counts, warning->code, 0) >= track->readings.count)
            result_warn(result, warning->code, "%s", warning->message);
    }
    result_name_counters(result, "a long run keeps only its rates");
    long_run_conclude(document, result, &track->readings);
}

static void release(struct track *track)
{
    if (track->kept.state)
        track->kept.release(track->kept.state);
    free(track->readings.items);
    result_free(track->model);
    json_decref(track->warning_counts);
}

int long_run(struct bench *bench, const struct run_options *options,
             const struct survey_settings *settings, double seconds, struct error *err)
{
    struct course course = {.seconds = seconds, .progress = bench->progress};
    if (survey_open(&course.survey, bench, options, settings, err) < 0)
        return -1;
    /* One sample spans a whole reading, so that no median can hide the stalls within it. */
    course.survey.options.repeat = 1;
    if (!course.survey.options.threads &&
        usable_sweep_limit(&bench->topology, &course.survey.options, &course.survey.options.threads,
                           err) < 0)
        return -1;
    course.count = choose_tracks(settings, course.tracks);
    struct busy_cpus busy = {0};
    if (keeps_cpus_busy(course.tracks, course.count) &&
        busy_cpus_start(&busy, &bench->topology, options, err) < 0)
        digest_add_skipped(bench->document, "keeping the CPUs busy", err->message);
    int scratch_fd = -1;
    bench->kept_scratch_fd = &scratch_fd;
    bench->progress = NULL;
    course.start_ns = clock_ns();
    error_record(err, ERR_MACHINE, "no reading was completed in %s; try a longer --for",
                 chart_duration(seconds).s);
    take_turns(&course, err);
    bench->progress = course.progress;
    bench->kept_scratch_fd = NULL;
    if (scratch_fd >= 0)
        close(scratch_fd);
    busy_cpus_stop(&busy);
    for (size_t i = 0; i < course.count; i++) {
        if (course.tracks[i].readings.count)
            add_result(&course, &course.tracks[i]);
        release(&course.tracks[i]);
    }
    document_close_set(bench->document, "long_run");
    return bench->document->result_count || interrupted() ? 0 : -1;
}
