#include "profile/waits.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "profile/descriptors.h"
#include "profile/task_files.h"

/* Copies a page at a time, because the kernel copies nothing of a piece that runs past the stack.
 */
static size_t copy_stack(struct thread_snapshot *snapshot)
{
    struct iovec to = {snapshot->stack, sizeof(snapshot->stack)};
    struct iovec from[sizeof(snapshot->stack) / (4 * KIB)];
    uint64_t at = snapshot->sp;
    for (size_t i = 0; i < COUNT_OF(from); i++) {
        from[i] = (struct iovec){(void *)at, 4 * KIB - at % (4 * KIB)};
        at += from[i].iov_len;
    }
    ssize_t size = process_vm_readv(snapshot->tid, &to, 1, from, COUNT_OF(from), 0);
    return size > 0 ? (size_t)size : 0;
}

/* The line is "running", or NUMBER, six arguments, SP and PC, or "-1 SP PC". */
static bool parse_call(char *line, struct thread_snapshot *snapshot)
{
    if (*line == 'r')
        return false;
    snapshot->call = strtol(line, &line, 10);
    for (size_t i = 0; i < COUNT_OF(snapshot->arguments); i++)
        snapshot->arguments[i] = snapshot->call < 0 ? 0 : strtoull(line, &line, 16);
    snapshot->sp = strtoull(line, &line, 16);
    snapshot->pc = strtoull(line, &line, 16);
    return true;
}

/* Each file is read at another instant, and a short wait may end in between. The system call comes
 * first and decides; the state and the channel only add to it. */
enum snapshot_state thread_snapshot_take(struct thread_snapshot *snapshot, pid_t pid, pid_t tid)
{
    char line[256];
    struct task_status status;
    memset(snapshot, 0, offsetof(struct thread_snapshot, stack));
    snapshot->pid = pid;
    snapshot->tid = tid;
    snapshot->call = -1;
    snapshot->denied = !file_line(line, sizeof(line), "/proc/%d/task/%d/syscall", pid, tid);
    if (!snapshot->denied && !parse_call(line, snapshot))
        return SNAPSHOT_RUNNING;
    if (snapshot->sp)
        snapshot->stack_bytes = copy_stack(snapshot);
    if (!task_read_status(pid, tid, &status) || strchr("ZX", status.state))
        return SNAPSHOT_GONE;
    snapshot->state = status.state;
    if (snapshot->call < 0 && status.state == 'R')
        return SNAPSHOT_RUNNING;
    /* A sleep that a stop interrupted goes on under a number that says nothing, and only the
     * channel shows that an open waits for the other end of a named pipe. */
    if (snapshot->denied || status.state == 'D' || snapshot->call == SYS_openat ||
        snapshot->call == SYS_restart_syscall)
        file_line(snapshot->channel, sizeof(snapshot->channel), "/proc/%d/task/%d/wchan", pid, tid);
    return SNAPSHOT_BLOCKED;
}

/* How the arguments of a call bear on what it waits for. */
enum arguments {
    PLAIN,
    DESCRIPTOR, /* the first is a descriptor, whose kind decides */
    POLL,       /* an array of descriptors and its length */
    SELECT,     /* the first is the number of descriptors */
    EPOLL,
    FUTEX,
    SEMAPHORES,  /* the first is a System V set */
    COMPLETIONS, /* they do not say which requests are in flight, if any */
};

#define CALL(name, kind, arguments)                                                                \
    {                                                                                              \
        SYS_##name, #name, kind, arguments                                                         \
    }

