/* Turns the user's choice into the processes, CPUs or cgroup on which to open events. */
#include "process/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/process.h"
#include "counters/access.h"
#include "process/cgroup_folder.h"

#define CHECKED_PER_CALL 4
/* For everything else that mb has open. */
#define SPARE_DESCRIPTORS 64

bool target_is_chosen(const struct target_choice *choice)
{
    return choice->pids.count || choice->all_cpus || choice->cpus.count || choice->cgroup;
}

static bool list_has(const struct id_list *list, unsigned id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->ids[i] == id)
            return true;
    return false;
}

static int add_named_process(struct target *target, pid_t pid, struct error *err)
{
    struct process_entry entry;
    uint64_t process;
    if (!process_entry_read(pid, &entry) || entry.ended ||
        !file_keyed_u64(&process, "Tgid", "/proc/%d/status", pid))
        return error_set(err, ERR_INPUT, "no process %d is running", pid);
    if (process != (uint64_t)pid)
        return error_set(err, ERR_INPUT, "%d is a thread; its process is %d", pid, (int)process);
    bool new_name = true;
    for (size_t i = 0; i < target->processes.count; i++)
        new_name &= strcmp(target->processes.items[i].name, entry.name) != 0;
    if (new_name) {
        char *name = target->name ? alloc_printf("%s,%s", target->name, entry.name)
                                  : alloc_printf("process=%s", entry.name);
        free(target->name);
        target->name = name;
    }
    APPEND(target->processes.items, target->processes.count, entry);
    return 0;
}

static int open_processes(struct target *target, struct error *err)
{
    const struct id_list *pids = &target->choice.pids;
    struct process_table *processes = &target->processes;
    for (size_t i = 0; i < pids->count; i++)
        if (add_named_process(target, (pid_t)pids->ids[i], err) < 0)
            return -1;
    process_table_add_descendants(processes);
    if (target->choice.children) {
        char *name = alloc_printf("%s/children", target->name);
        free(target->name);
        target->name = name;
        return 0;
    }
    for (size_t i = pids->count; i < processes->count; i++)
        APPEND(target->left_out.items, target->left_out.count, processes->items[i]);
    processes->count = pids->count;
    return 0;
}

static int choose_cpus(struct target *target, struct error *err)
{
    const struct id_list *wanted = &target->choice.cpus;
    struct id_list online = {0};
    char text[8192];
    if (!file_line(text, sizeof(text), "/sys/devices/system/cpu/online"))
        return error_set(err, ERR_MACHINE, "cannot list the CPUs, because /sys is not mounted");
    int status = parse_id_list(text, &online, err);
    for (size_t i = 0; i < wanted->count && status == 0; i++)
        if (!list_has(&online, wanted->ids[i]))
            status = error_set(err, ERR_INPUT, "CPU %u is not online; this machine has %s",
                               wanted->ids[i], text);
    for (size_t i = 0; i < online.count; i++)
        if (!wanted->count || list_has(wanted, online.ids[i]))
            APPEND(target->cpus.ids, target->cpus.count, online.ids[i]);
    free(online.ids);
    return status;
}

static int open_cpus(struct target *target, struct error *err)
{
    target->kind = TARGET_CPUS;
    if (choose_cpus(target, err) < 0)
        return -1;
    char *list = format_id_list(&target->cpus);
    target->name =
        target->choice.cpus.count ? alloc_printf("cpus=%s", list) : alloc_string("system");
    free(list);
    int error = access_probe_target((struct event_target){ON_CPU, .cpu = target->cpus.ids[0]});
    if (!error)
        return 0;
    char *reason = error == EACCES ? alloc_string(WHOLE_CPUS_NEED) : event_explain(error);
    error_record(err, ERR_MACHINE, "cannot watch whole CPUs: %s", reason);
    free(reason);
    return -1;
}

static const char *explain_cgroup_error(int error)
{
    if (error == EACCES || error == EPERM)
        return "watching a cgroup as a whole needs root, CAP_PERFMON or perf_event_paranoid 0";
    if (error == EBADF || error == ENOENT)
        return "its hierarchy lacks the perf_event controller";
    return "this kernel's perf_event cannot count cgroups";
}

