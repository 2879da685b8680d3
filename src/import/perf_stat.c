/* Cuts saved perf stat output into runs, and adds up each run's intervals and CPUs. */
#include "import/perf_stat.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "import/perf_run.h"

#define MAX_RUNS 1000
#define NS_DIGITS 9
#define LEAST_SAMPLES 6 /* that a result may have beside an interval */
/* How far a summary's elapsed time may be from the time stamp of the last interval. */
#define SUMMARY_SLACK_S 0.05
#define SUMMARY_SLACK 0.05

static const struct {
    const char *word;
    struct metric metric;
} times[] = {
    {"elapsed", {"time_s", "s", BETTER_LOWER, .main = true}},
    {"user", {"user_s", "s", BETTER_LOWER}},
    {"sys", {"sys_s", "s", BETTER_LOWER}},
};

struct run {
    struct perf_run counts;
    char command[256];
    struct perf_count seconds[COUNT_OF(times)];
    double *samples; /* the elapsed times of --table */
    size_t sample_count;

    json_t *mentions;    /* "place event": how often it has come in this interval */
    json_t *rows;        /* "n event": the row of its nth mention in any place */
    size_t damaged_line; /* the first that names an event and cannot be read, or 0 */
    char interval[sizeof((struct perf_line){0}.interval)]; /* the latest time stamp of -I */
    size_t counts_in_interval, counts_in_previous;
    bool has_known_event, has_places, has_spread, ended;
};

struct reader {
    const struct family *family;
    const char *fallback_name;
    struct document *document;
    size_t runs, line_number;
    struct perf_prefix prefix;

    struct run run;
    struct run held;          /* a run of -I, until it is clear whether its summary follows */
    struct perf_line pending; /* the latest count, to which the lines of its metrics may add */
    size_t pending_line;
};

static struct run run_new(void)
{
    return (struct run){
        .seconds = {{NAN}, {NAN}, {NAN}}, .mentions = json_object(), .rows = json_object()};
}

static void run_free(struct run *run)
{
    free(run->counts.rows);
    free(run->samples);
    json_decref(run->mentions);
    json_decref(run->rows);
    *run = (struct run){0};
}

static void add_result(struct reader *reader, const struct run *run)
{
    const char *command = run->command[0] ? run->command : reader->fallback_name;
    char *name = alloc_printf("perf/%s", command);
    if (document_find(reader->document, name)) {
        free(name);
        name = alloc_printf("perf/%s/%zu", command, reader->document->result_count + 1);
    }
    struct result *result = document_add(reader->document, name, "stat");
    free(name);
    fields_set_text(result->params, "command", command);
    fields_set_text(result->params, "cpu_family", reader->family->name);
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (isnan(run->seconds[i].value))
            continue;
        struct number *time =
            numbers_set(&result->metrics, &times[i].metric, run->seconds[i].value);
        if (run->seconds[i].error > 0)
            perf_run_set_interval(&run->counts, time, run->seconds[i].error);
        for (size_t sample = 0;
             i == 0 && run->sample_count >= LEAST_SAMPLES && sample < run->sample_count; sample++)
            number_add_sample(time, run->samples[sample], (unsigned)sample);
    }
    perf_run_report(&run->counts, reader->family, result);
    if (run->has_spread && run->counts.repeats < 2)
        result_warn(
            result, "input_guess",
            "the file does not say how many runs perf stat -r made; the intervals assume %d",
            PERF_ASSUMED_REPEATS);
    reader->runs++;
}

/* In its plain form, perf stat -I --summary ends with the whole run under a heading of its own. */
static bool is_summary_of(const struct run *run, const struct run *intervals)
{
    double elapsed = run->seconds[0].value, last = intervals->seconds[0].value;
    return !run->interval[0] && run->counts.row_count >= intervals->counts.row_count &&
           (isnan(elapsed) ? run->command[0] != '\0'
                           : fabs(elapsed - last) <= SUMMARY_SLACK_S + SUMMARY_SLACK * last);
}

