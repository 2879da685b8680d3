/* The pinned threads of one job. They sleep between samples, so that other jobs can take turns. */
#ifndef MB_HARNESS_TEAM_H
#define MB_HARNESS_TEAM_H

#include "harness/meter.h"
#include <stdatomic.h>

/* A barrier that spins briefly before it sleeps, so that threads leave it within a microsecond of
 * each other, and that can be broken, so that one thread's failure never hangs the others. */
struct barrier {
    unsigned parties;
    bool spin; /* false when threads share a CPU: spinning would hold up the one awaited */
    atomic_uint arrived, sleepers;
    atomic_uint state; /* twice the number of rounds completed, plus 1 if broken */
};

/* False if it is broken. */
bool barrier_wait(struct barrier *barrier);
void barrier_break(struct barrier *barrier);
/* Makes it whole again. No thread may be in it. */
void barrier_mend(struct barrier *barrier);

/* Gives the job its workers, without threads as yet. */
struct team *team_new(struct job *job, const struct placement *placement,
                      const struct counter_plan *counters);
/* Starts a thread for each worker, which pins itself, opens its counters and attaches. */
int team_start(struct team *team, struct error *err);
/* Has every worker run the assignment's phases, and waits for them. */
int team_run(struct team *team, const struct assignment *assignment, struct error *err);
/* The two halves of team_run, for teams that run at the same time. */
void team_begin(struct team *team, const struct assignment *assignment);
int team_await(struct team *team, struct error *err);
/* Links teams into a ring. A failure in one stops all, and so does the end of one whose spec says
 * that it ends the others. */
void team_link(struct team *team, struct team *next);
/* Detaches and ends the threads. The workers stay, for the probe's release. */
void team_stop(struct team *team);
void team_free(struct team *team);

#endif
