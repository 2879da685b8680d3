/* The one guard for every file that we write: what must not be replaced, and what must be kept. */
#ifndef MB_BASE_FILE_GUARD_H
#define MB_BASE_FILE_GUARD_H

#include <stdbool.h>

#include "base/error.h"

/* What the layers above know about a file's contents. main sets both; either may be NULL. */
struct file_knowledge {
    char *(*why_protected)(const char *path); /* NULL, or a reason for the caller to free */
    bool (*is_partial)(const char *path);
};
extern struct file_knowledge file_knowledge;

/* NULL, or a sentence for the caller to free. Linux has two kinds of lock that do not see each
 * other: databases and virtual machines take fcntl's, and mb record and flock(1) take flock's. */
char *file_lock_holder(int fd);

/* Refuses to replace a file that is locked, or that is protected for what it holds. */
int file_guard(const char *path, struct error *err);

/* The first free name of the form "result.old1.json", if `label` is "old". The caller frees it. */
char *file_name_beside(const char *path, const char *label);

/* Keeps the file at `path`, if there is one and it is not partial, under a name beside it. If it is
 * kept only `until_whole`, it is removed again by file_forget_earlier, which is called once a whole
 * file has taken the place of the partial one, as at the end of a suite. */
int file_keep_earlier(const char *path, bool until_whole, struct error *err);
void file_forget_earlier(const char *path);
/* Calls `tell` for each file that has been kept. */
void file_list_kept(void (*tell)(const char *path, const char *kept_as));

#endif