static int end_run(struct reader *reader, struct error *err)
{
    struct run *run = &reader->run;
    /* Skipping it would leave an interval or a CPU out of a sum. */
    if (run->has_known_event && run->damaged_line)
        return error_set(
            err, ERR_INPUT,
            "line %zu names an event, but not with a count as perf stat writes it; use "
            "the file as perf left it, or remove that line",
            run->damaged_line);
    /* Its events would be summed over different times, and every ratio of them be wrong. */
    if (run->counts_in_interval < run->counts_in_previous)
        return error_set(err, ERR_INPUT,
                         "it breaks off inside the interval %s; remove the lines of that interval",
                         run->interval);
    if (run->has_known_event && reader->runs >= MAX_RUNS)
        return error_set(err, ERR_INPUT, "it has more than %d runs; split it", MAX_RUNS);
    perf_run_end_interval(&run->counts);
    if (reader->held.has_known_event && !is_summary_of(run, &reader->held))
        add_result(reader, &reader->held);
    run_free(&reader->held);
    if (run->interval[0]) {
        reader->held = *run;
    } else {
        if (run->has_known_event)
            add_result(reader, run);
        run_free(run);
    }
    *run = run_new();
    return 0;
}

static int follow_intervals(struct reader *reader, const struct perf_line *line, struct error *err)
{
    struct run *run = &reader->run;
    double now = strtod(line->interval, NULL);
    if (run->interval[0] && now < run->seconds[0].value && end_run(reader, err) < 0)
        return -1;
    if (strcmp(run->interval, line->interval) != 0) {
        perf_run_end_interval(&run->counts);
        json_object_clear(run->mentions);
        memcpy(run->interval, line->interval, sizeof(run->interval));
        run->seconds[0].value = now;
        run->counts_in_previous = run->counts_in_interval;
        run->counts_in_interval = 0;
    }
    /* Lines by thread are left out, since perf prints none for a thread that did not run. */
    run->counts_in_interval += !line->place[0] || text_starts_with(line->place, "CPU");
    return 0;
}

/* As in CPU3, S0-D0-C1 and N1. */
static bool names_cpus(const char *place)
{
    size_t letters = text_starts_with(place, "CPU") ? 3 : *place == 'S' || *place == 'N';
    return letters && is_digit(place[letters]);
}

static int add_count(struct reader *reader, struct perf_line *line, struct error *err)
{
    struct run *run = &reader->run;
    /* Counts after a run's times are of another run, pasted without its heading. */
    if (run->ended && end_run(reader, err) < 0)
        return -1;
    bool known = perf_event_is_known(reader->family, line->name);
    bool has_place =
        line->interval[0] || (line->place[0] && !text_starts_with(line->place, "summary"));
    /* The summary after intervals would count them twice. */
    if ((run->interval[0] && !line->interval[0]) || (!has_place && run->has_places))
        return 0;
    /* Words of the command's own output can look like a count in a place. */
    if (has_place && !known && !line->interval[0] && !strpbrk(line->place, "0123456789"))
        return 0;
    if (line->interval[0] && (known || strlen(line->interval) > NS_DIGITS) &&
        follow_intervals(reader, line, err) < 0)
        return -1;
    run->has_places |= known && has_place;
    run->has_known_event |= known;
    run->has_spread |= line->spread > 0;
    if (names_cpus(line->place) ||
        (!run->counts.target && !run->counts.row_count && strcmp(line->name, "cpu-clock") == 0))
        run->counts.target = PERF_TARGET_CPUS;
    line->count.unscaled = line->count.value * line->count.running;
    line->count.error = line->count.value * line->spread;

    char key[sizeof(line->place) + sizeof(line->name)];
    snprintf(key, sizeof(key), "%s %s", line->place, line->name);
    json_int_t mention = json_integer_value(json_object_get(run->mentions, key));
    json_object_set_new_nocheck(run->mentions, key, json_integer(mention + 1));
    snprintf(key, sizeof(key), "%lld %s", mention, line->name);
    const json_t *row = json_object_get(run->rows, key);
    if (row && run->counts.rows) {
        perf_count_add(&run->counts.rows[json_integer_value(row)].interval, line->count);
        return 0;
    }
    if (run->counts.row_count == PERF_RUN_ROWS)
        return error_set(err, ERR_INPUT,
                         "line %zu: a run has more than %d events; keep those of one run",
                         reader->pending_line, PERF_RUN_ROWS);
    json_object_set_new_nocheck(run->rows, key, json_integer((json_int_t)run->counts.row_count));
    APPEND(run->counts.rows, run->counts.row_count,
           (struct perf_row){perf_event_split(line->name), *line, line->count, {NAN}, {NAN}});
    return 0;
}

static int add_pending(struct reader *reader, struct error *err)
{
    int status = reader->pending.kind == PERF_COUNT ? add_count(reader, &reader->pending, err) : 0;
    reader->pending.kind = PERF_OTHER;
    return status;
}

