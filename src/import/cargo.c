/* The text of cargo bench, in which Rust's own harness and Criterion may both have a part. Neither
 * prints its samples, and a benchmark that comes again is from another process. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "import/importer.h"

#define BENCH_MARK " ... bench:"

struct cargo_reader {
    struct importer *importer;
    char *program;       /* the one that cargo is running, without its hash */
    char *running;       /* Criterion has begun it, and has not yet printed its time */
    struct result *last; /* a line of throughput belongs to it */
};

static char *trimmed_copy(const char *text, const char *end)
{
    char *copy = alloc_printf("%.*s", (int)(end - text), text);
    const char *trimmed = text_trim(copy);
    return memmove(copy, trimmed, strlen(trimmed) + 1);
}

static struct result *result_named(struct cargo_reader *reader, const char *name, const char *end,
                                   unsigned line, struct error *err)
{
    if (importer_claim(reader->importer, &cargo_format, line, err) < 0)
        return NULL;
    char *copy = trimmed_copy(name, end);
    reader->last = importer_result(reader->importer, reader->program, copy, err);
    if (reader->last)
        importer_name_params(reader->last, copy, '=');
    reader->importer->process++;
    free(copy);
    free(reader->running);
    reader->running = NULL;
    return reader->last;
}

/* The words of the text, without brackets and the commas between thousands. */
static struct log_words figures_of(const char *text)
{
    char *copy = alloc_string(text), *out = copy;
    for (const char *at = text; *at; at++)
        if (!strchr(",[]()", *at))
            *out++ = *at;
    *out = '\0';
    struct log_words words = log_split(copy);
    free(copy);
    return words;
}

static int refuse_line(const struct cargo_reader *reader, struct error *err)
{
    return error_set(err, ERR_INPUT, "the figures of %.200s are truncated or damaged",
                     reader->last->name);
}

/* "1,234 ns/iter (+/- 56) = 789 MB/s". The spread is wider than a 95% interval of the median. */
static int read_bench(struct cargo_reader *reader, const char *text, struct error *err)
{
    struct log_words words = figures_of(text);
    char **word = words.items;
    bool whole = (words.count == 4 || (words.count == 7 && strcmp(word[6], "MB/s") == 0)) &&
                 strcmp(word[1], "ns/iter") == 0 && strchr(text, ')') && log_number(word[0]) >= 0 &&
                 log_number(word[3]) >= 0;
    if (whole) {
        double ns = log_number(word[0]), spread = log_number(word[3]);
        importer_summary(reader->importer, reader->last, &imported_latency, ns,
                         ns * ns / (ns + spread), ns + spread);
        importer_check_digits(reader->last, word[0]);
        if (words.count == 7)
            importer_sample(reader->importer, reader->last, &imported_bytes_rate,
                            1e6 * log_number(word[5]));
    }
    log_words_free(&words);
    return whole ? 0 : refuse_line(reader, err);
}

/* The bytes or elements a second in a unit such as MiB/s or Kelem/s. */
static double rate_in(const char *unit)
{
    static const char prefixes[] = "KMGT";
    const char *prefix = strchr(prefixes, *unit);
    if (!text_ends_with(unit, "B/s") && !text_ends_with(unit, "elem/s"))
        return NAN;
    return prefix ? pow(unit[1] == 'i' ? 1024 : 1000, (double)(prefix - prefixes + 1)) : 1;
}

/* "[1.1 µs 1.2 µs 1.3 µs]": Criterion's estimate between the ends of its 95% interval. */
static bool read_estimate(struct cargo_reader *reader, const char *text, bool is_time)
{
    struct log_words words = figures_of(text);
    double values[3];
    bool whole = words.count == 2 * COUNT_OF(values) && strchr(text, ']');
    for (size_t i = 0; whole && i < COUNT_OF(values); i++) {
        values[i] = log_number(words.items[2 * i]) *
                    (is_time ? nanoseconds_in : rate_in)(words.items[2 * i + 1]);
        whole = values[i] >= 0 && isfinite(values[i]);
    }
    if (whole)
        importer_summary(reader->importer, reader->last,
                         is_time                           ? &imported_latency
                         : strstr(words.items[3], "elem/") ? &imported_items_rate
                                                           : &imported_bytes_rate,
                         values[1], values[0], values[2]);
    log_words_free(&words);
    return whole;
}

