/* The timeline of a result: a watch that fills a history, and the marks of the runner. */
#include "monitor/timeline.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "monitor/history.h"
#include "monitor/replay/recording.h"
#include "monitor/watch.h"
#include "result/json.h"

#define TIMELINE_SPANS 1000
#define TIMELINE_MARKS 100000

struct timeline {
    struct sampling sampling;
    struct watch *watch;
    uint64_t first_ns;
    struct usage interval;
    struct history history;
    json_t *marks;
};

static int keep_interval(void *context, const struct watch_tick *tick, struct error *err)
{
    struct timeline *timeline = context;
    if (!tick->previous) {
        timeline->first_ns = tick->now_ns;
        return 0;
    }
    usage_between(&timeline->interval, tick->previous, tick->snapshot);
    history_add(&timeline->history, &timeline->interval);
    return 0;
}

static void timeline_free(struct timeline *timeline)
{
    watch_close(timeline->watch);
    usage_free(&timeline->interval);
    history_free(&timeline->history);
    json_decref(timeline->marks);
    free(timeline);
}

int timeline_start(double interval_s, struct timeline **started, struct error *err)
{
    struct timeline *timeline = alloc_zeroed(1, sizeof *timeline);
    timeline->sampling.interval_s = fmax(interval_s, WATCH_SHORTEST_INTERVAL_S);
    timeline->history.limit = TIMELINE_SPANS;
    timeline->marks = json_array();
    if (watch_open(&timeline->sampling, &timeline->watch, err) < 0 ||
        watch_start(timeline->watch, (struct watch_sink){keep_interval, timeline}, err) < 0) {
        timeline_free(timeline);
        return -1;
    }
    *started = timeline;
    return 0;
}

static double seconds_into(const struct timeline *timeline, uint64_t ns)
{
    return ns > timeline->first_ns ? round((double)(ns - timeline->first_ns) / 1e3) / 1e6 : 0;
}

void timeline_mark(struct timeline *timeline, const char *result, const char *phase,
                   uint64_t start_ns, uint64_t end_ns)
{
    if (json_array_size(timeline->marks) >= TIMELINE_MARKS)
        return;
    json_t *mark = json_object();
    fields_set_text(mark, "result", result);
    fields_set_text(mark, "phase", phase);
    fields_set_real(mark, "start_s", seconds_into(timeline, start_ns));
    fields_set_real(mark, "end_s", seconds_into(timeline, end_ns));
    json_array_append_new(timeline->marks, mark);
}

static json_t *all_series(const struct history *history)
{
    const struct disk_filter every_disk = {0};
    const struct usage *total = &history->total;
    struct series_list list = {0};
    for (const struct figure_set *const *set = figure_sets; *set; set++)
        if (total->of[(*set)->subsystem].count > 0)
            history_series(history, *set, &every_disk, NULL, &list);
    if (total->of[SUBSYSTEM_CPU].count > 0)
        history_cores(history, &list);
    for (size_t i = 0; i < total->of[SUBSYSTEM_DISK].count; i++) {
        const struct device *disk = total->of[SUBSYSTEM_DISK].items[i];
        if (figures_device_active(SUBSYSTEM_DISK, disk))
            history_series(history, &figures_disk, &every_disk, disk->name, &list);
    }
    json_t *json = series_list_to_json(&list);
    series_list_free(&list);
    return json;
}

static void store(struct document *document, const struct history *history, double interval_s,
                  json_t *marks)
{
    json_t *json = json_object();
    fields_set_real(json, "interval_s", ldexp(interval_s, (int)history->merges));
    json_object_set_new(json, "summary", figures_summary(&history->total));
    json_object_set_new(json, "series", all_series(history));
    json_object_set_new(json, "marks", marks);
    json_object_set_new(document->extra, "timeline", json);
}

void timeline_finish(struct timeline *timeline, struct document *document)
{
    struct error cannot_happen; /* keep_interval never fails */
    watch_stop(timeline->watch, &cannot_happen);
    store(document, &timeline->history, timeline->sampling.interval_s,
          json_incref(timeline->marks));
    timeline_free(timeline);
}

static void describe(struct document *document, const struct recording_facts *facts)
{
    char started[32] = "";
    struct tm utc;
    time_t first = facts->first_unix_ns / (int64_t)NS_PER_S;
    if (gmtime_r(&first, &utc))
        strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", &utc);
    free(document->started);
    document->started = alloc_string(started);
    json_object_update(document->machine, facts->machine);
    if (facts->hostname)
        fields_set_text(document->machine, "hostname", facts->hostname);
    document->interrupted = facts->ending != ENDING_WHOLE;
}

int timeline_from_recording(struct recording *recording, struct document *document,
                            struct error *err)
{
    struct history history = {.limit = TIMELINE_SPANS};
    const struct usage *interval;
    uint64_t intervals = 0;
    int status;
    for (; (status = recording_next(recording, &interval, err)) > 0; intervals++)
        history_add(&history, interval);
    if (status == 0 && history.count > 0) {
        store(document, &history, history.total.seconds / (double)intervals, json_array());
        describe(document, recording_facts(recording));
    }
    history_free(&history);
    return status;
}
