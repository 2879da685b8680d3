#include "cmd/cli/around_command.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "cmd/cli/expect.h"
#include "machine/describe.h"

bool name_one_file(const char *a, const char *b)
{
    char *folder_a = alloc_printf("%.*s.", (int)(basename(a) - a), a);
    char *folder_b = alloc_printf("%.*s.", (int)(basename(b) - b), b);
    bool same = strcmp(a, b) == 0 || file_is_same(a, b) ||
                (strcmp(basename(a), basename(b)) == 0 && file_is_same(folder_a, folder_b));
    free(folder_a);
    free(folder_b);
    return same;
}

void refuse_saving_over(const char *path, char *const command[])
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return;
    for (size_t i = strchr(command[0], '/') ? 0 : 1; command[i]; i++)
        if (name_one_file(path, command[i]))
            cli_refuse("-o %s would replace a file that the command names; save to another", path);
}

int emit_after_command(const struct output_options *output, struct document *document, bool printed)
{
    struct error err;
    int code = expect_store(output, document);
    /* Describing the machine takes longer than many commands, and the text does not show it. */
    if ((output->path || output->format != FORMAT_TEXT) &&
        machine_describe_into(document, &err) < 0)
        code = cli_fail(&err);
    bool silent = printed || (output->quiet && output->path && !output->format_option);
    FILE *nowhere = silent ? fopen("/dev/null", "we") : NULL;
    if (!silent && !output->format_option)
        fputc('\n', stderr);
    int emitted = output_emit(output, document,
                              nowhere                 ? nowhere
                              : output->format_option ? stdout
                                                      : stderr);
    if (nowhere)
        fclose(nowhere);
    int unmet = expect_report(document);
    return emitted > ERR_CHECK ? emitted : code ? code : unmet;
}
