/* Reads /proc/PID/stat and the folders that list processes and threads. */
#include "process/process_table.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"

/* Columns of /proc/PID/stat, as proc(5) numbers them. */
enum {
    PARENT = 4,
    USER_TICKS = 14,
    SYS_TICKS,
    CHILD_USER_TICKS,
    CHILD_SYS_TICKS,
    THREADS = 20,
    BORN = 22,
};

bool process_entry_read(pid_t pid, struct process_entry *entry)
{
    char line[1024];
    FILE *file = fopen(label_printf("/proc/%d/stat", pid).s, "re");
    if (!file)
        return false;
    /* The name is in brackets, and may hold anything, even brackets and line ends. */
    line[fread(line, 1, sizeof(line) - 1, file)] = '\0';
    fclose(file);
    char *name = strchr(line, '('), *at = strrchr(line, ')');
    if (!name || !at || strlen(at) < 3)
        return false;
    *entry = (struct process_entry){pid};
    snprintf(entry->name, sizeof(entry->name), "%.*s", (int)(at - name - 1), name + 1);
    bool zombie = strchr("ZX", at[2]);
    uint64_t columns[BORN + 1];
    at += 3;
    for (int i = PARENT; i <= BORN; i++)
        columns[i] = strtoull(at, &at, 10);

    double ticks_per_s = (double)sysconf(_SC_CLK_TCK);
    entry->parent = (pid_t)columns[PARENT];
    entry->born = columns[BORN];
    entry->time.user_s = (double)(columns[USER_TICKS] + columns[CHILD_USER_TICKS]) / ticks_per_s;
    entry->time.sys_s = (double)(columns[SYS_TICKS] + columns[CHILD_SYS_TICKS]) / ticks_per_s;
    /* A main thread that has left before the others is a zombie too. */
    entry->ended = zombie && columns[THREADS] <= 1;
    return true;
}

void process_entry_refresh(struct process_entry *entry)
{
    struct process_entry now;
    if (process_entry_read(entry->pid, &now) && now.born == entry->born)
        *entry = now;
    else
        entry->ended = true;
}

static void list_numbered_files(const char *path, struct id_list *numbers)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_digit(entry->d_name[0]))
            APPEND(numbers->ids, numbers->count, (unsigned)strtoul(entry->d_name, NULL, 10));
    closedir(folder);
}

void process_list_threads(pid_t pid, struct id_list *threads)
{
    list_numbered_files(label_printf("/proc/%d/task", pid).s, threads);
}

struct process_entry *process_table_find(const struct process_table *table, pid_t pid)
{
    for (size_t i = 0; i < table->count; i++)
        if (table->items[i].pid == pid)
            return &table->items[i];
    return NULL;
}

void process_table_add_descendants(struct process_table *table)
{
    struct id_list pids = {0};
    struct process_table others = {0};
    list_numbered_files("/proc", &pids);
    for (size_t i = 0; i < pids.count; i++) {
        struct process_entry entry;
        pid_t pid = (pid_t)pids.ids[i];
        if (pid != getpid() && !process_table_find(table, pid) && process_entry_read(pid, &entry) &&
            !entry.ended)
            APPEND(others.items, others.count, entry);
    }
    for (size_t parent = 0; parent < table->count; parent++)
        for (size_t i = 0; i < others.count && !table->items[parent].ended; i++)
            if (others.items[i].parent == table->items[parent].pid)
                APPEND(table->items, table->count, others.items[i]);
    free(others.items);
    free(pids.ids);
}
