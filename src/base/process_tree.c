#include "base/process_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"

struct relative {
    pid_t pid, parent, group, session;
    bool alive;
};

struct relatives {
    struct relative *items;
    size_t count;
};

static struct relatives inherited;
static bool had_foreground;

static bool read_relative(pid_t pid, struct relative *relative)
{
    /* The program's name, in brackets, may hold any character. */
    char *path = alloc_printf("/proc/%d/stat", pid), *text = NULL, *at = NULL;
    struct error gone;
    if (file_read(path, 4096, &text, NULL, &gone) == 0 && (at = strrchr(text, ')'))) {
        *relative = (struct relative){pid, .alive = at[2] != 'Z' && at[2] != 'X'};
        relative->parent = (pid_t)strtol(at + 3, &at, 10);
        relative->group = (pid_t)strtol(at, &at, 10);
        relative->session = (pid_t)strtol(at, &at, 10);
    }
    bool found = at != NULL;
    free(text);
    free(path);
    return found;
}

/* A /proc that was mounted in another PID namespace has other numbers for the same processes. */
static bool proc_is_ours(void)
{
    char self[16] = "";
    return readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

/* Without children there is nobody to find, and reading all of /proc is spared. */
static struct relatives list_processes(void)
{
    struct relatives all = {0};
    siginfo_t child;
    bool has_children = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
    DIR *proc = has_children && proc_is_ours() ? opendir("/proc") : NULL;
    for (struct dirent *entry; proc && (entry = readdir(proc));) {
        struct relative relative;
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && read_relative(pid, &relative))
            APPEND(all.items, all.count, relative);
    }
    if (proc)
        closedir(proc);
    return all;
}

static int open_terminal(void)
{
    return open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

void process_tree_begin(void)
{
    struct relatives all = list_processes();
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].parent == getpid())
            APPEND(inherited.items, inherited.count, all.items[i]);
    free(all.items);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int terminal = open_terminal();
    if (terminal >= 0) {
        had_foreground = tcgetpgrp(terminal) == getpgrp();
        close(terminal);
    }
}

static bool is_spared(const struct relative *relative, enum process_selection selection)
{
    for (size_t i = 0; i < inherited.count; i++)
        if (inherited.items[i].pid == relative->pid)
            return true;
    return selection == SELECT_NO_DAEMONS && relative->session != getsid(0);
}

size_t process_tree_signal(enum process_selection selection, int number)
{
    /* Breadth first: the descendants found so far are moved to the front of the list. */
    struct relatives all = list_processes();
    size_t found = 0, signalled = 0;
    for (size_t next = 0; next <= found; next++) {
        pid_t parent = next ? all.items[next - 1].pid : getpid();
        for (size_t i = found; i < all.count; i++) {
            struct relative relative = all.items[i];
            if (relative.parent != parent || is_spared(&relative, selection))
                continue;
            all.items[i] = all.items[found];
            all.items[found++] = relative;
            if (selection == SELECT_OTHER_GROUPS && relative.group == getpgrp())
                continue;
            /* A process whose first thread has ended shows as a zombie while its others run. */
            signalled += kill(relative.pid, number) == 0 && relative.alive;
        }
    }
    free(all.items);
    return signalled;
}

void process_tree_reclaim_terminal(void)
{
    int terminal = had_foreground ? open_terminal() : -1;
    if (terminal < 0)
        return;
    pid_t holder = tcgetpgrp(terminal);
    if (holder > 1 && kill(-holder, 0) < 0 && errno == ESRCH) {
        void (*before)(int) = signal(SIGTTOU, SIG_IGN);
        tcsetpgrp(terminal, getpgrp());
        signal(SIGTTOU, before);
    }
    close(terminal);
}
