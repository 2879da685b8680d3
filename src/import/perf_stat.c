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

static const struct {
    const char *word;
    struct metric metric;
} times[] = {
    {"elapsed", {"time_s", "s", BETTER_LOWER, .main = true}},
    {"user", {"user_s", "s", BETTER_LOWER}},
    {"sys", {"sys_s", "s", BETTER_LOWER}},
};

struct reader {
    const struct family *family;
    const char *fallback_name;
    struct document *document;
    size_t runs, line_number;

    /* Of the run under way. */
    struct perf_run run;
    char command[256];
    double seconds[COUNT_OF(times)];
    json_t *mentions;    /* "place event": how often it has come */
    json_t *rows;        /* "n event": the row of its nth mention in any place */
    size_t damaged_line; /* the first that names an event and cannot be read, or 0 */
    char interval[sizeof((struct perf_line){0}.place)]; /* the latest time stamp of perf stat -I */
    size_t counts_in_interval, counts_in_previous;
    bool has_known_event, has_places, ended;
};

static void clear_run(struct reader *reader)
{
    free(reader->run.rows);
    reader->run = (struct perf_run){0};
    json_object_clear(reader->mentions);
    json_object_clear(reader->rows);
    reader->command[0] = '\0';
    reader->damaged_line = 0;
    reader->interval[0] = '\0';
    reader->counts_in_interval = reader->counts_in_previous = 0;
    reader->has_known_event = reader->has_places = reader->ended = false;
    for (size_t i = 0; i < COUNT_OF(times); i++)
        reader->seconds[i] = NAN;
}

static void add_result(struct reader *reader)
{
    const char *command = reader->command[0] ? reader->command : reader->fallback_name;
    char *name = alloc_printf("perf/%s", command);
    if (document_find(reader->document, name)) {
        free(name);
        name = alloc_printf("perf/%s/%zu", command, reader->document->result_count + 1);
    }
    struct result *result = document_add(reader->document, name, "stat");
    free(name);
    fields_set_text(result->params, "command", command);
    fields_set_text(result->params, "cpu_family", reader->family->name);
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (!isnan(reader->seconds[i]))
            numbers_set(&result->metrics, &times[i].metric, reader->seconds[i]);
    perf_run_report(&reader->run, reader->family, result);
}

static int end_run(struct reader *reader, struct error *err)
{
    /* Skipping it would leave an interval or a CPU out of a sum. */
    if (reader->has_known_event && reader->damaged_line)
        return error_set(
            err, ERR_INPUT,
            "line %zu names an event, but not with a count as perf stat writes it; use "
            "the file as perf left it, or remove that line",
            reader->damaged_line);
    /* Its events would be summed over different times, and every ratio of them be wrong. */
    if (reader->counts_in_interval < reader->counts_in_previous)
        return error_set(err, ERR_INPUT,
                         "it breaks off inside the interval %s; remove the lines of that interval",
                         reader->interval);
    if (reader->has_known_event && ++reader->runs > MAX_RUNS)
        return error_set(err, ERR_INPUT, "it has more than %d runs; split it", MAX_RUNS);
    if (reader->has_known_event)
        add_result(reader);
    clear_run(reader);
    return 0;
}

/* An interval in which the command slept is <not counted>, and adds nothing. */
static void add_to_row(struct perf_line *row, const struct perf_line *line)
{
    if (isnan(line->value))
        return;
    if (isnan(row->value)) {
        *row = *line;
        return;
    }
    row->value += line->value;
    row->run_ns += line->run_ns;
    row->running = fmin(row->running, line->running);
}

/* Lines by thread are left out, since perf prints none for a thread that did not run. */
static void follow_intervals(struct reader *reader, const char *place)
{
    size_t length = strspn(place, "0123456789.");
    if (!memchr(place, '.', length) || (place[length] && !text_starts_with(place + length, " CPU")))
        return;
    if (strncmp(reader->interval, place, length) != 0 || reader->interval[length]) {
        snprintf(reader->interval, sizeof(reader->interval), "%.*s", (int)length, place);
        reader->counts_in_previous = reader->counts_in_interval;
        reader->counts_in_interval = 0;
    }
    reader->counts_in_interval++;
}

