#include "cmd/cli/target_options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "cmd/cli/cli.h"

enum {
    KEY_CHILDREN = 0x1e0,
    KEY_CGROUP
};

static const struct argp_option option_table[] = {
    {"pid", 'p', "PID,...", 0,
     "These running processes, and any children that they start from now on"},
    {"children", KEY_CHILDREN, NULL, 0, "With -p, also the processes' existing descendants"},
    {"cgroup", KEY_CGROUP, "NAME", 0, "A cgroup, by its path or the name of its systemd unit"},
    {"all-cpus", 'a', NULL, 0, "The whole system"},
    {"cpu", 'C', "LIST", 0, "Everything that runs on these CPUs, such as 0-3,6"},
    {0},
};

/* pidof separates the numbers with spaces, and pgrep with line ends. */
static void add_pids(struct id_list *pids, const char *list)
{
    char *copy = alloc_string(list), *rest, *word = strtok_r(copy, ", \t\r\n", &rest);
    if (!word)
        cli_refuse("-p needs a process id, and got an empty list");
    for (; word; word = strtok_r(NULL, ", \t\r\n", &rest)) {
        /* A count may be written 1k, but no process id is. */
        if (word[strspn(word, "0123456789")])
            cli_refuse("-p takes process ids, not '%s'; pgrep finds them by name", word);
        unsigned pid = (unsigned)cli_count("--pid", word, 1, INT_MAX);
        bool known = false;
        for (size_t i = 0; i < pids->count; i++)
            known |= pids->ids[i] == pid;
        if (!known)
            APPEND(pids->ids, pids->count, pid);
    }
    free(copy);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct target_choice *choice = state->input;
    struct error err;
    switch (key) {
    case 'p':
        add_pids(&choice->pids, arg);
        return 0;
    case KEY_CHILDREN:
        choice->children = true;
        return 0;
    case KEY_CGROUP:
        if (choice->cgroup)
            cli_refuse("--cgroup is given twice; name one cgroup, or the parent of both");
        if (!*arg)
            cli_refuse("--cgroup needs a path or the name of a systemd unit");
        choice->cgroup = arg;
        return 0;
    case 'a':
        choice->all_cpus = true;
        return 0;
    case 'C':
        if (parse_id_list(arg, &choice->cpus, &err) < 0)
            cli_refuse("-C: %s", err.message);
        return 0;
    case ARGP_KEY_END:
        if (choice->pids.count && (choice->cgroup || choice->cpus.count || choice->all_cpus))
            cli_refuse("-p and %s contradict each other; choose one", target_option_name(choice));
        if (choice->children && !choice->pids.count)
            cli_refuse("--children needs -p; a command's and a cgroup's children always count");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp target_argp = {option_table, parse_option};

const char *target_option_name(const struct target_choice *choice)
{
    if (choice->cgroup)
        return "--cgroup";
    return choice->cpus.count ? "-C" : choice->all_cpus ? "-a" : "-p";
}

void target_options_free(struct target_choice *choice)
{
    free(choice->pids.ids);
    free(choice->cpus.ids);
}
