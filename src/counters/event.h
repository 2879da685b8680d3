/* Events as the kernel takes them, and groups of them: the one caller of perf_event_open. */
#ifndef MB_COUNTERS_EVENT_H
#define MB_COUNTERS_EVENT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define GROUP_EVENTS 24
#define PMU_FOLDER "/sys/bus/event_source/devices"

enum scope {
    SCOPE_BOTH,
    SCOPE_USER,
    SCOPE_KERNEL
};
extern const char *const scope_names[];

struct event {
    const char *name;
    uint32_t type;
    uint64_t config[3];
    unsigned traits; /* enum event_trait */
    enum scope scope;
    char *problem; /* why it cannot be counted, or NULL */
    bool silent;   /* it stayed at 0 under work that makes it count */
};

/* Silent, although the trial is sure to move it. */
bool event_is_held_at_zero(const struct event *event);
#define HELD_AT_ZERO                                                                               \
    "its events stay at 0 under work that must move them: a hypervisor filters them"
#define EVENTS_DISAGREE "its events disagree"

/* The kernel counts the events of a group all at the same time, or none of them. */
struct event_list {
    struct event *items[GROUP_EVENTS];
    unsigned count;
};

/* -1 when it is not there. */
int event_list_find(const struct event_list *list, const struct event *event);
/* Adds it unless it is there. False when the list is full. */
bool event_list_add(struct event_list *list, struct event *event);

/* All zeros is the calling thread. */
struct event_target {
    enum {
        ON_THREAD,
        ON_CPU,   /* everything that runs on one CPU */
        ON_CGROUP /* a cgroup's tasks, while they run on one CPU */
    } kind;
    pid_t thread;
    bool children; /* also the threads and processes that it starts from now on */
    bool on_exec;  /* starts to count by itself when the thread calls exec */
    unsigned cpu;
    int cgroup_fd;
};

/* The running share from which a group counts as always running. The clocks of its start and its
 * end are read a few nanoseconds apart. */
#define FULL_TIME 0.9995

struct raw_reading {
    uint64_t enabled_ns, running_ns, counts[GROUP_EVENTS];
};

/* All zeros is closed. */
struct open_group {
    int fds[GROUP_EVENTS];
    unsigned count;
    bool read_singly;
};

/* Each returns 0 or an errno. A group opens disabled. */
int group_open(struct open_group *group, const struct event_list *events,
               struct event_target target);
int group_read(const struct open_group *group, struct raw_reading *reading);
int event_try(struct event *event);
int event_try_on(struct event *event, struct event_target target);

void group_enable(const struct open_group *group);
void group_disable(const struct open_group *group);
void group_close(struct open_group *group);

/* In place of an errno: the group was not opened, to spare a thread that sleeps in a guest. */
#define EVENT_SPARED (-2)
#define WHOLE_CPUS_NEED "that needs root, CAP_PERFMON or sysctl kernel.perf_event_paranoid=0"

/* The cause of an errno from those calls and what would lift it, to be freed. */
char *event_explain(int error);

#endif
