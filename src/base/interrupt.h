/* SIGINT, SIGTERM and SIGHUP set a flag, so that a run can save what it has and only then die of
 * them. SIGCONT is noted, so that a run can tell that it was suspended. */
#ifndef MB_BASE_INTERRUPT_H
#define MB_BASE_INTERRUPT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

extern atomic_int interrupt_received;

/* Blocking calls then fail with EINTR. A second signal, a second or more later, kills at once.
 * Under nohup, SIGHUP stays ignored. */
void interrupt_catch(void);

/* The signal that arrived, or 0. */
static inline int interrupted(void)
{
    return atomic_load_explicit(&interrupt_received, memory_order_relaxed);
}

/* It was Ctrl-C, which every process of this group has had. */
bool interrupted_by_terminal(void);

/* While this is on, a second signal does not kill, but makes interrupted_again true. It is for a
 * caller that has other processes to kill first. A third signal kills in any case. */
void interrupt_survive_second(bool on);
bool interrupted_again(void);

/* If a signal arrived, flushes stdio and dies of it. */
void interrupt_reraise(void);

/* Was this process, or a program that it started, stopped at some time after that clock_ns? */
bool suspended_since(uint64_t start_ns);
/* Safe in a signal handler. */
void suspension_note(void);

#endif
