/* The programs that we started, and everything that they started in turn. Only process.c uses it.
 *
 * Children stay in our process group, so that they can use the terminal, and Ctrl-C and Ctrl-Z
 * reach them. Their descendants are found through /proc instead, whichever group they have joined.
 * We are their subreaper, so one whose parent has ended becomes our child and is still found. */
#ifndef MB_BASE_PROCESS_TREE_H
#define MB_BASE_PROCESS_TREE_H

#include <stdbool.h>
#include <stddef.h>

/* Call it once, before the first fork. Children that we have by then are left alone: a shell
 * started them, as in "mb ... > >(tee log)". */
void process_tree_begin(void);

enum process_selection {
    SELECT_ALL,
    SELECT_OTHER_GROUPS, /* those that the terminal's Ctrl-C did not reach */
    SELECT_NO_DAEMONS,   /* all but those in a session of their own, and their descendants */
};

/* Signals the selected descendants that are still alive, and returns their number. With the
 * signal 0, it only counts them. */
size_t process_tree_signal(enum process_selection selection, int number);

/* Takes the terminal back from a program that was killed while it had the foreground. */
void process_tree_reclaim_terminal(void);

#endif
