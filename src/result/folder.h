/* Folders of saved results, and the other files that lie among them. */
#ifndef MB_RESULT_FOLDER_H
#define MB_RESULT_FOLDER_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* All zeros is empty. */
struct result_paths {
    char **items;
    size_t count;
    char **notes; /* one for each file of a folder that was left out, saying what it is */
    size_t note_count;
};

struct document;

/* Other tools' results are read in a layer above, which passes this down. */
struct result_reader {
    int (*load)(const char *path, struct document **document, struct error *err);
    bool (*holds_results)(const char *path); /* asked of the files that are not named *.json */
};

bool path_is_folder(const char *path);
/* What a file is and what opens it, if it is of a kind that is mistaken for a result; else NULL. */
const char *path_other_kind(const char *path);
/* Appends a file as it is, or a folder's results in order of name, leaving out hidden files,
 * subfolders and mb's other kinds of file. A folder without any is refused. */
int result_paths_add(struct result_paths *paths, const char *path,
                     const struct result_reader *reader, struct error *err);
void result_paths_free(struct result_paths *paths);

#endif