static const struct blocking_call {
    long number;
    const char *name;
    enum wait_kind kind;
    enum arguments arguments;
} blocking_calls[] = {
    CALL(futex, WAIT_CONDITION, FUTEX),
    CALL(read, WAIT_OTHER, DESCRIPTOR),
    CALL(write, WAIT_OTHER, DESCRIPTOR),
    CALL(readv, WAIT_OTHER, DESCRIPTOR),
    CALL(writev, WAIT_OTHER, DESCRIPTOR),
    CALL(pread64, WAIT_STORAGE, DESCRIPTOR),
    CALL(pwrite64, WAIT_STORAGE, DESCRIPTOR),
    CALL(preadv, WAIT_STORAGE, DESCRIPTOR),
    CALL(pwritev, WAIT_STORAGE, DESCRIPTOR),
    CALL(preadv2, WAIT_STORAGE, DESCRIPTOR),
    CALL(pwritev2, WAIT_STORAGE, DESCRIPTOR),
    CALL(sendfile, WAIT_OTHER, DESCRIPTOR),
    CALL(splice, WAIT_PIPE, PLAIN),
    CALL(copy_file_range, WAIT_STORAGE, DESCRIPTOR),
    CALL(fsync, WAIT_STORAGE, DESCRIPTOR),
    CALL(fdatasync, WAIT_STORAGE, DESCRIPTOR),
    CALL(sync_file_range, WAIT_STORAGE, DESCRIPTOR),
    CALL(fallocate, WAIT_STORAGE, DESCRIPTOR),
    CALL(ftruncate, WAIT_STORAGE, DESCRIPTOR),
    CALL(getdents64, WAIT_STORAGE, PLAIN),
    CALL(sync, WAIT_STORAGE, PLAIN),
    CALL(syncfs, WAIT_STORAGE, PLAIN),
    CALL(msync, WAIT_STORAGE, PLAIN),
    CALL(io_submit, WAIT_STORAGE, PLAIN),
    CALL(io_getevents, WAIT_STORAGE, COMPLETIONS),
    CALL(io_pgetevents, WAIT_STORAGE, COMPLETIONS),
    CALL(io_uring_enter, WAIT_STORAGE, COMPLETIONS),
    CALL(restart_syscall, WAIT_OTHER, PLAIN),
    CALL(openat, WAIT_OTHER, PLAIN),
    CALL(close, WAIT_OTHER, PLAIN),
    CALL(execve, WAIT_OTHER, PLAIN),
    CALL(mmap, WAIT_OTHER, PLAIN),
    CALL(munmap, WAIT_OTHER, PLAIN),
    CALL(mprotect, WAIT_OTHER, PLAIN),
    CALL(madvise, WAIT_OTHER, PLAIN),
    CALL(ioctl, WAIT_OTHER, PLAIN),
    CALL(recvfrom, WAIT_SOCKET, PLAIN),
    CALL(recvmsg, WAIT_SOCKET, PLAIN),
    CALL(recvmmsg, WAIT_SOCKET, PLAIN),
    CALL(sendto, WAIT_SOCKET, PLAIN),
    CALL(sendmsg, WAIT_SOCKET, PLAIN),
    CALL(sendmmsg, WAIT_SOCKET, PLAIN),
    CALL(connect, WAIT_SOCKET, PLAIN),
    CALL(msgrcv, WAIT_PIPE, PLAIN),
    CALL(msgsnd, WAIT_PIPE, PLAIN),
    CALL(mq_timedreceive, WAIT_PIPE, PLAIN),
    CALL(mq_timedsend, WAIT_PIPE, PLAIN),
    CALL(accept, WAIT_REQUESTS, PLAIN),
    CALL(accept4, WAIT_REQUESTS, PLAIN),
    CALL(ppoll, WAIT_SOCKET, POLL),
    CALL(pselect6, WAIT_SOCKET, SELECT),
    CALL(epoll_pwait, WAIT_SOCKET, EPOLL),
    CALL(nanosleep, WAIT_TIMER, PLAIN),
    CALL(clock_nanosleep, WAIT_TIMER, PLAIN),
    CALL(flock, WAIT_LOCK, PLAIN),
    CALL(fcntl, WAIT_LOCK, PLAIN),
    CALL(semop, WAIT_CONDITION, SEMAPHORES),
    CALL(semtimedop, WAIT_CONDITION, SEMAPHORES),
    CALL(wait4, WAIT_CHILD, PLAIN),
    CALL(waitid, WAIT_CHILD, PLAIN),
    CALL(clone, WAIT_CHILD, PLAIN),
    CALL(clone3, WAIT_CHILD, PLAIN),
    CALL(rt_sigsuspend, WAIT_CHILD, PLAIN),
    CALL(rt_sigtimedwait, WAIT_CHILD, PLAIN),
#ifdef SYS_epoll_pwait2
    CALL(epoll_pwait2, WAIT_SOCKET, EPOLL),
#endif
#ifdef SYS_poll /* the older calls, which aarch64 never had */
    CALL(poll, WAIT_SOCKET, POLL),
    CALL(select, WAIT_SOCKET, SELECT),
    CALL(epoll_wait, WAIT_SOCKET, EPOLL),
    CALL(pause, WAIT_CHILD, PLAIN),
    CALL(vfork, WAIT_CHILD, PLAIN),
#endif
};

