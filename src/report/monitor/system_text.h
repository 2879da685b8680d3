/* What the commands that watch the system print for people. */
#ifndef MB_REPORT_MONITOR_SYSTEM_TEXT_H
#define MB_REPORT_MONITOR_SYSTEM_TEXT_H

#include <stdio.h>

#include "monitor/session.h"
#include "report/terminal.h"

/* A heading and a few lines, from the JSON of figures_summary. NULL prints nothing. */
void text_system_summary(const struct terminal *terminal, const json_t *summary);

/* What mb fingerprint says about the archive that it saved. */
void text_fingerprint(const struct terminal *terminal, const json_t *fingerprint, const char *path);

/* What mb record --status and --kill print. */
void session_print_status(FILE *out, const struct session *session, const char *program);
void session_print_stopped(FILE *out, const struct session *session);

#endif
