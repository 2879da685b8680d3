/* Looks for a cgroup in the mounted hierarchies, and reads its files. */
#include "process/cgroup_folder.h"

#include <fts.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "machine/cgroup.h"

/* The hierarchy that perf_event can count comes first. Each falls back on version 2. */
static const char *const controllers[] = {"perf_event", "name=systemd", "cpuacct", "cpu", "memory"};

static bool find_mount(const char *controller, struct cgroup *mount)
{
    if (!cgroup_find("/proc/self", controller, mount))
        return false;
    mount->folder[mount->mount_length] = '\0';
    return true;
}

static bool is_cgroup(const char *path)
{
    struct statfs system;
    struct stat status;
    return statfs(path, &system) == 0 &&
           (system.f_type == CGROUP_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC) &&
           stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void visit_folders(const char *top, void (*visit)(const char *folder, void *context),
                          void *context)
{
    FTS *walk =
        fts_open((char *[]){(char *)top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk)
        return;
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D)
            visit(entry->fts_path, context);
    fts_close(walk);
}

struct unit_search {
    const char *name;
    char *found, *also_found;
    char *similar; /* a unit whose name starts like it, as a template's instance does */
};

static void match_unit(const char *folder, void *context)
{
    static const char *const suffixes[] = {"", ".service", ".scope", ".slice", NULL};
    struct unit_search *search = context;
    const char *unit = basename(folder);
    size_t stem = strlen(search->name) - (text_ends_with(search->name, ".service") ? 8 : 0);
    for (const char *const *suffix = suffixes; *suffix; suffix++) {
        char **place = search->found ? &search->also_found : &search->found;
        if (!*place && text_starts_with(unit, search->name) &&
            strcmp(unit + strlen(search->name), *suffix) == 0)
            *place = alloc_string(folder);
    }
    if (!search->similar && strncmp(unit, search->name, stem) == 0)
        search->similar = alloc_string(unit);
}

static int find_unit(const char *name, char **folder, struct error *err)
{
    struct unit_search search = {name};
    struct cgroup mount;
    for (size_t i = 0; i < COUNT_OF(controllers) && !search.found && !strchr(name, '/'); i++)
        if (find_mount(controllers[i], &mount))
            visit_folders(mount.folder, match_unit, &search);
    int status = 0;
    if (search.also_found)
        status = error_set(err, ERR_INPUT, "both %s and %s are called %s; give the path of one",
                           search.found, search.also_found, name);
    else if (search.found)
        *folder = alloc_string(search.found);
    else if (search.similar)
        status = error_set(err, ERR_INPUT,
                           "there is no cgroup or running systemd unit %s; did you mean %s?", name,
                           search.similar);
    else
        status = error_set(err, ERR_INPUT,
                           "there is no cgroup or running systemd unit %s; a process's cgroup is "
                           "the path after the last colon in /proc/PID/cgroup",
                           name);
    free(search.found);
    free(search.also_found);
    free(search.similar);
    return status;
}

int cgroup_folder_find(const char *name, char **folder, struct error *err)
{
    struct cgroup mount;
    *folder = is_cgroup(name) ? realpath(name, NULL) : NULL;
    /* Below a mount, "." would be the root cgroup, which holds the whole system. */
    for (size_t i = 0; i < COUNT_OF(controllers) && !*folder && name[0] != '.'; i++) {
        if (!find_mount(controllers[i], &mount))
            continue;
        char *path = alloc_printf("%s/%s", mount.folder, name);
        *folder = is_cgroup(path) ? realpath(path, NULL) : NULL;
        free(path);
    }
    return *folder ? 0 : find_unit(name, folder, err);
}

static void add_members(const char *folder, void *context)
{
    struct process_table *table = context;
    char *path = alloc_printf("%s/cgroup.procs", folder), line[32];
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return;
    while (fgets(line, sizeof(line), file)) {
        struct process_entry entry;
        pid_t pid = (pid_t)strtol(line, NULL, 10);
        if (pid != getpid() && !process_table_find(table, pid) && process_entry_read(pid, &entry))
            APPEND(table->items, table->count, entry);
    }
    fclose(file);
}

void cgroup_folder_processes(const char *folder, struct process_table *table)
{
    visit_folders(folder, add_members, table);
}

static void note_member(const char *folder, void *populated)
{
    *(bool *)populated = *(bool *)populated || file_u64(&(uint64_t){0}, "%s/cgroup.procs", folder);
}

bool cgroup_folder_is_empty(const char *folder)
{
    uint64_t populated;
    if (file_keyed_u64(&populated, "populated", "%s/cgroup.events", folder))
        return !populated;
    bool any = false;
    visit_folders(folder, note_member, &any);
    return !any;
}

/* Version 1 keeps the account in the cgroup of the same name under another controller. */
static bool read_cpuacct(const char *folder, uint64_t *user, uint64_t *sys)
{
    struct cgroup counted, account;
    if (!find_mount("perf_event", &counted) || !find_mount("cpuacct", &account) ||
        !text_starts_with(folder, counted.folder))
        return false;
    const char *name = folder + counted.mount_length;
    return file_keyed_u64(user, "user", "%s%s/cpuacct.stat", account.folder, name) &&
           file_keyed_u64(sys, "system", "%s%s/cpuacct.stat", account.folder, name);
}

bool cgroup_folder_cpu_time(const char *folder, struct cpu_time *time)
{
    uint64_t user, sys;
    double per_s = 1e6;
    if (!file_keyed_u64(&user, "user_usec", "%s/cpu.stat", folder) ||
        !file_keyed_u64(&sys, "system_usec", "%s/cpu.stat", folder)) {
        if (!read_cpuacct(folder, &user, &sys))
            return false;
        per_s = (double)sysconf(_SC_CLK_TCK);
    }
    *time = (struct cpu_time){(double)user / per_s, (double)sys / per_s};
    return true;
}