/* What follows the label, if that is an estimate and not a change in percent. */
static const char *estimate_after(const char *label)
{
    const char *at = label ? strchr(label, ':') + 1 : "";
    at += strspn(at, " ");
    return at[0] == '[' && is_digit(at[1]) && !strchr(at, '%') ? at : NULL;
}

/* A long name has the line before the time to itself. */
static int read_time(struct cargo_reader *reader, const char *line, const char *label,
                     const char *before, unsigned number, struct error *err)
{
    const char *estimate = estimate_after(label);
    /* Other programs print "time: [3]" too. */
    if (!estimate || (!text_starts_with(label, "time:   [") && !strstr(estimate, "s ")))
        return 0;
    if (!(label > line ? result_named(reader, line, label, number, err)
                       : result_named(reader, before, before + strlen(before), number, err)))
        return -1;
    return read_estimate(reader, estimate, true) ? 0 : refuse_line(reader, err);
}

/* "Running benches/a.rs (target/release/deps/a-f36c88332bd25d23)" */
static void note_program(struct cargo_reader *reader, const char *line)
{
    const char *name = strstr(line, "deps/"), *hash = strrchr(line, '-');
    if (!name || !hash || hash < name)
        return;
    free(reader->program);
    reader->program = trimmed_copy(name + strlen("deps/"), hash);
}

static int read_failure(struct cargo_reader *reader, const char *name, const char *end,
                        const char *why, unsigned number, struct error *err)
{
    if (!result_named(reader, name, end, number, err))
        return -1;
    result_fail(reader->last, "%s", why);
    return 0;
}

static int read_line(struct cargo_reader *reader, const char *line, const char *before,
                     unsigned number, bool has_benches, struct error *err)
{
    const char *at, *test = text_starts_with(line, "test ") ? line + strlen("test ") : NULL;
    if (test && (at = strstr(test, BENCH_MARK)))
        return result_named(reader, test, at, number, err)
                   ? read_bench(reader, at + strlen(BENCH_MARK), err)
                   : -1;
    if (test && has_benches && (at = strstr(test, " ... FAILED")))
        return read_failure(reader, test, at, "cargo bench reported FAILED", number, err);
    if (reader->running && strstr(line, " panicked at "))
        return read_failure(reader, reader->running, strchr(reader->running, '\0'), line, number,
                            err);
    if (text_starts_with(line, "Benchmarking ") && (at = strstr(line, ": Warming up for ")) &&
        at > line + strlen("Benchmarking ")) {
        free(reader->running);
        reader->running = trimmed_copy(line + strlen("Benchmarking "), at);
    } else if (text_starts_with(line, "Running ")) {
        note_program(reader, line);
    } else if (text_starts_with(line, "thrpt:")) {
        if (reader->last && (at = estimate_after(line)))
            read_estimate(reader, at, false);
    } else {
        const char *label = NULL;
        for (at = line; (at = strstr(at, "time: ")); at++)
            label = at == line || at[-1] == ' ' ? at : label;
        return read_time(reader, line, label, before, number, err);
    }
    return 0;
}

/* cargo test prints "test NAME ... FAILED" too, and has no benchmarks. */
static bool has_bench_lines(struct log_cursor log)
{
    for (const char *line; (line = log_next(&log));)
        if (text_starts_with(line, "test ") && strstr(line, BENCH_MARK))
            return true;
    return false;
}

static int read_cargo(struct importer *importer, struct log_cursor log, struct error *err)
{
    struct cargo_reader reader = {importer};
    bool has_benches = has_bench_lines(log);
    int status = 0;
    for (const char *line, *before = ""; status == 0 && (line = log_next(&log));) {
        status = read_line(&reader, line, before, log.number, has_benches, err);
        before = *line ? line : before;
    }
    if (status == 0 && reader.running &&
        importer_claim(importer, &cargo_format, log.number, err) == 0)
        error_record(err, ERR_INPUT, "the log is truncated: it ends before the time of %.200s",
                     reader.running);
    status = reader.running ? -1 : status;
    free(reader.program);
    free(reader.running);
    return status;
}

const struct import_format cargo_format = {"cargo-bench", "cargo bench", .read_log = read_cargo};
