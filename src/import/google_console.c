/* Google Benchmark's console table. A row is a name, which may hold spaces, two times with their
 * units, the iterations, and then counters: either as NAME=VALUE or under headings of their own. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "import/google.h"

enum {
    REAL,
    REAL_UNIT,
    CPU,
    CPU_UNIT,
    ITERATIONS,
    COLUMNS
};
#define FIXED_HEADINGS 4

struct row {
    struct log_words words;
    char **columns; /* NULL if the line is no row */
    char *name;
};

struct table_reader {
    struct importer *importer;
    struct log_words headings;
    json_t *sampled; /* the names that have rows of their own in this table */
    /* The benchmark whose mean, median and so on are being read, and how many runs they cover. */
    char *aggregated, *repetitions;
};

static char *name_before(const char *line, const char *end)
{
    while (end > line && end[-1] == ' ')
        end--;
    return alloc_printf("%.*s", (int)(end - line), line);
}

static double time_at(char *const *columns)
{
    return log_number(columns[0]) * nanoseconds_in(columns[1]);
}

static struct row row_of(const char *line)
{
    struct row row = {log_split(line)};
    for (size_t i = 1; i + COLUMNS <= row.words.count && !row.columns; i++) {
        char **columns = row.words.items + i;
        if (time_at(columns + REAL) >= 0 && time_at(columns + CPU) >= 0 &&
            log_is_count(columns[ITERATIONS])) {
            row.columns = columns;
            row.name = name_before(line, line + (columns[0] - row.words.copy));
        }
    }
    return row;
}

static void row_free(struct row *row)
{
    log_words_free(&row->words);
    free(row->name);
}

/* As in 1.5k, 90.4G/s or 307ns. Bytes count in powers of 1024, which only later versions mark. */
static double counter_value(const char *text, bool is_bytes)
{
    static const char large[] = "kMGTPE", small[] = "munpfa";
    char *end;
    double value = strtod(text, &end);
    if (end == text)
        return NAN;
    const char *up = *end ? strchr(large, *end == 'K' ? 'k' : *end) : NULL;
    const char *down = *end ? strchr(small, *end) : NULL;
    if (up || down) {
        bool marked = *++end == 'i';
        end += marked;
        value *= pow(marked || is_bytes ? 1024 : 1000,
                     up ? (double)(up - large + 1) : -(double)(down - small + 1));
    }
    return !*end || strcmp(end, "/s") == 0 || strcmp(end, "s") == 0 ? value : NAN;
}

static void read_counters(struct table_reader *reader, struct result *result, const struct row *row)
{
    char **first = row->columns + COLUMNS, **end = row->words.items + row->words.count;
    for (char **word = first; word < end; word++) {
        size_t heading = FIXED_HEADINGS + (size_t)(word - first);
        char *value = *word;
        const char *name = strchr(value, '=')                 ? strsep(&value, "=")
                           : heading < reader->headings.count ? reader->headings.items[heading]
                                                              : NULL;
        if (name && strcmp(name, "UserCounters...") != 0)
            google_counter(reader->importer, result, name,
                           counter_value(value, strcmp(name, "bytes_per_second") == 0));
    }
}

/* A benchmark may itself be called X_mean, but then no X_median of as many runs follows it. */
static void look_for_aggregates(struct table_reader *reader, const struct row *row,
                                struct log_cursor log)
{
    const char *line = text_ends_with(row->name, "_mean") ? log_next(&log) : NULL;
    if (!line)
        return;
    struct row next = row_of(line);
    size_t stem = strlen(row->name) - strlen("_mean");
    if (next.columns && strncmp(next.name, row->name, stem) == 0 &&
        strcmp(next.name + stem, "_median") == 0 &&
        strcmp(next.columns[ITERATIONS], row->columns[ITERATIONS]) == 0) {
        free(reader->aggregated);
        free(reader->repetitions);
        reader->aggregated = alloc_printf("%.*s", (int)stem, row->name);
        reader->repetitions = alloc_string(row->columns[ITERATIONS]);
    }
    row_free(&next);
}

/* "median" for the row X_median; NULL for a row of one run. */
static const char *aggregate_of(const struct table_reader *reader, const struct row *row)
{
    if (!reader->aggregated || !text_starts_with(row->name, reader->aggregated) ||
        strcmp(row->columns[ITERATIONS], reader->repetitions) != 0)
        return NULL;
    const char *rest = row->name + strlen(reader->aggregated);
    return *rest == '_' ? rest + 1 : NULL;
}

