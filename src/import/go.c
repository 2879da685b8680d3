/* The text of go test -bench: a name, the iterations, and then pairs of a value and its unit. Each
 * process starts with lines such as "goos: linux", and all runs of -count are in that process. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "import/importer.h"

#define NOT_FOUND ((size_t)-1)

static const struct {
    const char *unit;
    const struct metric *metric;
    double scale;
} standard[] = {
    {"ns/op", &imported_latency, 1},         {"sec/op", &imported_latency, 1e9},
    {"MB/s", &imported_bytes_rate, 1e6},     {"B/op", &imported_allocated, 1},
    {"allocs/op", &imported_allocations, 1},
};

struct go_reader {
    struct importer *importer;
    const char *package, *cpu;
    char *running;     /* a benchmark whose name has come, but not yet its figures */
    char *last_failed; /* its parents fail with it, and are no benchmarks themselves */
    char *suffix; /* such as "-8" for GOMAXPROCS, which Go leaves off a name that failed early */
    json_t *directions; /* by unit, from lines such as "Unit hits/op better=higher" */
};

static void replace(char **text, const char *with)
{
    free(*text);
    *text = alloc_string(with);
}

static bool is_name(const char *text)
{
    if (!text_starts_with(text, "Benchmark"))
        return false;
    char next = text[strlen("Benchmark")];
    return next && !strchr(" \t:", next) && (next < 'a' || next > 'z');
}

static const char *suffix_of(const char *name)
{
    const char *dash = strrchr(name, '-');
    return dash && log_is_count(dash + 1) ? dash : name + strlen(name);
}

/* The place of the iterations. What the benchmark itself prints may come before them. */
static size_t find_figures(const struct log_words *words, size_t from)
{
    for (size_t i = from; i + 2 < words->count; i++)
        if (log_is_count(words->items[i]) && !isnan(log_number(words->items[i + 1])) &&
            (i == 1 && from == 1 ? strchr(words->items[i + 2], '/') != NULL
                                 : strcmp(words->items[i + 2], "ns/op") == 0))
            return i;
    return NOT_FOUND;
}

static struct result *result_named(struct go_reader *reader, const char *name, struct error *err)
{
    struct result *result = importer_result(reader->importer, reader->package, name, err);
    if (!result)
        return NULL;
    const char *suffix = suffix_of(name);
    char *stem = alloc_printf("%.*s", (int)(suffix - name), name);
    importer_name_params(result, stem, '=');
    if (*suffix)
        fields_set_real(result->params, "gomaxprocs", log_number(suffix + 1));
    importer_machine(reader->importer, NULL, reader->cpu);
    free(stem);
    return result;
}

static void add_figure(struct go_reader *reader, struct result *result, double value,
                       const char *unit)
{
    for (size_t i = 0; i < COUNT_OF(standard); i++) {
        if (strcmp(unit, standard[i].unit) == 0) {
            importer_sample(reader->importer, result, standard[i].metric,
                            value * standard[i].scale);
            return;
        }
    }
    enum better usual = text_ends_with(unit, "/s") || text_ends_with(unit, "/sec") ? BETTER_HIGHER
                        : text_starts_with(unit, "ns/")                            ? BETTER_LOWER
                                                                                   : BETTER_NEITHER;
    char *valid = text_valid_utf8(unit);
    importer_custom(reader->importer, result, valid, valid,
                    (enum better)fields_count(reader->directions, valid, usual), value);
    free(valid);
}

static bool is_cut_unit(const char *unit)
{
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (text_starts_with(standard[i].unit, unit) && strcmp(standard[i].unit, unit) != 0)
            return true;
    return false;
}

static int refuse_line(const struct go_reader *reader, struct error *err)
{
    return error_set(err, ERR_INPUT,
                     "the figures of %.200s are truncated or damaged; Go prints the iterations, "
                     "and then a unit after each value",
                     reader->running);
}

static int read_figures(struct go_reader *reader, const struct log_words *words, size_t first,
                        struct log_cursor log, struct error *err)
{
    if (importer_claim(reader->importer, &go_format, log.number, err) < 0)
        return -1;
    if ((words->count - first) % 2 == 0 ||
        (log.next > log.end && is_cut_unit(words->items[words->count - 1])))
        return refuse_line(reader, err);
    struct result *result = result_named(reader, reader->running, err);
    if (!result)
        return -1;
    for (size_t i = first + 1; i < words->count; i += 2) {
        const char *value = words->items[i];
        if (isnan(log_number(value)) && !strstr(value, "NaN") && !strstr(value, "Inf"))
            return refuse_line(reader, err);
        add_figure(reader, result, log_number(value), words->items[i + 1]);
    }
    replace(&reader->suffix, suffix_of(reader->running));
    replace(&reader->running, NULL);
    return 0;
}

