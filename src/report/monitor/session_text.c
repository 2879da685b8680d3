/* A background recording, described as PerfMonger describes its own. */
#include "report/monitor/system_text.h"

#include <stdlib.h>
#include <time.h>

#include "base/text.h"

static void print_item(FILE *out, const char *label, const char *text)
{
    if (!text)
        return;
    char *printable = text_printable(text);
    fprintf(out, "%s%s\n", label, printable);
    free(printable);
}

void session_print_status(FILE *out, const struct session *session, const char *program)
{
    time_t started = (time_t)session->started_unix, now = time(NULL);
    struct tm utc;
    char when[32];
    fprintf(out, "==== %s is running (PID: %d) ====\n\n", program, session->pid);
    print_item(out, "* Recording to: ", session->log);
    print_item(out, "* Arguments: ", session->command);
    if (started > 0 && gmtime_r(&started, &utc) && strftime(when, sizeof when, "%FT%TZ", &utc))
        fprintf(out, "* Started at %s (running %ld sec)\n", when,
                now > started ? (long)(now - started) : 0);
}

void session_print_stopped(FILE *out, const struct session *session)
{
    print_item(out, "stopped recording to ", session->log ? session->log : "its file");
}
