/* Finds a program, and says why one cannot be run. */
#include "base/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *process_find(const char *program)
{
    if (strchr(program, '/'))
        return is_program(program) ? alloc_string(program) : NULL;
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : "/usr/local/bin:/usr/bin:/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        char *path = alloc_printf("%.*s/%s", length ? length : 1, length ? folder : ".", program);
        if (is_program(path))
            return path;
        free(path);
        folder += length;
        if (!*folder)
            return NULL;
    }
}

char *process_self(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    return path ? path : alloc_string("/proc/self/exe");
}

/* For a missing interpreter the kernel says "No such file", as if the script itself were missing.
 * It takes the carriage return of a Windows line end as part of the line's last word. */
static int check_interpreter(const char *program, const char *path, struct error *err)
{
    char line[256] = "", *rest;
    FILE *file = fopen(path, "re");
    bool is_script = file && fgets(line, sizeof line, file) && text_starts_with(line, "#!");
    if (file)
        fclose(file);
    char *interpreter = is_script ? strtok_r(line + 2, " \t\n", &rest) : NULL;
    if (!interpreter)
        return 0;
    char *argument = strtok_r(NULL, " \t\n", &rest);
    char *sought = argument && text_ends_with(interpreter, "/env") ? argument : interpreter;
    if (text_ends_with(sought, "\r"))
        return error_set(err, ERR_INPUT,
                         "cannot run %s: its #! line has a Windows line end (CRLF), so the "
                         "interpreter %.*s is not found; convert the file with dos2unix",
                         program, (int)strlen(sought) - 1, sought);
    if (access(interpreter, X_OK) < 0)
        return error_errno(err, ERR_INPUT, "cannot run %s: its #! line names the interpreter %s",
                           program, interpreter);
    return 0;
}

int process_check(const char *program, struct error *err)
{
    char *path = process_find(program);
    if (path) {
        int status = check_interpreter(program, path, err);
        free(path);
        return status;
    }
    if (!strchr(program, '/'))
        return error_set(err, ERR_INPUT, "cannot run %s: there is no such program on PATH%s",
                         program,
                         strchr(program, ' ') ? "; for a shell's line, use sh -c '...'" : "");
    if (access(program, X_OK) == 0)
        errno = EISDIR;
    return error_errno(err, ERR_INPUT, "cannot run %s", program);
}
