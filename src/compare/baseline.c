/* Chooses the earlier runs that a new one is judged against. */
#include "compare/baseline.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"
#include "compare/facts.h"

/* Times in ISO 8601 and UTC sort as text. */
static bool is_later(const struct document *a, const struct document *b)
{
    return strcmp(a->started ? a->started : "", b->started ? b->started : "") >= 0;
}

static void keep_latest(struct baseline *baseline, struct document *run, size_t limit)
{
    APPEND(baseline->runs, baseline->count, run);
    for (size_t i = baseline->count - 1; i > 0 && is_later(run, baseline->runs[i - 1]); i--) {
        baseline->runs[i] = baseline->runs[i - 1];
        baseline->runs[i - 1] = run;
    }
    if (baseline->count > limit)
        document_free(baseline->runs[--baseline->count]);
}

static int load_all(const struct result_paths *paths, const struct result_reader *reader,
                    const char *left_out, const struct document *new, struct baseline *like,
                    struct baseline *unlike, struct error *err)
{
    char *wanted = facts_machine_kind(new);
    int status = 0;
    for (size_t i = 0; i < paths->count && status == 0; i++) {
        struct document *run;
        if (left_out && file_is_same(paths->items[i], left_out))
            continue;
        status = reader->load(paths->items[i], &run, err);
        if (status < 0)
            break;
        char *kind = facts_machine_kind(run);
        bool is_like = strcmp(kind, wanted) == 0;
        like->other_machines += !is_like;
        keep_latest(is_like ? like : unlike, run, is_like ? HISTORY_LIMIT : 1);
        free(kind);
    }
    free(wanted);
    return status;
}

int baseline_load(const char *path, const char *new_path, const struct document *new,
                  const struct result_reader *reader, struct baseline *baseline, struct error *err)
{
    struct result_paths paths = {0};
    struct baseline unlike = {0};
    *baseline = (struct baseline){0};
    /* A job often saves its result into the folder first; it is no part of its own base. */
    const char *left_out = path_is_folder(path) ? new_path : NULL;
    int status = result_paths_add(&paths, path, reader, err);
    if (status == 0)
        status = load_all(&paths, reader, left_out, new, baseline, &unlike, err);
    result_paths_free(&paths);

    if (baseline->count == 0)
        *baseline = unlike;
    else
        baseline_free(&unlike);
    if (status == 0 && baseline->count == 0)
        return error_set(err, ERR_INPUT,
                         "%s holds no result besides %s itself; " BASELINE_FIRST_RUN, path,
                         new_path);
    return status;
}

void baseline_free(struct baseline *baseline)
{
    for (size_t i = 0; i < baseline->count; i++)
        document_free(baseline->runs[i]);
    free(baseline->runs);
    *baseline = (struct baseline){0};
}
