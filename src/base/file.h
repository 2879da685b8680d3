/* Whole files: small ones from /proc and /sys, users' ones, and output that appears atomically. */
#ifndef MB_BASE_FILE_H
#define MB_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* Reads to the end, refusing more than `limit` bytes. The data has a NUL after it and the caller
 * frees it. The path "-" is standard input. `size` may be NULL. */
int file_read(const char *path, size_t limit, char **data, size_t *size, struct error *err);
int file_read_fd(int fd, const char *name, size_t limit, char **data, size_t *size,
                 struct error *err);
/* As file_read, for text that people save: drops a byte-order mark, turns UTF-16 into UTF-8, and
 * CRLF and CR into LF. A NUL byte is refused. */
int file_read_text(const char *path, size_t limit, char **text, struct error *err);

/* Kernel files, whose absence is no error. The path is a printf format. */
bool file_line(char *line, size_t size, const char *format, ...) PRINTF_LIKE(3);
bool file_u64(uint64_t *value, const char *format, ...) PRINTF_LIKE(2);
/* The number on the line that starts with `key` and a colon or space, as in /proc/meminfo. */
bool file_keyed_u64(uint64_t *value, const char *key, const char *format, ...) PRINTF_LIKE(3);

/* Output that replaces its path whole or not at all. A link is followed; a pipe or terminal
 * (/dev/stdout) is written in place; a block device is refused, and so is whatever
 * base/file_guard.h refuses. */
struct atomic_file {
    FILE *stream;
    char *path, *temporary;
    /* Set it before the commit, and a whole file of that name is kept beside this one. After an
     * interrupt every file counts as partial. */
    bool partial;
};
int atomic_file_open(struct atomic_file *file, const char *path, struct error *err);
/* For what a run has produced, and cannot produce again: the guard is asked only at the commit. */
int atomic_file_open_unguarded(struct atomic_file *file, const char *path, struct error *err);
/* Reports any earlier write error on the stream. If the guard refuses the path by now, that is an
 * error too, but the file is saved beside it. Releases the file either way. */
int atomic_file_commit(struct atomic_file *file, struct error *err);
/* Safe on a zeroed or committed file. */
void atomic_file_abandon(struct atomic_file *file);

/* Refuses now a path that atomic_file_open would refuse after a long run. */
int file_check_writable(const char *path, struct error *err);
/* Creates the missing folders above `path`. */
int file_make_parents(const char *path, struct error *err);
/* Removes a temporary folder of our own, with all that is in it. */
void file_remove_folder(const char *path);
/* Do both paths name one existing file? Guards an input against being named as an output. */
bool file_is_same(const char *a, const char *b);

#endif