static int read_gap(struct go_reader *reader, const char *name, const char *why, bool skipped,
                    unsigned line, struct error *err)
{
    bool is_parent = reader->last_failed && text_starts_with(reader->last_failed, name) &&
                     reader->last_failed[strlen(name)] == '/';
    if (importer_claim(reader->importer, &go_format, line, err) < 0)
        return -1;
    if (is_parent)
        return 0;
    bool lacks_suffix = reader->suffix && !text_ends_with(name, reader->suffix);
    char *full = alloc_printf("%s%s", name, lacks_suffix ? reader->suffix : "");
    struct result *result = result_named(reader, full, err);
    if (result && skipped)
        importer_skip(result, why);
    else if (result)
        result_fail(result, "%s", *why ? why : "Go reported FAIL");
    replace(&reader->last_failed, name);
    replace(&reader->running, NULL);
    free(full);
    return result ? 0 : -1;
}

/* The message of b.Fatal or b.Skip follows its "--- FAIL: NAME", but under -v it comes before. */
static int read_verdict(struct go_reader *reader, const char *mark, const char *before,
                        struct log_cursor log, struct error *err)
{
    unsigned number = log.number;
    const char *after = log_next(&log), *name = mark + strlen("--- FAIL: ");
    const char *why = after && strstr(after, ".go:") ? after : strstr(before, ".go:") ? before : "";
    char *word = alloc_printf("%.*s", (int)strcspn(name, " \t"), name);
    int status = read_gap(reader, word, why, text_starts_with(mark, "--- SKIP"), number, err);
    free(word);
    return status;
}

static int read_benchmark(struct go_reader *reader, const char *line, struct log_cursor log,
                          struct error *err)
{
    bool named = is_name(line), is_go = reader->importer->format == &go_format;
    if (named) {
        free(reader->running);
        reader->running = alloc_printf("%.*s", (int)strcspn(line, " \t"), line);
    }
    if (!reader->running)
        return 0;
    struct log_words words = log_split(line);
    size_t first = find_figures(&words, named);
    const char *panic = strstr(line, "panic: ");
    int status = 0;
    if (first != NOT_FOUND) {
        status = read_figures(reader, &words, first, log, err);
    } else if (panic && (is_go || reader->package)) {
        status = read_gap(reader, reader->running, panic, false, log.number, err);
    } else if (named && (text_ends_with(line, " ns/op") || (is_go && log_is_at_end(log)))) {
        reader->importer->line = log.number;
        status = refuse_line(reader, err);
    }
    log_words_free(&words);
    return status;
}

static void read_direction(struct go_reader *reader, const char *line)
{
    struct log_words words = log_split(line);
    for (size_t i = 2; i < words.count; i++)
        if (text_starts_with(words.items[i], "better="))
            json_object_set_new(
                reader->directions, words.items[1],
                json_integer(strstr(words.items[i], "higher") ? BETTER_HIGHER : BETTER_LOWER));
    log_words_free(&words);
}

/* The first benchmark to fail may come before any that shows the suffix. */
static char *first_suffix(struct log_cursor log)
{
    for (const char *line; (line = log_next(&log));) {
        if (is_name(line) && strstr(line, "/op")) {
            char *name = alloc_printf("%.*s", (int)strcspn(line, " \t"), line);
            const char *suffix = suffix_of(name);
            return memmove(name, suffix, strlen(suffix) + 1);
        }
    }
    return NULL;
}

static int read_go(struct importer *importer, struct log_cursor log, struct error *err)
{
    struct go_reader reader = {importer, .suffix = first_suffix(log), .directions = json_object()};
    int status = 0;
    for (const char *line, *before = ""; status == 0 && (line = log_next(&log)); before = line) {
        const char *mark = strstr(line, "--- FAIL: Benchmark");
        if (mark || (mark = strstr(line, "--- SKIP: Benchmark")))
            status = read_verdict(&reader, mark, before, log, err);
        else if (text_starts_with(line, "goos: "))
            importer->process++;
        else if (text_starts_with(line, "pkg: "))
            reader.package = line + strlen("pkg: ");
        else if (text_starts_with(line, "cpu: "))
            reader.cpu = line + strlen("cpu: ");
        else if (text_starts_with(line, "Unit "))
            read_direction(&reader, line);
        else
            status = read_benchmark(&reader, line, log, err);
    }
    free(reader.running);
    free(reader.last_failed);
    free(reader.suffix);
    json_decref(reader.directions);
    return status;
}

const struct import_format go_format = {"go", "Go", .read_log = read_go};
