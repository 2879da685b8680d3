/* Two revisions of the git repository around the current folder, each checked out and built in a
 * temporary worktree. The user's files, index and branches are only read. */
#ifndef MB_PROCESS_REVISIONS_H
#define MB_PROCESS_REVISIONS_H

#include "base/error.h"
#include "process/words.h"

/* All zeros is closed. Each array is the old side, then the new. */
struct revisions {
    char *labels[2];  /* such as "main (1a2b3c4)" and "working tree" */
    char *folders[2]; /* what the current folder is in each worktree */
    char *repository; /* the top of the user's own tree */
    char *root;
    struct words records; /* the folders in which git keeps note of our worktrees */
};

struct revisions_request {
    const char *range; /* BASE, for that against the working tree; BASE..NEW; or BASE...NEW */
    const char *build; /* for sh -c; may be NULL */
    void (*progress)(const char *what, double done); /* may be NULL */
};

/* An interrupt is an error here. The caller closes the revisions either way. */
int revisions_open(const struct revisions_request *request, struct revisions *revisions,
                   struct error *err);
/* Removes the worktrees and keeps the labels. It starts no program, so it works after an interrupt.
 */
void revisions_remove(struct revisions *revisions);
/* Removes them too. */
void revisions_close(struct revisions *revisions);

#endif
