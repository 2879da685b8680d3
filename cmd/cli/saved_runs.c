#include "cmd/cli/saved_runs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "cmd/cli/cli.h"
#include "import/benchmarks.h"
#include "result/string_table.h"

int saved_runs_add(struct saved_runs *runs, const char *path, struct error *err)
{
    size_t first = runs->paths.count;
    if (result_paths_add(&runs->paths, path, &import_reader, err) < 0)
        return -1;
    for (size_t i = first; i < runs->paths.count; i++) {
        struct saved_run run = {runs->paths.items[i]};
        run.from_folder = strcmp(run.path, path) != 0;
        if (import_load(run.path, &run.document, err) < 0)
            return -1;
        APPEND(runs->items, runs->count, run);
    }
    return 0;
}

void saved_runs_drop_repeats(struct saved_runs *runs)
{
    struct string_table files = {0};
    size_t kept = 0;
    for (size_t i = 0; i < runs->count; i++) {
        struct stat file;
        size_t known = files.count;
        if (stat(runs->items[i].path, &file) == 0 &&
            string_table_take(&files, alloc_printf("%ju %ju", (uintmax_t)file.st_dev,
                                                   (uintmax_t)file.st_ino)) < known)
            document_free(runs->items[i].document);
        else
            runs->items[kept++] = runs->items[i];
    }
    runs->count = kept;
    string_table_free(&files);
}

int saved_runs_note_failed_checks(const struct saved_runs *runs)
{
    int code = 0;
    for (size_t i = 0; i < runs->count; i++)
        if (!document_ok(runs->items[i].document)) {
            cli_note("%s holds a result that failed its check", runs->items[i].path);
            code = ERR_CHECK;
        }
    return code;
}

void saved_runs_free(struct saved_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        document_free(runs->items[i].document);
    free(runs->items);
    result_paths_free(&runs->paths);
    *runs = (struct saved_runs){0};
}