static int open_cgroup(struct target *target, struct error *err)
{
    if (cgroup_folder_find(target->choice.cgroup, &target->cgroup_folder, err) < 0 ||
        choose_cpus(target, err) < 0)
        return -1;
    const char *folder = target->cgroup_folder;
    target->cgroup_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (target->cgroup_fd < 0)
        return error_errno(err, ERR_MACHINE, "cannot open the cgroup %s", folder);
    char *list = target->choice.cpus.count ? format_id_list(&target->cpus) : NULL;
    target->name =
        alloc_printf("cgroup=%s%s%s", basename(folder), list ? "/cpus=" : "", list ? list : "");
    free(list);

    int error = access_probe_target((struct event_target){ON_CGROUP, .cpu = target->cpus.ids[0],
                                                          .cgroup_fd = target->cgroup_fd});
    if (!error && !target->choice.by_process) {
        target->kind = TARGET_CGROUP;
        return 0;
    }
    target->why_not_whole =
        error ? explain_cgroup_error(error) : "--per-process attaches to each process";
    if (target->choice.cpus.count)
        return error_set(err, ERR_MACHINE, "cannot watch %s on chosen CPUs: %s", folder,
                         target->why_not_whole);
    cgroup_folder_processes(folder, &target->processes);
    if (!target->processes.count)
        return error_set(err, ERR_INPUT, "the cgroup %s has no process to attach to, and %s",
                         folder, target->why_not_whole);
    return 0;
}

int target_resolve(const struct target_choice *choice, struct target *target, struct error *err)
{
    *target = (struct target){.choice = *choice, .cgroup_fd = -1};
    if (choice->pids.count)
        return open_processes(target, err);
    return choice->cgroup ? open_cgroup(target, err) : open_cpus(target, err);
}

void target_free(struct target *target)
{
    if (target->cgroup_folder && target->cgroup_fd >= 0)
        close(target->cgroup_fd);
    free(target->name);
    free(target->processes.items);
    free(target->left_out.items);
    free(target->cpus.ids);
    free(target->cgroup_folder);
    *target = (struct target){0};
}

void target_threads(const struct target *target, struct id_list *threads)
{
    for (size_t i = 0; i < target->processes.count; i++)
        process_list_threads(target->processes.items[i].pid, threads);
}

bool target_has_ended(struct target *target)
{
    if (target->kind != TARGET_PROCESSES)
        return target->kind == TARGET_CGROUP &&
               faccessat(target->cgroup_fd, "cgroup.procs", F_OK, 0) < 0;
    unsigned running = 0;
    for (size_t i = 0; i < target->processes.count && running < CHECKED_PER_CALL; i++) {
        struct process_entry *entry =
            &target->processes.items[target->next_to_check++ % target->processes.count];
        if (!entry->ended)
            process_entry_refresh(entry);
        running += !entry->ended;
    }
    return running == 0;
}

bool target_is_empty(const struct target *target)
{
    return target->kind == TARGET_CGROUP && cgroup_folder_is_empty(target->cgroup_folder);
}

static void describe_processes(const struct target *target, struct result *result)
{
    const struct target_choice *choice = &target->choice;
    json_t *pids = json_array();
    for (size_t i = 0; i < choice->pids.count; i++)
        json_array_append_new(pids, json_integer(choice->pids.ids[i]));
    fields_set_text(result->params, "command", target->processes.items[0].name);
    fields_set_count(result->params, "pid", choice->pids.ids[0]);
    fields_set(result->params, "pids", pids);
    fields_set_bool(result->params, "children", choice->children);
    size_t count = target->left_out.count;
    if (count)
        result_warn(result, "children_not_counted",
                    "%zu %s that the target had already started %s not counted; add --children",
                    count, count == 1 ? "process" : "processes", count == 1 ? "is" : "are");
}

void target_describe(const struct target *target, struct result *result)
{
    if (target->choice.pids.count)
        describe_processes(target, result);
    if (target->cgroup_folder)
        fields_set_text(result->params, "cgroup", target->cgroup_folder);
    if (target->kind == TARGET_PROCESSES) {
        fields_set_count(result->params, "process_count", target->processes.count);
    } else {
        char *list = format_id_list(&target->cpus);
        fields_set_text(result->params, "cpus", list);
        free(list);
    }
    if (target->why_not_whole)
        result_warn(result, "cgroup_by_process",
                    "a process that was moved into the cgroup during the run is not counted. Only "
                    "the processes that it had, and their new children, were watched, because %s",
                    target->why_not_whole);
}

int descriptors_reserve(size_t count, struct error *err)
{
    struct rlimit limit;
    size_t needed = count + SPARE_DESCRIPTORS;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || needed <= limit.rlim_cur)
        return 0;
    if (needed > limit.rlim_max)
        return error_set(err, ERR_MACHINE,
                         "this needs %zu file descriptors, one for each event on each thread or "
                         "CPU, and the hard limit is %llu; as root, run 'ulimit -n %zu' first",
                         needed, (unsigned long long)limit.rlim_max, needed);
    process_raise_descriptor_limit();
    return 0;
}
