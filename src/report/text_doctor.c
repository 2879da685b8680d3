/* The text of mb doctor: a line for each check, and under it the command that fixes it. */
#include <string.h>

#include "report/views.h"

#define NAME_COLUMNS 20
#define INDENT 30

static void print_check(const struct terminal *terminal, const json_t *check)
{
    const char *status = fields_text(check, "status", "");
    const char *fix = fields_text(check, "fix", NULL);
    bool loud = terminal->colour && strcmp(status, "warning") == 0;
    fprintf(terminal->out, "  %s%-7s%s %-*s", loud ? "\033[1;33m" : "", status,
            loud ? "\033[0m" : "", NAME_COLUMNS, fields_text(check, "name", ""));
    terminal_wrap(terminal, INDENT, INDENT, fields_text(check, "message", ""));
    /* Never wrapped, so that it can be pasted. */
    if (fix)
        fprintf(terminal->out, "          $ %s\n", fix);
}

void text_doctor(const struct terminal *terminal, const json_t *diagnosis)
{
    const json_t *checks = json_object_get(diagnosis, "checks"), *check;
    unsigned long long warnings = fields_count(diagnosis, "warnings", 0);
    size_t i;
    if (warnings)
        terminal_heading(terminal, "%llu thing%s between this machine and a good measurement",
                         warnings, warnings == 1 ? " stands" : "s stand");
    else
        terminal_heading(terminal, "Nothing stands between this machine and a good measurement");
    json_array_foreach (checks, i, check) {
        print_check(terminal, check);
    }
    fputs("\nNothing was changed. A fix shown after $ lasts until the next boot.\n", terminal->out);
}
