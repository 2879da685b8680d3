/* Views of a document. A saved result looks exactly as its run did, since both come through here.
 */
#ifndef MB_REPORT_REPORT_H
#define MB_REPORT_REPORT_H

#include <stdio.h>

#include "report/terminal.h"
#include "result/result.h"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_MARKDOWN,
    FORMAT_MICBENCH,
    FORMAT_JUNIT,
    FORMAT_GITHUB_BENCHMARK,
    FORMAT_BENCHER,
    FORMAT_PPROF,
    FORMAT_COLLAPSED,
};
extern const char *const format_names[]; /* ends with NULL */

static inline bool format_is_for_stacks(enum format format)
{
    return format == FORMAT_PPROF || format == FORMAT_COLLAPSED;
}

/* Fails only for a format that cannot hold these results. */
int report_print(const struct terminal *terminal, const struct document *document,
                 enum format format, struct error *err);

void report_text(const struct terminal *terminal, const struct document *document);
void report_csv(FILE *out, const struct document *document);
/* A document's rows in a table of several, whose first column names each one's file. */
void report_csv_part(FILE *out, const struct document *document, const char *file, bool first);
void report_markdown(FILE *out, const struct document *document);
void report_junit(FILE *out, const struct document *document);
void report_github_benchmark(FILE *out, const struct document *document);
void report_bencher(FILE *out, const struct document *document);

/* What goes to stderr beside any format: warnings, each kind once; and failed checks. */
void report_remarks(const struct terminal *terminal, const struct document *document);
void report_failures(const struct terminal *terminal, const struct document *document);

/* A line for each call path: "thread;outer;inner NANOSECONDS". */
void export_collapsed(FILE *out, const struct result *result);
/* A gzipped profile.proto, with the cause and the thread as each sample's labels. */
int export_pprof(FILE *out, const struct result *result, struct error *err);

#endif
