/* Where a document goes: --json, --format, -o, --tag, -q and -v. */
#ifndef MB_CMD_CLI_OUTPUT_H
#define MB_CMD_CLI_OUTPUT_H

#include <argp.h>
#include <stdbool.h>
#include <stdio.h>

#include "cmd/cli/cli.h"
#include "report/report.h"
#include "result/result.h"

/* All zeros is the default. */
struct output_options {
    enum format format;
    const char *format_option; /* "--json" or "--format" when the user chose it */
    bool takes_stacks;         /* set by a command that can print pprof and collapsed stacks */
    bool takes_perfmonger;     /* set by a command that can print as PerfMonger does */
    bool perfmonger;           /* --format perfmonger, which has a text and a JSON form */
    char *path;                /* with %h and %t filled in */
    json_t *tags;
    char **expectations; /* the values of --expect, for a command that has expect_argp */
    size_t expectation_count;
    bool quiet, verbose;
};

/* A child parser, whose input is a struct output_options. */
extern const struct argp output_argp;

/* Refuses an -o that cannot be written, creating its folder if need be. Call it before the run. */
int output_prepare(const struct output_options *options, struct error *err);
/* A document of this command line and these tags, with the machine left empty. */
struct document *output_new_document(const struct output_options *options);
/* Prints the document on `out` and its warnings and failed checks on stderr, and saves it. Returns
 * the exit code: 1 for a failed check, 3 if it could not be saved. */
int output_emit(const struct output_options *options, const struct document *document, FILE *out);
/* Does this file hold a result, or a comparison, of a run that was cut short? */
bool output_is_partial(const char *path);
void output_options_free(struct output_options *options);

#endif
