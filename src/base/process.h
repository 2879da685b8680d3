/* The one way to run other programs. They are started without a shell, can use the terminal, and
 * end with us after an interrupt, together with everything that they started. */
#ifndef MB_BASE_PROCESS_H
#define MB_BASE_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"

enum {
    PROCESS_INHERIT = -1,
    PROCESS_NULL = -2
};

/* What the child gets as stdin, stdout and stderr: a descriptor, or one of the two above. */
struct process_streams {
    int in, out, err;
};

/* The path of a program on PATH, to be freed; NULL when there is none. */
char *process_find(const char *program);
/* Refuses now, with the cause, a program that could not be started later. */
int process_check(const char *program, struct error *err);
/* The path of the running executable, to be freed. */
char *process_self(void);
/* Each counter of each thread is a descriptor, and the soft limit is often 1024. */
void process_raise_descriptor_limit(void);

/* A program that cannot be started is an ERR_INPUT. The child is sent SIGTERM when the calling
 * thread dies, and starts with default signal handling. */
int process_start(char *const argv[], struct process_streams streams, pid_t *pid,
                  struct error *err);

/* Called while the child waits between fork and exec. If it fails, the program is never run. */
struct process_hold {
    int (*call)(pid_t child, void *context, struct error *err);
    void *context;
};
int process_start_held(char *const argv[], struct process_streams streams, struct process_hold hold,
                       pid_t *pid, struct error *err);

/* Neither collects the status: process_wait must follow. process_await sleeps until the child
 * ends (true), or an interrupt comes or clock_ns reaches the deadline (false). 0 is no deadline. */
bool process_has_ended(pid_t pid);
bool process_await(pid_t pid, uint64_t deadline_ns);

/* Gives the status as waitpid does; `usage` may be NULL. An interrupt (base/interrupt.h) is passed
 * on to all descendants, and none is left when this returns. They are killed if they take more
 * than a few seconds, but a child that has our stderr is the user's own foreground program, and is
 * killed only by a second signal. */
int process_wait(pid_t pid, int *status, struct rusage *usage, struct error *err);
/* Kills all descendants at once, as for a timeout. process_wait must still follow. */
void process_kill_all(void);
/* Ends whatever the programs have left running, except daemons, which called setsid. */
void process_end_leftovers(void);
/* As a shell reports it: the exit code, or 128 plus the signal. */
int process_exit_code(int status);

struct process_output {
    int status;
    char *out, *err; /* each ends with a NUL */
    size_t out_size;
};
/* Runs a program to its end with `input` (may be NULL) on stdin, and keeps what it printed. */
int process_capture(char *const argv[], const char *input, struct process_output *output,
                    struct error *err);
void process_output_free(struct process_output *output);

#endif
