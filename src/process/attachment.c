/* Opens a counter set on each thread of a running process, and follows it in /proc. */
#include "process/attachment.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/process.h"
#include "base/units.h"
#include "counters/event.h"
#include "counters/set.h"

/* Columns of /proc/PID/stat, as proc(5) numbers them. */
enum {
    STATE = 3,
    USER_TICKS = 14,
    SYS_TICKS,
    CHILD_USER_TICKS,
    CHILD_SYS_TICKS,
    THREADS = 20,
    BORN = 22,
};

struct process_state {
    uint64_t user_ticks, sys_ticks, born;
    bool ended;
};

static bool read_state(pid_t pid, struct process_state *state)
{
    char line[1024], *at;
    uint64_t columns[BORN + 1];
    /* The name before the state is in brackets, and may hold anything. */
    if (!file_line(line, sizeof(line), "/proc/%d/stat", pid) || !(at = strrchr(line, ')')) ||
        strlen(at) < 3)
        return false;
    bool zombie = strchr("ZX", at[2]);
    at += 3;
    for (int i = STATE + 1; i <= BORN; i++)
        columns[i] = strtoull(at, &at, 10);
    /* A main thread that has left before the others is a zombie too. */
    *state = (struct process_state){columns[USER_TICKS] + columns[CHILD_USER_TICKS],
                                    columns[SYS_TICKS] + columns[CHILD_SYS_TICKS], columns[BORN],
                                    zombie && columns[THREADS] <= 1};
    return true;
}

int attachment_name(pid_t pid, char *name, size_t size, struct error *err)
{
    uint64_t process;
    struct process_state state;
    if (!file_line(name, size, "/proc/%d/comm", pid) || !read_state(pid, &state) || state.ended ||
        !file_keyed_u64(&process, "Tgid", "/proc/%d/status", pid))
        return error_set(err, ERR_INPUT, "no process %d is running", pid);
    if (process != (uint64_t)pid)
        return error_set(err, ERR_INPUT, "%d is a thread; its process is %d", pid, (int)process);
    return 0;
}

static int refuse(pid_t pid, int error, struct error *err)
{
    char *reason = error == EACCES
                       ? alloc_string("it is not yours to watch; run as its owner, or as root")
                       : event_explain(error);
    error_record(err, ERR_MACHINE, "cannot count process %d: %s", pid, reason);
    free(reason);
    return -1;
}

/* The threads are listed before any is opened: one that starts later inherits its parent's
 * counters, and must not get its own too. */
static int open_threads(struct attachment *attachment, const struct counter_plan *plan,
                        struct error *err)
{
    struct dirent **threads = NULL;
    int count = scandir(label_printf("/proc/%d/task", attachment->pid).s, &threads, NULL, NULL);
    int error = 0;
    for (int i = 0; i < count; i++) {
        pid_t thread = (pid_t)strtol(threads[i]->d_name, NULL, 10);
        struct counter_set *set = NULL;
        if (thread > 0 && (!error || error == ESRCH))
            error = counter_set_open_thread(plan, thread, &set);
        if (set)
            APPEND(attachment->sets, attachment->set_count, set);
        free(threads[i]);
    }
    free(threads);
    if (error && error != ESRCH)
        return refuse(attachment->pid, error, err);
    return attachment->set_count
               ? 0
               : error_set(err, ERR_INPUT, "process %d has just ended", attachment->pid);
}

int attachment_start(struct attachment *attachment, const struct counter_plan *plan, pid_t pid,
                     struct error *err)
{
    struct process_state state;
    *attachment = (struct attachment){pid, .peak_bytes = -1};
    process_raise_descriptor_limit();
    if (open_threads(attachment, plan, err) < 0)
        return -1;
    if (!read_state(pid, &state))
        return error_set(err, ERR_INPUT, "process %d has just ended", pid);
    attachment->born = state.born;
    attachment->first_user_ticks = state.user_ticks;
    attachment->first_sys_ticks = state.sys_ticks;
    for (size_t i = 0; i < attachment->set_count; i++)
        counter_set_start(attachment->sets[i], ALL_PASSES);
    return 0;
}

bool attachment_look(struct attachment *attachment)
{
    struct process_state state;
    uint64_t peak_kib;
    if (!read_state(attachment->pid, &state) || state.born != attachment->born)
        return false;
    double ticks_per_s = (double)sysconf(_SC_CLK_TCK);
    attachment->user_s = (double)(state.user_ticks - attachment->first_user_ticks) / ticks_per_s;
    attachment->sys_s = (double)(state.sys_ticks - attachment->first_sys_ticks) / ticks_per_s;
    if (file_keyed_u64(&peak_kib, "VmHWM", "/proc/%d/status", attachment->pid))
        attachment->peak_bytes = (double)(peak_kib * KIB);
    return !state.ended;
}

void attachment_stop(struct attachment *attachment, struct counter_totals *into)
{
    for (size_t i = 0; i < attachment->set_count; i++)
        counter_set_stop(attachment->sets[i], into);
}

void attachment_free(struct attachment *attachment)
{
    for (size_t i = 0; i < attachment->set_count; i++)
        counter_set_close(attachment->sets[i]);
    free(attachment->sets);
    *attachment = (struct attachment){0};
}
