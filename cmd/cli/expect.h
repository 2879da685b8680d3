/* --expect: the option, finding a mistyped name before anything has run, and the verdict after. */
#ifndef MB_CMD_CLI_EXPECT_H
#define MB_CMD_CLI_EXPECT_H

#include "cmd/cli/output.h"
#include "process/suite.h"

/* A child parser, whose input is a struct output_options. */
extern const struct argp expect_argp;

/* Exits 2 for a name that the running command cannot report. `events` is the text of --events, or
 * NULL. */
void expect_refuse_unknown(const struct output_options *options, const char *events);

/* Records each --expect with its outcome in the results that it is about. If it is about none, that
 * is printed, and the exit code is returned. */
int expect_store(const struct output_options *options, struct document *document);
/* Prints the recorded expectations that were not met, and returns the exit code. */
int expect_report(const struct document *document);

/* Refuses a name that is neither a metric of the line's command nor a counter. */
int expect_check_suite(const struct suite *suite, struct error *err);

/* A command of mb compare --exec may print a result with metrics of its own, so this refuses only a
 * name that is one slip away from one of ours. `events` is the text of --events, or NULL. */
int expect_check_spelling(const char *text, const char *events, struct error *err);

#endif
