/* A cgroup that the user names: its folder, its processes and its CPU time. */
#ifndef MB_PROCESS_CGROUP_FOLDER_H
#define MB_PROCESS_CGROUP_FOLDER_H

#include "process/process_table.h"

/* Takes a folder of either cgroup version, a path as /proc/PID/cgroup gives it, or the name of a
 * systemd unit. The caller frees the folder. */
int cgroup_folder_find(const char *name, char **folder, struct error *err);
/* Appends the processes in it and in the cgroups below it, except for the calling one. */
void cgroup_folder_processes(const char *folder, struct process_table *table);
bool cgroup_folder_is_empty(const char *folder);
/* Since its creation. False if no controller keeps that account. */
bool cgroup_folder_cpu_time(const char *folder, struct cpu_time *time);

#endif
