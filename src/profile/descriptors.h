/* What another process's descriptors are, as /proc shows them. */
#ifndef MB_PROFILE_DESCRIPTORS_H
#define MB_PROFILE_DESCRIPTORS_H

#include <stdbool.h>
#include <sys/types.h>

enum descriptor_kind {
    DESCRIPTOR_OTHER,
    DESCRIPTOR_FILE, /* or a block device */
    DESCRIPTOR_PIPE,
    DESCRIPTOR_SOCKET,
    DESCRIPTOR_TERMINAL,
    DESCRIPTOR_TIMER,
    DESCRIPTOR_EVENT,
    DESCRIPTOR_CHILD, /* a pidfd or a signalfd */
};

struct descriptor {
    enum descriptor_kind kind;
    char name[160]; /* a path, or words such as "a pipe" */
};

struct descriptor descriptor_of(pid_t pid, int fd);
/* A bit for each kind among the first descriptors that an epoll descriptor watches. */
unsigned descriptor_kinds_in_epoll(pid_t pid, int fd);
/* Does it hold a TCP or Unix socket that accepts connections? */
bool process_listens(pid_t pid);
bool process_runs_same_program(pid_t a, pid_t b);

#endif
