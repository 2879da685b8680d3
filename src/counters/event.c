/* Opens, switches and reads groups of events, and explains why the kernel refuses. */
#include "counters/event.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "counters/access.h"
#include "counters/family.h"

const char *const scope_names[] = {"user+kernel", "user", "kernel"};

bool event_is_held_at_zero(const struct event *event)
{
    return event->silent && !(event->traits & (EVENT_RARE | EVENT_UNKNOWN));
}

int event_list_find(const struct event_list *list, const struct event *event)
{
    for (unsigned i = 0; i < list->count; i++)
        if (list->items[i] == event)
            return (int)i;
    return -1;
}

bool event_list_add(struct event_list *list, struct event *event)
{
    if (event_list_find(list, event) >= 0)
        return true;
    if (list->count == GROUP_EVENTS)
        return false;
    list->items[list->count++] = event;
    return true;
}

static int open_event(const struct event *event, struct event_target target, int leader,
                      bool read_singly)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = event->type,
        .config = event->config[0],
        .config1 = event->config[1],
        .config2 = event->config[2],
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
                       (read_singly ? 0 : PERF_FORMAT_GROUP),
        .disabled = leader < 0,
        .enable_on_exec = leader < 0 && target.on_exec,
        .inherit = target.children,
        .exclude_user = event->scope == SCOPE_KERNEL,
        .exclude_kernel = event->scope == SCOPE_USER,
        .exclude_hv = event->scope != SCOPE_BOTH,
    };
    int whom = target.kind == ON_THREAD ? target.thread
               : target.kind == ON_CPU  ? -1
                                        : target.cgroup_fd;
    int cpu = target.kind == ON_THREAD ? -1 : (int)target.cpu;
    unsigned long flags =
        PERF_FLAG_FD_CLOEXEC | (target.kind == ON_CGROUP ? PERF_FLAG_PID_CGROUP : 0);
    return (int)syscall(SYS_perf_event_open, &attr, whom, cpu, leader, flags);
}

int group_open(struct open_group *group, const struct event_list *events,
               struct event_target target)
{
    *group = (struct open_group){0};
    while (group->count < events->count) {
        int fd = open_event(events->items[group->count], target, group->count ? group->fds[0] : -1,
                            group->read_singly);
        int error = errno;
        if (fd >= 0) {
            group->fds[group->count++] = fd;
        } else if (error == EINVAL && target.children && !group->count && !group->read_singly) {
            group->read_singly = true; /* old kernels cannot read an inherited group at once */
        } else {
            group_close(group);
            return error;
        }
    }
    return 0;
}

int event_try(struct event *event)
{
    return event_try_on(event, (struct event_target){0});
}

int event_try_on(struct event *event, struct event_target target)
{
    struct open_group group;
    int error = group_open(&group, &(struct event_list){{event}, 1}, target);
    group_close(&group);
    return error;
}

void group_close(struct open_group *group)
{
    while (group->count)
        close(group->fds[--group->count]);
}

void group_enable(const struct open_group *group)
{
    ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0);
}

void group_disable(const struct open_group *group)
{
    ioctl(group->fds[0], PERF_EVENT_IOC_DISABLE, 0);
}

static int read_words(int fd, uint64_t *words, size_t count)
{
    /* ECHILD: a child was being forked or was exiting just then, with half of its group in place.
     */
    ssize_t got;
    for (int tries = 0; (got = read(fd, words, count * sizeof(*words))) < 0; tries++)
        if (errno != ECHILD || tries == 100 || usleep(100) < 0)
            return errno ? errno : EIO;
    return (size_t)got == count * sizeof(*words) ? 0 : EIO;
}

int group_read(const struct open_group *group, struct raw_reading *reading)
{
    /* Alone: count, enabled, running. As a group: how many, enabled, running, then the counts. */
    uint64_t words[3 + GROUP_EVENTS] = {0};
    int error = 0;
    if (group->read_singly) {
        for (unsigned i = group->count; i-- > 0 && !error;) {
            error = read_words(group->fds[i], words, 3);
            reading->counts[i] = words[0];
        }
    } else {
        error = read_words(group->fds[0], words, 3 + group->count);
        memcpy(reading->counts, words + 3, group->count * sizeof(*words));
    }
    reading->enabled_ns = words[1];
    reading->running_ns = words[2];
    return error;
}

char *event_explain(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
    case ENOSYS: {
        struct refusal refusal = access_refusal(error);
        return alloc_printf("%s; %s", refusal.cause, refusal.fix);
    }
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return alloc_string("this CPU, or the hypervisor, does not offer the event");
    case EVENT_SPARED:
        return alloc_string("in a VM, hardware counters slow down every context switch, and this "
                            "work sleeps in each operation; --counters require counts them anyway");
    case EINVAL:
        return alloc_string("the kernel rejects the event as invalid on this CPU");
    case EBUSY:
        return alloc_string("another program holds the PMU for itself; stop that profiler");
    case EMFILE:
    case ENFILE:
        return alloc_string("each event of each thread needs a file descriptor; raise ulimit -n");
    default:
        return alloc_printf("perf_event failed: %s", strerror(error));
    }
}
