/* What /proc says about running processes: their parents, threads and CPU time. */
#ifndef MB_PROCESS_PROCESS_TABLE_H
#define MB_PROCESS_PROCESS_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/units.h"

/* CPU time as the kernel divides it between the two modes, in seconds. */
struct cpu_time {
    double user_s, sys_s;
};

struct process_entry {
    pid_t pid, parent;
    uint64_t born; /* tells it from a later process with the same number */
    char name[64];
    struct cpu_time time; /* of its whole life, with the children that it has waited for */
    bool ended;
};

struct process_table {
    struct process_entry *items; /* the caller frees it */
    size_t count;
};

/* False if there is no such process. */
bool process_entry_read(pid_t pid, struct process_entry *entry);
/* Reads it again. One that has gone is marked as ended, and keeps its last times. */
void process_entry_refresh(struct process_entry *entry);
/* Appends the ids of its threads. */
void process_list_threads(pid_t pid, struct id_list *threads);

struct process_entry *process_table_find(const struct process_table *table, pid_t pid);
/* Appends the running descendants of the table's processes, parents first. The calling process
 * and its own descendants are left out. */
void process_table_add_descendants(struct process_table *table);

#endif
