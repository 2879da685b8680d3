/* Finds out which tool's output a text holds, and hands it to that tool's reader. */
#include "import/benchmarks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/input.h"
#include "base/text.h"
#include "import/importer.h"
#include "result/json.h"

#define FORMATS_READ                                                                               \
    "mb reads its own results, Google Benchmark's JSON and table, the text of go test -bench, "    \
    "cargo bench and Criterion, and the JSON of hyperfine, JMH, pytest-benchmark and fio"
/* How far into a JSON value its marks are looked for. pytest-benchmark's come after the flags of
 * the CPU, and Google Benchmark's after the user's own context. */
#define MARK_BYTES (64 * KIB)

/* It has no reader here: it is listed so that a result of mb among another tool's is refused. */
static const struct import_format own_format = {"", "mb", {"\"schema\"", "\"mb/"}};

static const struct import_format *const formats[] = {
    &own_format,   &fio_format,       &pytest_format,         &google_json_format,
    &jmh_format,   &hyperfine_format, &google_console_format, &go_format,
    &cargo_format,
};

/* Output of these tools that has no samples or too few digits. Under --exec it must not pass for
 * chatter, or the process would be timed, and it chooses its own number of iterations. */
static const struct {
    const char *mark, *advice;
} unread_forms[] = {
    {"Time (mean ± σ):", "hyperfine's summary; add --export-json"},
    {"# JMH version:", "JMH's log; add -rf json -rff"},
    {"OPS: Operations Per Second", "pytest-benchmark's table; add --benchmark-json"},
    {"name,iterations,real_time,cpu_time", "Google Benchmark's CSV; use --benchmark_out"},
    {" ns/op\\n\"}", "the output of go test -json; leave out -json, and write to"},
};

static unsigned count_lines(const char *from, const char *to)
{
    unsigned count = 0;
    for (; from < to; from++)
        count += *from == '\n';
    return count;
}

/* Google Benchmark and Python write NaN and Infinity as bare words, which JSON does not have. */
static void blank_bare_words(char *text)
{
    static const char *const words[] = {"NaN", "-NaN", "Infinity", "-Infinity"};
    for (char *at = text; (at = strstr(at, "\": "));) {
        at += strlen("\": ");
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            if (text_starts_with(at, words[i]) && (at - text < 4 || at[-4] != '\\')) {
                memset(at, ' ', strlen(words[i]));
                at[0] = at[1] = '"';
            }
        }
    }
}

static const struct import_format *format_of_json(const char *start, size_t length)
{
    length = length < MARK_BYTES ? length : MARK_BYTES;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *const *marks = formats[i]->marks;
        bool has_all = marks[0] != NULL;
        for (size_t m = 0; has_all && m < COUNT_OF(formats[i]->marks) && marks[m]; m++)
            has_all = memmem(start, length, marks[m], strlen(marks[m])) != NULL;
        if (has_all)
            return formats[i];
    }
    return NULL;
}

/* JSON may also start at the end of another line, as it does after pytest's "[100%]". */
static char *skip_line(char *at)
{
    char *end = strchrnul(at, '\n');
    return end - 1 > at && end[-1] == '{' ? end - 1 : end;
}

/* Reads the JSON that may start at *at, on line `line`, and moves *at past it. If it is not valid,
 * *at moves to the line of the fault, where a valid value may start. */
static int read_value(struct importer *importer, char **at, const char *end, unsigned line,
                      struct error *err)
{
    char *start = *at;
    json_error_t syntax;
    json_t *root = json_loadb(start, (size_t)(end - start),
                              JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &syntax);
    size_t length = (size_t)syntax.position;
    const struct import_format *format = format_of_json(start, length);
    int status = format ? importer_claim(importer, format, line, err) : 0;
    if (status == 0 && format && format->read_json && root) {
        status = format->read_json(importer, root, err);
        importer->process++;
    } else if (status == 0 && format && format->read_json) {
        importer->line = line + (unsigned)syntax.line - 1;
        status = start + length >= end
                     ? error_set(err, ERR_INPUT, "the JSON of %s is truncated", format->tool)
                     : error_set(err, ERR_INPUT, "the JSON of %s is not valid: %s", format->tool,
                                 syntax.text);
    }
    char *fault_line = root ? NULL : memrchr(start, '\n', length);
    *at = root ? start + length : fault_line ? fault_line + 1 : skip_line(start);
    json_decref(root);
    return status;
}

static bool has_marks(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->marks[0] && strstr(text, formats[i]->marks[0]))
            return true;
    return false;
}

