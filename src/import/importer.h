/* What the readers of benchmarking tools share: the results so far, and the lines of a log. */
#ifndef MB_IMPORT_IMPORTER_H
#define MB_IMPORT_IMPORTER_H

#include "result/result.h"

#define DIGITS "0123456789"

struct importer;

/* A position in a log whose lines each end with a NUL. Copy it to look ahead. */
struct log_cursor {
    const char *next, *end;
    unsigned number; /* of the line that log_next gave last */
};

/* A format has either `marks` and read_json, or read_log. */
struct import_format {
    const char *probe, *tool;
    const char *marks[3]; /* one to three quoted keys, all of which come early in its JSON */
    int (*read_json)(struct importer *importer, const json_t *root, struct error *err);
    /* Passes over the lines that are not its own, and calls importer_claim for those that are. */
    int (*read_log)(struct importer *importer, struct log_cursor log, struct error *err);
};

extern const struct import_format google_json_format, google_console_format, go_format,
    hyperfine_format, jmh_format, pytest_format, cargo_format, fio_format;

struct importer {
    struct document *document;
    const struct import_format *format; /* NULL until one claims a line */
    unsigned first_line, line;
    unsigned process;  /* that gave the samples being read; a reader raises it for each new one */
    json_t *positions; /* of the results, by scope and name */
};

#define IMPORT_MOST_RESULTS 100000
#define IMPORT_MOST_METRICS 100

extern const struct metric imported_latency, imported_bytes_rate, imported_items_rate,
    imported_cpu_time, imported_allocated, imported_allocations;

/* Says that this line is of this format. A second format in one text is refused. */
int importer_claim(struct importer *importer, const struct import_format *format, unsigned line,
                   struct error *err);
/* Finds or adds a result. The scope, such as a Go package, may be NULL; it becomes part of the name
 * only where two scopes use the same name. Gives NULL, with the error set, past the limits. */
struct result *importer_result(struct importer *importer, const char *scope, const char *name,
                               struct error *err);
/* A sample that is not finite is dropped, and so is a metric beyond IMPORT_MOST_METRICS. */
void importer_sample(struct importer *importer, struct result *result, const struct metric *metric,
                     double value);
/* For a tool that gives only a summary of the process. The range is kept as the interval as long as
 * this is the only sample. */
void importer_summary(struct importer *importer, struct result *result, const struct metric *metric,
                      double value, double low, double high);
/* A figure that the user defined: "hits/op" becomes the metric hits_per_op. */
void importer_custom(struct importer *importer, struct result *result, const char *name,
                     const char *unit, enum better better, double value);
/* Warns if a time was printed with so few digits that a change of the threshold could hide. */
void importer_check_digits(struct result *result, const char *printed);
void importer_skip(struct result *result, const char *reason);
/* The parts of "name/8/size=4" after the first become the parameters arg1 and size. */
void importer_name_params(struct result *result, const char *name, char separator);
/* Each keeps what was known if the text is NULL or makes no sense. A date is in ISO 8601. */
void importer_machine(struct importer *importer, const char *hostname, const char *cpu_model);
void importer_date(struct document *document, const char *date);
void importer_date_unix(struct document *document, double seconds);
/* Works out each value and interval, and settles the names. */
void importer_finish(struct importer *importer);

/* The nanoseconds in a unit such as "us"; NaN for any other word. */
double nanoseconds_in(const char *unit);

/* Drops colour codes, leading time stamps and trailing spaces, in place. */
void log_clean(char *text);
/* NULL at the end. */
const char *log_next(struct log_cursor *log);
bool log_is_at_end(struct log_cursor log); /* only empty lines follow */

struct log_words {
    char *copy, **items; /* items[i] - copy is the word's place in the line */
    size_t count;
};
struct log_words log_split(const char *line);
void log_words_free(struct log_words *words);
/* NaN unless the whole word is a finite number. */
double log_number(const char *word);
bool log_is_count(const char *word);

#endif