static int read_row(struct table_reader *reader, const struct row *row, struct error *err)
{
    const char *aggregate = aggregate_of(reader, row);
    const char *name = aggregate ? reader->aggregated : row->name;
    bool is_deviation = aggregate && strcmp(aggregate, "stddev") == 0;
    if (aggregate && (json_object_get(reader->sampled, name) ||
                      (!is_deviation && strcmp(aggregate, "median") != 0)))
        return 0;
    if (!aggregate)
        json_object_set_new_nocheck(reader->sampled, name, json_true());
    struct result *result = google_result(reader->importer, name, err);
    if (!result)
        return -1;
    if (is_deviation) {
        google_deviation(result, time_at(row->columns + REAL));
        return 0;
    }
    google_times(reader->importer, result, time_at(row->columns + REAL),
                 time_at(row->columns + CPU));
    importer_check_digits(result, row->columns[REAL]);
    read_counters(reader, result, row);
    return 0;
}

/* `mark` is at " ERROR OCCURRED: 'why'" or " SKIPPED: 'why'". */
static int read_gap(struct importer *importer, const char *line, const char *mark,
                    struct error *err)
{
    char *name = name_before(line, mark), *why = alloc_string(strchr(mark, '\'') + 1);
    if (text_ends_with(why, "'"))
        why[strlen(why) - 1] = '\0';
    struct result *result = google_result(importer, name, err);
    if (result && mark[1] == 'E')
        result_fail(result, "%s", why);
    else if (result)
        importer_skip(result, why);
    free(name);
    free(why);
    return result ? 0 : -1;
}

/* Is this the start of a row, on a last line that has no newline? The rows of a fitted complexity
 * and of percentages have other columns even when they are whole. */
static bool is_cut_short(const struct log_words *words, struct log_cursor log)
{
    if (log.next <= log.end || words->count == 0)
        return false;
    return !text_ends_with(words->items[0], "_BigO") && !text_ends_with(words->items[0], "_RMS") &&
           !text_ends_with(words->items[0], "_cv") && words->count > 1 &&
           !isnan(log_number(words->items[1]));
}

static int read_line(struct table_reader *reader, const char *line, struct log_cursor log,
                     struct error *err)
{
    reader->importer->line = log.number;
    const char *mark = strstr(line, " ERROR OCCURRED: '");
    if (mark || (mark = strstr(line, " SKIPPED: '")))
        return read_gap(reader->importer, line, mark, err);
    struct row row = row_of(line);
    int status = 0;
    if (row.columns) {
        look_for_aggregates(reader, &row, log);
        status = read_row(reader, &row, err);
    } else if (is_cut_short(&row.words, log)) {
        status = error_set(err, ERR_INPUT, "the table of Google Benchmark is truncated");
    }
    row_free(&row);
    return status;
}

/* A run prints its headings again when the counters change, but a name comes under only one. */
static bool take_headings(struct table_reader *reader, const char *line)
{
    if (!text_starts_with(line, "Benchmark "))
        return false;
    struct log_words words = log_split(line);
    if (words.count < FIXED_HEADINGS || strcmp(words.items[1], "Time") != 0 ||
        strcmp(words.items[2], "CPU") != 0 || strcmp(words.items[3], "Iterations") != 0) {
        log_words_free(&words);
        return false;
    }
    log_words_free(&reader->headings);
    reader->headings = words;
    json_object_clear(reader->sampled);
    return true;
}

static int read_table(struct importer *importer, struct log_cursor log, struct error *err)
{
    struct table_reader reader = {importer, .sampled = json_object()};
    int status = 0;
    for (const char *line; status == 0 && (line = log_next(&log));) {
        if (take_headings(&reader, line)) {
            status = importer_claim(importer, &google_console_format, log.number, err);
            importer->process++;
        } else if (reader.headings.count > 0) {
            status = read_line(&reader, line, log, err);
        }
    }
    log_words_free(&reader.headings);
    json_decref(reader.sampled);
    free(reader.aggregated);
    free(reader.repetitions);
    return status;
}

const struct import_format google_console_format = {GOOGLE_PROBE, GOOGLE_TOOL,
                                                    .read_log = read_table};
