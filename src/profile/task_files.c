#include "profile/task_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"

#define KERNEL_THREAD_FLAG 0x200000

static char *read_task_file(pid_t pid, pid_t tid, const char *name)
{
    struct error ignored;
    char *text;
    return file_read(label_printf("/proc/%d/task/%d/%s", pid, tid, name).s, MIB, &text, NULL,
                     &ignored) < 0
               ? NULL
               : text;
}

bool task_read_status(pid_t pid, pid_t tid, struct task_status *status)
{
    /* The name is in parentheses, and may hold any character. */
    char *text = read_task_file(pid, tid, "stat");
    char *name = text ? strchr(text, '(') : NULL, *at = text ? strrchr(text, ')') : NULL;
    bool found = name && at && strlen(at) > 3;
    if (found) {
        uint64_t fields[16], tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
        snprintf(status->name, sizeof(status->name), "%.*s", (int)(at - name - 1), name + 1);
        status->state = at[2];
        at += 3;
        for (size_t i = 4; i < COUNT_OF(fields); i++) /* numbered as in proc(5) */
            fields[i] = strtoull(at, &at, 10);
        status->parent = (pid_t)fields[4];
        status->of_kernel = fields[9] & KERNEL_THREAD_FLAG;
        status->user_ns = fields[14] * tick_ns;
        status->kernel_ns = fields[15] * tick_ns;
    }
    free(text);
    return found;
}

bool task_read_schedule(pid_t pid, pid_t tid, struct task_schedule *schedule)
{
    char line[96], *at = line;
    if (!file_line(line, sizeof(line), "/proc/%d/task/%d/schedstat", pid, tid))
        return false;
    schedule->run_ns = strtoull(at, &at, 10);
    schedule->queue_ns = strtoull(at, &at, 10);
    schedule->slices = strtoull(at, &at, 10);
    return true;
}

bool task_read_calls(pid_t pid, pid_t tid, uint64_t calls[2])
{
    return file_keyed_u64(&calls[0], "syscr", "/proc/%d/task/%d/io", pid, tid) &&
           file_keyed_u64(&calls[1], "syscw", "/proc/%d/task/%d/io", pid, tid);
}

uint64_t task_storage_bytes(pid_t pid, pid_t tid)
{
    uint64_t read = 0, written = 0;
    file_keyed_u64(&read, "read_bytes", "/proc/%d/task/%d/io", pid, tid);
    file_keyed_u64(&written, "write_bytes", "/proc/%d/task/%d/io", pid, tid);
    return read + written;
}

void task_list_children(pid_t pid, pid_t tid, struct id_list *children)
{
    char *text = read_task_file(pid, tid, "children"), *at = text;
    for (unsigned long child; at && (child = strtoul(at, &at, 10));)
        APPEND(children->ids, children->count, (unsigned)child);
    free(text);
}
