/* Keeps the lists of the target's processes and threads in step with their address spaces. */
#include "profile/profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

static struct watched_process *find_process(const struct profile *profile, pid_t pid)
{
    uint32_t index = id_map_find(&profile->process_ids, (uint64_t)pid);
    return index == ID_NONE ? NULL : &profile->processes[index];
}

struct watched_process *profile_process(const struct profile *profile, const struct thread *thread)
{
    return &profile->processes[id_map_find(&profile->process_ids, (uint64_t)thread->times.pid)];
}

static void add_process(struct profile *profile, pid_t pid, const struct thread *parent,
                        pid_t parent_pid)
{
    struct watched_process process = {pid, parent_pid, .named = !find_process(profile, parent_pid)};
    if (parent)
        symbols_fork(profile->symbols, parent_pid, pid);
    else
        symbols_attach(profile->symbols, pid);
    id_map_set(&profile->process_ids, (uint64_t)pid, (uint32_t)profile->process_count);
    APPEND(profile->processes, profile->process_count, process);
}

struct thread *profile_add_thread(struct profile *profile, pid_t pid, pid_t tid,
                                  const struct thread *parent)
{
    struct task_status status = {0};
    if (!parent)
        task_read_status(pid, tid, &status);
    if (!find_process(profile, pid))
        add_process(profile, pid, parent, parent ? parent->times.pid : status.parent);
    struct thread *thread = timesheet_add(&profile->sheet, pid, tid, parent);
    profile_process(profile, thread)->threads++;
    thread->of_kernel = parent ? parent->of_kernel : status.of_kernel;
    thread->leads = pid == tid;
    profile_name_thread(profile, thread, parent ? parent->times.name : status.name);
    return thread;
}

static bool is_shell(const char *name)
{
    static const char *const shells[] = {"sh", "ash", "bash", "dash", "zsh", "ksh", "fish", "make"};
    for (size_t i = 0; i < COUNT_OF(shells); i++)
        if (strcmp(name, shells[i]) == 0)
            return true;
    return false;
}

void profile_name_thread(struct profile *profile, struct thread *thread, const char *name)
{
    snprintf(thread->times.name, sizeof(thread->times.name), "%s", name);
    thread->root = call_tree_child(&profile->tree, ID_NONE, NODE_THREAD,
                                   call_tree_name(&profile->tree, thread->times.name));
    thread->of_child = !profile_process(profile, thread)->named || is_shell(name);
}

void profile_end_thread(struct profile *profile, struct thread *thread)
{
    struct watched_process *process = profile_process(profile, thread);
    pid_t pid = process->pid;
    if (thread->samples)
        hot_code_end_thread(profile->hot, thread->times.tid);
    timesheet_end(&profile->sheet, thread);
    if (--process->threads)
        return;
    symbols_exit(profile->symbols, pid);
    *process = profile->processes[--profile->process_count];
    id_map_set(&profile->process_ids, (uint64_t)process->pid,
               (uint32_t)(process - profile->processes));
    id_map_remove(&profile->process_ids, (uint64_t)pid);
}

void profile_free(struct profile *profile)
{
    timesheet_free(&profile->sheet);
    call_tree_free(&profile->tree);
    cpu_supply_free(&profile->supply);
    kernel_symbols_free(&profile->kernel);
    if (profile->hot)
        hot_code_free(profile->hot);
    if (profile->symbols)
        symbols_close(profile->symbols);
    id_map_free(&profile->process_ids);
    free(profile->processes);
    free(profile->no_sampling);
}
