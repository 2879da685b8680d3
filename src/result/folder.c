/* Lists the result files that a path stands for. */
#include "result/folder.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/input.h"
#include "base/text.h"

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *path_other_kind(const char *path)
{
    /* A file with the first mark is a result, whatever its texts hold. */
    static const char *const kinds[][2] = {
        {"\"mb/1\"", NULL},
        {"\"mb-compare/", "a comparison that mb compare wrote, not a result"},
        {"\"mb-fleet/", "a comparison that mb compare --fleet wrote, not a result"},
        {"\"mb-machines/", "a comparison of machines that mb compare wrote, not a result"},
        {"\"mb-doctor/", "the output of mb doctor, not a result"},
        {"\"mb-events/", "the output of mb events, not a result"},
        {"\"mb-fingerprint/", "a description of a machine that mb fingerprint wrote, not a result"},
        {"\"mb-recording\"", "a recording, not a result; open it with mb summary, mb play, mb plot "
                             "or mb report --html"},
        {"\014CommonHeader", "a recording of PerfMonger, not a result; open it with mb summary, mb "
                             "play, mb plot or mb report --html"},
        {"\"elapsed_time\"", "the output of mb play or mb live, not a result"},
        {"\"exectime\"", "the output of mb summary, not a result"},
        {"Performance counter stats for",
         "the output of perf stat; read it with mb report --perf FILE --cpu FAMILY"},
    };
    struct stat status;
    struct input input;
    struct error ignored;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        input_open(&input, path, &ignored) < 0)
        return NULL;
    input.may_be_cut = true;
    size_t i = 0;
    if (input_need(&input, INPUT_SAMPLE_BYTES, &ignored) == 0 &&
        input_start_text(&input, &ignored) == 0)
        while (i < COUNT_OF(kinds) &&
               !memmem(input.window.data, input.window.size, kinds[i][0], strlen(kinds[i][0])))
            i++;
    input_close(&input);
    return i < COUNT_OF(kinds) ? kinds[i][1] : NULL;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool is_named_json(const char *name)
{
    const char *extension = strrchr(name, '.');
    return extension && strcasecmp(extension, ".json") == 0;
}

int result_paths_add(struct result_paths *paths, const char *path,
                     const struct result_reader *reader, struct error *err)
{
    if (!path_is_folder(path)) {
        APPEND(paths->items, paths->count, alloc_string(path));
        return 0;
    }
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, versionsort);
    if (count < 0)
        return error_errno(err, ERR_INPUT, "cannot list %s", path);
    size_t before = paths->count;
    for (int i = 0; i < count; i++) {
        char *file =
            alloc_printf("%s%s%s", path, text_ends_with(path, "/") ? "" : "/", entries[i]->d_name);
        bool is_json = is_named_json(entries[i]->d_name);
        const char *kind = is_json ? path_other_kind(file) : NULL;
        if (kind)
            APPEND(paths->notes, paths->note_count,
                   alloc_printf("left out %s: it is %s", file, kind));
        if (kind || path_is_folder(file) || (!is_json && !reader->holds_results(file)))
            free(file);
        else
            APPEND(paths->items, paths->count, file);
        free(entries[i]);
    }
    free(entries);
    if (paths->count == before)
        return error_set(err, ERR_INPUT,
                         "the folder %s holds no .json results, nor any of another tool", path);
    return 0;
}

void result_paths_free(struct result_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
    for (size_t i = 0; i < paths->note_count; i++)
        free(paths->notes[i]);
    free(paths->notes);
    *paths = (struct result_paths){0};
}