/* Parts of the names of the kernel functions that threads sleep in. The first match counts. */
static const struct {
    const char *part;
    enum wait_kind kind;
} channels[] = {
    {"nanosleep", WAIT_TIMER},      {"pipe_", WAIT_PIPE},
    {"futex", WAIT_CONDITION},      {"accept", WAIT_REQUESTS},
    {"do_wait", WAIT_CHILD},        {"sigsuspend", WAIT_CHILD},
    {"sigtimedwait", WAIT_CHILD},   {"pause", WAIT_CHILD},
    {"kernel_clone", WAIT_CHILD},   {"vfork", WAIT_CHILD},
    {"poll", WAIT_SOCKET},          {"select", WAIT_SOCKET},
    {"unix_", WAIT_SOCKET},         {"sk_", WAIT_SOCKET},
    {"wait_woken", WAIT_SOCKET},    {"rwsem", WAIT_LOCK},
    {"mutex", WAIT_LOCK},           {"locks_", WAIT_LOCK},
    {"setlk", WAIT_LOCK},           {"lock_inode", WAIT_LOCK},
    {"semtimedop", WAIT_CONDITION}, {"vma_start", WAIT_LOCK},
    {"read_events", WAIT_STORAGE},  {"rcu", WAIT_OTHER},
    {"refrigerator", WAIT_STOPPED}, {"wait_for_partner", WAIT_PIPE},
};

/* An uninterruptible sleep is a wait for storage, unless its channel says otherwise. */
static enum wait_kind kind_of_channel(const struct thread_snapshot *snapshot)
{
    for (size_t i = 0; i < COUNT_OF(channels); i++)
        if (strstr(snapshot->channel, channels[i].part))
            return channels[i].kind;
    return snapshot->state == 'D' ? WAIT_STORAGE : WAIT_OTHER;
}

static void read_futex(const struct thread_snapshot *snapshot, struct wait *wait)
{
    int operation = (int)snapshot->arguments[1], command = operation & FUTEX_CMD_MASK;
    uint32_t expected = (uint32_t)snapshot->arguments[2];
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/task/%u", snapshot->pid, expected);
    /* A condition variable's waiters use two neighbouring words in turn. */
    wait->condition = mix64((snapshot->arguments[0] >> 3) + ((uint64_t)snapshot->pid << 44));
    wait->like_rwlock = operation & FUTEX_CLOCK_REALTIME && (expected == 2 || expected == 3);
    /* A thread's id is the word that the kernel clears when it ends. glibc's mutex holds 2 while
     * threads wait for it, and its condition variables wait with another command. */
    if (command == FUTEX_LOCK_PI || (command == FUTEX_WAIT && expected == 2))
        wait->kind = WAIT_LOCK;
    else if (!(operation & FUTEX_PRIVATE_FLAG) && expected > 2 && access(path, F_OK) == 0)
        *wait = (struct wait){WAIT_CHILD, .joined = (pid_t)expected};
    else if (snapshot->arguments[3])
        wait->kind = WAIT_TIMED_CONDITION;
}

static void read_descriptor(const struct thread_snapshot *snapshot, int fd, struct wait *wait)
{
    static const enum wait_kind kinds[] = {
        [DESCRIPTOR_FILE] = WAIT_STORAGE,  [DESCRIPTOR_PIPE] = WAIT_PIPE,
        [DESCRIPTOR_SOCKET] = WAIT_SOCKET, [DESCRIPTOR_TERMINAL] = WAIT_SOCKET,
        [DESCRIPTOR_TIMER] = WAIT_TIMER,   [DESCRIPTOR_EVENT] = WAIT_CONDITION,
        [DESCRIPTOR_CHILD] = WAIT_CHILD};
    struct descriptor descriptor = descriptor_of(snapshot->tid, fd);
    if (descriptor.kind == DESCRIPTOR_OTHER)
        return;
    wait->kind = kinds[descriptor.kind];
    size_t length = strlen(wait->what);
    snprintf(wait->what + length, sizeof(wait->what) - length, " on %s", descriptor.name);
}

static void read_poll(const struct thread_snapshot *snapshot, struct wait *wait)
{
    int fd;
    struct iovec to = {&fd, sizeof(fd)}, from = {(void *)snapshot->arguments[0], sizeof(fd)};
    uint32_t count = (uint32_t)snapshot->arguments[1];
    wait->for_any = count > 1;
    if (count == 0)
        wait->kind = WAIT_TIMER;
    else if (count == 1 && process_vm_readv(snapshot->tid, &to, 1, &from, 1, 0) > 0)
        read_descriptor(snapshot, fd, wait);
}

/* An event loop watches a pipe and an eventfd of its own, whatever else it does. With no socket
 * beside them, it waits for its next timer, or for its other threads if it has no timer. */
