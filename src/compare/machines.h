/* Decides which saved runs come from the same machine, and what to call each machine. Every view of
 * several runs asks here, so they all count the same machines. */
#ifndef MB_COMPARE_MACHINES_H
#define MB_COMPARE_MACHINES_H

#include "result/result.h"

struct saved_run {
    const char *path;
    struct document *document;
    bool from_folder; /* the user named its folder, not the file */
};

const char *saved_run_file_name(const struct saved_run *run);

struct known_machine {
    char *name; /* no other machine has it */
    const struct saved_run *newest;
    size_t run_count;
    size_t host_count; /* above 1 for hosts of one kind that stand in for each other */
};

/* It borrows the runs. */
struct machines {
    struct known_machine *items; /* in the order of their first runs */
    size_t count;
    size_t *of_run; /* for each run, the position of its machine */
};

/* Runs are of one machine if they agree in the host's name, the kind of CPU (facts_machine_kind)
 * and the size of memory. The host's name is ignored for CI runners, which have a new one in each
 * job, and for surveys that the user has sorted into several folders. */
struct machines machines_identify(const struct saved_run *runs, size_t count);
void machines_free(struct machines *machines);

#endif
