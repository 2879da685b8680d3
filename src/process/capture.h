/* Keeps a bounded part of what another program prints, however much that is. */
#ifndef MB_PROCESS_CAPTURE_H
#define MB_PROCESS_CAPTURE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum capture_kind {
    CAPTURE_TEXT,       /* all of it, or nothing if it is binary or too long for a result */
    CAPTURE_LAST_WORDS, /* the end, where a program says why it failed */
};

struct capture {
    int fd; /* for the program to write to */

    enum capture_kind kind;
    int read_fd, stop_fd;
    pthread_t thread;
    char *text;
    size_t size, capacity;
    bool discarding;
};

/* The capture must stay where it is until it is finished. */
int capture_start(struct capture *capture, enum capture_kind kind, struct error *err);
/* Call it when the program has ended; it does not wait for any that the program left running.
 * The caller frees the text. */
char *capture_finish(struct capture *capture);

/* The last few lines of the text, joined into one. The caller frees it. */
char *capture_last_lines(const char *last_words);
/* "exited with status 3: " or "was killed by signal 9: ", then those lines. The caller frees it. */
char *capture_describe_end(int status, const char *last_words);

#endif