static int add_count(struct reader *reader, struct perf_line *line, struct error *err)
{
    /* The summary after intervals would count them twice. */
    bool is_summary = !line->place[0] || strncmp(line->place, "summary", 7) == 0;
    if (is_summary && reader->has_places)
        return 0;
    bool known = perf_event_is_known(reader->family, line->name);
    /* Words of the command's own output can look like a count in a place. */
    if (!is_summary && !known && !strpbrk(line->place, "0123456789"))
        return 0;
    reader->has_places |= known && !is_summary;
    reader->has_known_event |= known;
    if (known)
        follow_intervals(reader, line->place);

    char key[sizeof(line->place) + sizeof(line->name)];
    snprintf(key, sizeof(key), "%s %s", line->place, line->name);
    json_int_t mention = json_integer_value(json_object_get(reader->mentions, key));
    json_object_set_new_nocheck(reader->mentions, key, json_integer(mention + 1));
    snprintf(key, sizeof(key), "%lld %s", mention, line->name);
    const json_t *row = json_object_get(reader->rows, key);
    if (row && reader->run.rows) {
        add_to_row(&reader->run.rows[json_integer_value(row)], line);
        return 0;
    }
    if (reader->run.row_count == PERF_RUN_ROWS)
        return error_set(err, ERR_INPUT,
                         "line %zu: a run has more than %d events; keep those of one run",
                         reader->line_number, PERF_RUN_ROWS);
    json_object_set_new_nocheck(reader->rows, key, json_integer((json_int_t)reader->run.row_count));
    APPEND(reader->run.rows, reader->run.row_count, *line);
    return 0;
}

/* Does it start as a count does, and have an event as one of its fields or columns? */
static bool is_meant_as_count(const struct family *family, char *text)
{
    text = text_trim(text);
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
    char *copy = alloc_string(text);
    struct perf_line line = perf_line_parse(copy);
    free(copy);
    if (line.kind == PERF_OTHER && !reader->damaged_line && is_meant_as_count(reader->family, text))
        reader->damaged_line = reader->line_number;
    if (line.kind == PERF_HEADING) {
        if (end_run(reader, err) < 0)
            return -1;
        memcpy(reader->command, line.name, sizeof(reader->command));
    } else if (line.kind == PERF_TIME) {
        for (size_t i = 0; i < COUNT_OF(times); i++)
            if (strcmp(line.name, times[i].word) == 0)
                reader->seconds[i] = line.value;
        reader->ended = reader->has_known_event;
    } else if (line.kind == PERF_COUNT) {
        /* Counts after a run's times are of another run, pasted without its heading. */
        if (reader->ended && end_run(reader, err) < 0)
            return -1;
        return add_count(reader, &line, err);
    }
    return 0;
}

int perf_stat_parse(char *text, const char *name, const char *cpu, struct document *document,
                    struct error *err)
{
    struct reader reader = {.fallback_name = name, .document = document};
    if (family_named(cpu, &reader.family, err) < 0)
        return -1;
    reader.mentions = json_object();
    reader.rows = json_object();
    clear_run(&reader);
    int status = 0;
    for (char *line; status == 0 && (line = strsep(&text, "\n"));) {
        reader.line_number++;
        status = read_line(&reader, line, err);
    }
    if (status == 0)
        status = end_run(&reader, err);
    if (status == 0 && !reader.runs)
        status = error_set(err, ERR_INPUT,
                           "it holds no counts from perf stat that %s has events for; perf writes "
                           "them to stderr, or to the file after its -o",
                           reader.family->title);
    clear_run(&reader);
    json_decref(reader.mentions);
    json_decref(reader.rows);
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
