/* Finds a mistyped name in --expect before anything has run. */
#ifndef MB_CMD_CLI_EXPECT_H
#define MB_CMD_CLI_EXPECT_H

#include "process/suite.h"

/* Refuses a name that is neither a metric of the line's command nor a counter. */
int expect_check_suite(const struct suite *suite, struct error *err);

/* A command of mb compare --exec may print a result with metrics of its own, so this refuses only a
 * name that is one slip away from one of ours. `events` is the text of --events, or NULL. */
int expect_check_spelling(const char *text, const char *events, struct error *err);

#endif