static void read_epoll(const struct thread_snapshot *snapshot, struct wait *wait)
{
    unsigned kinds = descriptor_kinds_in_epoll(snapshot->tid, (int)snapshot->arguments[0]);
    bool timed = (int)snapshot->arguments[3] != -1 || kinds & 1U << DESCRIPTOR_TIMER;
    wait->for_any = true;
    if (kinds & (1U << DESCRIPTOR_SOCKET | 1U << DESCRIPTOR_TERMINAL))
        return;
    if (kinds & 1U << DESCRIPTOR_PIPE && !(kinds & 1U << DESCRIPTOR_EVENT))
        wait->kind = WAIT_PIPE;
    else
        wait->kind = timed ? WAIT_TIMER : WAIT_CONDITION;
}

struct wait wait_of_snapshot(const struct thread_snapshot *snapshot)
{
    struct wait wait = {kind_of_channel(snapshot)};
    const struct blocking_call *call = blocking_calls;
    while (call < blocking_calls + COUNT_OF(blocking_calls) && call->number != snapshot->call)
        call++;
    if (strchr("Tt", snapshot->state))
        return (struct wait){WAIT_STOPPED, "a stop by a signal or a debugger"};
    if (snapshot->denied) {
        snprintf(wait.what, sizeof(wait.what), "%s",
                 *snapshot->channel > '0' ? snapshot->channel : "");
        wait.for_any = strstr(snapshot->channel, "ep_poll");
        return wait;
    }
    if (call == blocking_calls + COUNT_OF(blocking_calls)) {
        snprintf(wait.what, sizeof(wait.what), "%s",
                 snapshot->call < 0 ? "a page fault"
                                    : label_printf("system call %ld", snapshot->call).s);
        return wait;
    }
    bool on_kernel_lock = wait.kind == WAIT_LOCK;
    snprintf(wait.what, sizeof(wait.what), "%s", call->name);
    if (call->kind != WAIT_OTHER)
        wait.kind = call->kind;
    switch (call->arguments) {
    case PLAIN:
        break;
    case DESCRIPTOR:
        read_descriptor(snapshot, (int)snapshot->arguments[0], &wait);
        break;
    case POLL:
        read_poll(snapshot, &wait);
        break;
    case SELECT:
        wait.for_any = true;
        if ((int)snapshot->arguments[0] == 0)
            wait.kind = WAIT_TIMER;
        break;
    case EPOLL:
        read_epoll(snapshot, &wait);
        break;
    case FUTEX:
        read_futex(snapshot, &wait);
        break;
    case SEMAPHORES:
        wait.condition = mix64(snapshot->arguments[0] + 1);
        break;
    case COMPLETIONS:
        wait.for_any = wait.for_completions = true;
        break;
    }
    /* A file's lock is held across its I/O, so a wait for it is still a wait for storage. */
    if (on_kernel_lock && wait.kind != WAIT_STORAGE)
        wait.kind = WAIT_LOCK;
    return wait;
}

/* The last part of a name, without template arguments, with its words in lower case and set off by
 * underscores: "ns::Pool<T>::tryLock" gives "_try_lock_". */
static void last_words_of(const char *name, char *words, size_t size)
{
    size_t length = 0;
    int depth = 0;
    words[length++] = '_';
    for (const char *at = name; *at && length + 4 < size; at++) {
        unsigned char c = (unsigned char)*at;
        depth += (c == '<') - (c == '>');
        if (depth > 0 || c == '>')
            continue;
        if (c == ':' || c == '.') {
            length = at[1] == ':' || !is_digit(at[1]) ? 1 : length;
            continue;
        }
        if (isupper(c))
            words[length++] = '_';
        words[length++] = (char)tolower(c);
    }
    words[length++] = '_';
    words[length] = '\0';
}

static bool has_any(const char *words, const char *const parts[])
{
    for (; *parts; parts++)
        if (strstr(words, *parts))
            return true;
    return false;
}

bool stack_is_in_lock(struct symbols *symbols, const struct call_stack *stack)
{
    static const char *const locks[] = {"_lock_",      "_unlock_",   "_trylock_",
                                        "_timedlock_", "_rwlock_",   "_spinlock_",
                                        "_take_gil_",  "_drop_gil_", NULL};
    /* Python builds its joins, queues and events from one kind of lock. */
    static const char *const others[] = {"_thread_acquire_lock", "_lock_free_", "_without_lock_",
                                         NULL};
    for (size_t i = 0; i < stack->count && i < 6; i++) {
        const struct location *location = symbols_locate(symbols, stack->frames[i]);
        for (size_t j = 0; j < location->frame_count; j++) {
            char words[128];
            last_words_of(location->frames[j].function, words, sizeof(words));
            if (has_any(words, others))
                return false;
            if (has_any(words, locks))
                return true;
            if (location->frames[j].own)
                return false;
        }
    }
    return false;
}
