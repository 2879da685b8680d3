/* Collapsed stacks, which flamegraph.pl, inferno and speedscope read. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/report.h"
#include "result/stacks.h"

/* The format has no escapes. A semicolon would start another frame, and readers take a number after
 * a name's last space for the first count of a differential profile. */
static char *as_frame(const char *name)
{
    char *text = text_printable(name), *space = strrchr(text, ' ');
    for (char *semicolon = text; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ':';
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    return text;
}

static char *path_of(const struct stacks *stacks, const struct timed_stack *stack,
                     char *const names[])
{
    char *path = as_frame(stack->thread);
    size_t size = strlen(path) + 1;
    for (size_t i = 0; i < stack->depth; i++)
        size += 1 + strlen(names[stack->frames[i] - stacks->frames]);
    path = alloc_resize(path, size, 1);
    char *end = path + strlen(path);
    for (size_t i = 0; i < stack->depth; i++)
        end = stpcpy(stpcpy(end, ";"), names[stack->frames[i] - stacks->frames]);
    return path;
}

void export_collapsed(FILE *out, const struct result *result)
{
    struct stacks stacks = stacks_read(result);
    struct string_table paths = {0};
    char **names = alloc_zeroed(stacks.frame_count, sizeof *names);
    uint64_t *times = alloc_zeroed(stacks.count + 1, sizeof *times);
    for (size_t i = 0; i < stacks.frame_count; i++)
        names[i] = as_frame(stacks.frames[i].function);
    /* Stacks that differ only in their lines or their cause are one path here. */
    for (size_t i = 0; i < stacks.count; i++) {
        char *path = path_of(&stacks, &stacks.items[i], names);
        times[string_table_add(&paths, path)] += stacks.items[i].ns;
        free(path);
    }
    for (size_t i = 0; i < paths.count; i++)
        fprintf(out, "%s %" PRIu64 "\n", paths.items[i], times[i]);
    for (size_t i = 0; i < stacks.frame_count; i++)
        free(names[i]);
    free(names);
    free(times);
    string_table_free(&paths);
    stacks_free(&stacks);
}