/* Does it start as a count does, and have an event as one of its fields or columns? */
static bool is_meant_as_count(const struct family *family, char *text)
{
    if (!*text || !(strchr("0123456789<\"{", *text) || text_starts_with(text, "CPU")))
        return false;
    text[strcspn(text, "#")] = '\0';
    for (char *gap = text; (gap = strstr(gap, "  "));)
        *gap = '\t';
    for (char *field; (field = strsep(&text, ",;|\t\""));)
        if (*field && perf_event_is_known(family, text_trim(field)))
            return true;
    return false;
}

static int read_line(struct reader *reader, char *text, struct error *err)
{
    if (strlen(text) > PERF_LINE_LIMIT)
        return error_set(err, ERR_INPUT,
                         "line %zu is longer than %d bytes, so it is not from perf stat",
                         reader->line_number, PERF_LINE_LIMIT);
    struct run *run = &reader->run;
    text = perf_line_clean(text, &reader->prefix);
    char *copy = alloc_string(text);
    struct perf_line line = perf_line_parse(copy);
    free(copy);
    if ((line.kind == PERF_OTHER || line.kind == PERF_METRIC) && !run->damaged_line &&
        is_meant_as_count(reader->family, text))
        run->damaged_line = reader->line_number;
    /* A heading such as TopdownL1 starts the metrics of events that perf does not print. */
    if (line.kind == PERF_METRIC && text_starts_with(reader->pending.place, line.place)) {
        reader->pending.count.running = fmin(reader->pending.count.running, line.count.running);
        reader->pending.spread = fmax(reader->pending.spread, line.spread);
        return 0;
    }
    if (add_pending(reader, err) < 0)
        return -1;
    if (line.kind == PERF_HEADING) {
        if (end_run(reader, err) < 0)
            return -1;
        memcpy(run->command, line.name, sizeof(run->command));
        run->counts.target = line.target;
        run->counts.repeats = line.repeats;
    } else if (line.kind == PERF_TIME) {
        if (line.count.error == 0)
            line.count.error = line.count.value * line.spread;
        if (strcmp(line.name, "sample") == 0)
            APPEND(run->samples, run->sample_count, line.count.value);
        for (size_t i = 0; i < COUNT_OF(times); i++) {
            if (strcmp(line.name, times[i].word) == 0) {
                run->seconds[i] = line.count;
                run->ended = run->has_known_event;
            }
        }
    } else if (line.kind == PERF_COUNT) {
        reader->pending = line;
        reader->pending_line = reader->line_number;
    }
    return 0;
}

int perf_stat_parse(char *text, const char *name, const char *cpu, struct document *document,
                    struct error *err)
{
    struct reader reader = {.fallback_name = name, .document = document};
    if (family_named(cpu, &reader.family, err) < 0)
        return -1;
    reader.run = run_new();
    int status = 0;
    for (char *line; status == 0 && (line = strsep(&text, "\n"));) {
        reader.line_number++;
        status = read_line(&reader, line, err);
    }
    if (status == 0 && (add_pending(&reader, err) < 0 || end_run(&reader, err) < 0))
        status = -1;
    if (status == 0 && reader.held.has_known_event)
        add_result(&reader, &reader.held);
    if (status == 0 && !reader.runs)
        status = error_set(err, ERR_INPUT,
                           "it holds no counts from perf stat that %s has events for; perf writes "
                           "them to stderr, or to the file after its -o",
                           reader.family->title);
    run_free(&reader.run);
    run_free(&reader.held);
    return status;
}

/* The file may be from anywhere, so of its machine only the family is known. */
static void describe_machine(struct document *document, const struct family *family)
{
    json_t *machine =
        json_pack("{ss s{ss} s[] s[] ss ss s{}}", "hostname", "", "cpu", "model", family->title,
                  "caches", "numa_nodes", "kernel", "", "hypervisor", "", "build");
    json_object_update_missing(document->machine, machine);
    json_decref(machine);
}

int perf_stat_load(const char *path, const char *cpu, struct document *document, struct error *err)
{
    const struct family *family;
    char *text;
    if (family_named(cpu, &family, err) < 0 ||
        file_read_text(path, PERF_STAT_FILE_LIMIT, &text, err) < 0)
        return -1;
    const char *name = strcmp(path, "-") == 0 ? "stdin" : basename(path);
    int status = perf_stat_parse(text, name, cpu, document, err);
    free(text);
    describe_machine(document, family);
    return status < 0 ? error_prefix(err, "%s", path) : 0;
}
