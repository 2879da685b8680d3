#include "profile/descriptors.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/id_map.h"

/* A server opens its listening sockets early, so they are among its first descriptors. */
#define MOST_DESCRIPTORS 256
#define MOST_IN_EPOLL 16

static const struct {
    const char *link;
    enum descriptor_kind kind;
    const char *name;
} links[] = {
    {"pipe:", DESCRIPTOR_PIPE, "a pipe"},
    {"socket:", DESCRIPTOR_SOCKET, "a socket"},
    {"/dev/pts/", DESCRIPTOR_TERMINAL, "a terminal"},
    {"/dev/tty", DESCRIPTOR_TERMINAL, "a terminal"},
    {"anon_inode:[timerfd]", DESCRIPTOR_TIMER, "a timerfd"},
    {"anon_inode:[eventfd]", DESCRIPTOR_EVENT, "an eventfd"},
    {"anon_inode:[signalfd]", DESCRIPTOR_CHILD, "a signalfd"},
    {"anon_inode:[pidfd]", DESCRIPTOR_CHILD, "a pidfd"},
};

struct descriptor descriptor_of(pid_t pid, int fd)
{
    struct descriptor descriptor = {DESCRIPTOR_OTHER};
    struct label path = label_printf("/proc/%d/fd/%d", pid, fd);
    struct stat status;
    if (readlink(path.s, descriptor.name, sizeof(descriptor.name) - 1) < 0)
        return descriptor;
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        if (text_starts_with(descriptor.name, links[i].link)) {
            snprintf(descriptor.name, sizeof(descriptor.name), "%s", links[i].name);
            descriptor.kind = links[i].kind;
            return descriptor;
        }
    }
    if (*descriptor.name != '/' || stat(path.s, &status) < 0)
        return descriptor;
    if (S_ISFIFO(status.st_mode))
        descriptor.kind = DESCRIPTOR_PIPE;
    else if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) || S_ISDIR(status.st_mode))
        descriptor.kind = DESCRIPTOR_FILE;
    return descriptor;
}

unsigned descriptor_kinds_in_epoll(pid_t pid, int fd)
{
    FILE *file = fopen(label_printf("/proc/%d/fdinfo/%d", pid, fd).s, "re");
    unsigned kinds = 0, seen = 0;
    if (!file)
        return 0;
    for (char line[256]; fgets(line, sizeof(line), file);) {
        if (!text_starts_with(line, "tfd:"))
            continue;
        kinds |= 1U << descriptor_of(pid, (int)strtol(line + 4, NULL, 10)).kind;
        /* Only sockets come in such numbers. */
        if (++seen == MOST_IN_EPOLL)
            kinds |= 1U << DESCRIPTOR_SOCKET;
        if (kinds & 1U << DESCRIPTOR_SOCKET)
            break;
    }
    fclose(file);
    return kinds;
}

static void find_sockets(pid_t pid, struct id_map *inodes)
{
    DIR *folder = opendir(label_printf("/proc/%d/fd", pid).s);
    if (!folder)
        return;
    struct dirent *entry;
    for (int i = 0; i < MOST_DESCRIPTORS && (entry = readdir(folder)); i++) {
        char link[64] = "";
        if (readlinkat(dirfd(folder), entry->d_name, link, sizeof(link) - 1) > 0 &&
            text_starts_with(link, "socket:["))
            id_map_set(inodes, strtoull(link + strlen("socket:["), NULL, 10), 0);
    }
    closedir(folder);
}

static const struct socket_table {
    const char *name, *listening; /* the text of the fourth column in a listener's row */
    size_t inode_column;
    bool listeners_first;
} tables[] = {{"tcp", "0A", 9, true}, {"tcp6", "0A", 9, true}, {"unix", "00010000", 6, false}};

static bool has_listener(pid_t pid, const struct socket_table *table, const struct id_map *inodes)
{
    FILE *file = fopen(label_printf("/proc/%d/net/%s", pid, table->name).s, "re");
    bool found = false;
    char line[512];
    for (size_t row = 0; file && !found && fgets(line, sizeof(line), file); row++) {
        char *columns[10], *rest;
        size_t count = 0;
        while (count < COUNT_OF(columns) &&
               (columns[count] = strtok_r(count ? NULL : line, " \n", &rest)))
            count++;
        if (row == 0 || count <= table->inode_column || count < 4)
            continue;
        if (strcmp(columns[3], table->listening) == 0)
            found = id_map_find(inodes, strtoull(columns[table->inode_column], NULL, 10)) == 0;
        else if (table->listeners_first)
            break;
    }
    if (file)
        fclose(file);
    return found;
}

bool process_listens(pid_t pid)
{
    struct id_map inodes = {0};
    bool listens = false;
    find_sockets(pid, &inodes);
    for (size_t i = 0; i < COUNT_OF(tables) && inodes.count && !listens; i++)
        listens = has_listener(pid, &tables[i], &inodes);
    id_map_free(&inodes);
    return listens;
}

bool process_runs_same_program(pid_t a, pid_t b)
{
    return file_is_same(label_printf("/proc/%d/exe", a).s, label_printf("/proc/%d/exe", b).s);
}