static int read_json_values(struct importer *importer, char *text, struct error *err)
{
    if (!has_marks(text))
        return 0;
    blank_bare_words(text);
    const char *end = text + strlen(text);
    unsigned line = 1;
    bool is_measured = false;
    for (char *at = text; *at;) {
        char *from = at;
        at += strspn(at, " \t\n");
        line += count_lines(from, at);
        from = at;
        if (*at != '{' && *at != '[') {
            at = skip_line(at);
            continue;
        }
        if (!is_measured && json_check_size(at, err) < 0)
            return importer->format || format_of_json(at, (size_t)(end - at)) ? -1 : 0;
        is_measured = true;
        if (read_value(importer, &at, end, line, err) < 0)
            return -1;
        line += count_lines(from, at);
    }
    return 0;
}

static int read_logs(struct importer *importer, char *text, struct error *err)
{
    struct log_cursor log = {text, text + strlen(text)};
    for (char *at = text; (at = strchr(at, '\n'));)
        *at++ = '\0';
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->read_log && formats[i]->read_log(importer, log, err) < 0)
            return -1;
    for (const char *line; !importer->format && (line = log_next(&log));) {
        importer->line = log.number;
        for (size_t i = 0; i < COUNT_OF(unread_forms); i++)
            if (strstr(line, unread_forms[i].mark))
                return error_set(err, ERR_INPUT, "this is %s FILE, or /dev/stdout for a command",
                                 unread_forms[i].advice);
    }
    return 0;
}

/* The date is that of results which give none; NULL for now. */
static int read_text(struct importer *importer, char *text, const char *date, struct error *err)
{
    *importer = (struct importer){document_new(NULL, 0), .line = 1, .positions = json_object()};
    importer_date(importer->document, date);
    log_clean(text);
    int status = read_json_values(importer, text, err) < 0 ? -1 : read_logs(importer, text, err);
    json_decref(importer->positions);
    if (status == 0 && importer->format == &own_format)
        importer->format = NULL;
    if (status == 0 && importer->format && importer->document->result_count == 0)
        status = error_set(err, ERR_INPUT, "the output of %s holds no benchmark",
                           importer->format->tool);
    return status;
}

static int import_dated(char *text, const char *date, struct document **document, struct error *err)
{
    struct importer importer;
    *document = NULL;
    struct error cause;
    int status = read_text(&importer, text, date, &cause);
    if (status < 0 || !importer.format) {
        document_free(importer.document);
        return status < 0 ? error_set(err, ERR_INPUT, "line %u: %s\n" FORMATS_READ, importer.line,
                                      cause.message)
                          : 0;
    }
    importer_finish(&importer);
    *document = importer.document;
    return 1;
}

int import_benchmarks(char *text, struct document **document, struct error *err)
{
    return import_dated(text, NULL, document, err);
}

/* A history is ordered by date, and most tools print none. */
static struct label date_of_file(const char *path)
{
    struct label date = {""};
    struct stat status;
    struct tm utc;
    if (stat(path, &status) == 0 && gmtime_r(&status.st_mtime, &utc))
        strftime(date.s, sizeof date.s, "%Y-%m-%dT%H:%M:%SZ", &utc);
    return date;
}

int import_load(const char *path, struct document **document, struct error *err)
{
    char *text = NULL;
    struct error own;
    *document = NULL;
    int status = file_read_text(path, RESULT_FILE_LIMIT, &text, err);
    if (status == 0 && document_parse(text, document, &own) < 0) {
        char first = text[strspn(text, " \t\n")];
        status = import_dated(text, date_of_file(path).s, document, err);
        if (status == 0 && (!first || first == '{' || first == '['))
            status = error_set(err, ERR_INPUT, "%s\n" FORMATS_READ, own.message);
        else if (status == 0)
            status = error_set(err, ERR_INPUT,
                               "not a result: from line 1 to its end, no line is of a known "
                               "format\n" FORMATS_READ);
        if (status < 0)
            error_record_prefix(err, "%s", path);
    }
    free(text);
    const char *kind = status < 0 ? path_other_kind(path) : NULL;
    if (kind)
        return error_set(err, ERR_INPUT, "%s is %s", path, kind);
    return status < 0 ? -1 : 0;
}

/* Only the start is read, since a folder may hold large files of any kind. */
static bool holds_results(const char *path)
{
    struct stat status;
    struct input input;
    struct error ignored;
    struct importer importer = {0};
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        input_open(&input, path, &ignored) < 0)
        return false;
    input.may_be_cut = true;
    if (input_need(&input, INPUT_SAMPLE_BYTES, &ignored) == 0 &&
        input_start_text(&input, &ignored) == 0 && input.window.size > 0) {
        input.window.data[input.window.size] = '\0';
        read_text(&importer, input.window.data, NULL, &ignored);
        document_free(importer.document);
    }
    input_close(&input);
    return importer.format && importer.format != &own_format;
}

const struct result_reader import_reader = {import_load, holds_results};
